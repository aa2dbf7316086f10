package relpath

import (
	"path/filepath"
	"testing"
)

func TestPathsFromAFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "app")
	for _, test := range []struct {
		relative      string
		within, below bool
	}{
		{".", true, false},
		{"a/b", true, true},
		{"..a", true, true},
		{"..", false, false},
		{"../app-old", false, false},
	} {
		path := filepath.Join(dir, filepath.FromSlash(test.relative))
		if relative, within := From(dir, path); relative != test.relative || within != test.within {
			t.Errorf("From gives %q, %v for %q", relative, within, test.relative)
		}
		if Within(dir, path) != test.within || Below(dir, path) != test.below {
			t.Errorf("Within or Below is wrong for %q", test.relative)
		}
	}
	if Within("", "") || Within("", "a") {
		t.Error("a path is within no folder")
	}
}
