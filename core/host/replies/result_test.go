package replies

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/depend"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

func putResult(t *testing.T, dir string) Result[string] {
	t.Helper()
	place := ResultOf[string](dir, "request")
	if err := place.Put("unchanged", &pluginv1.Dependencies{Variables: []string{"MCPIPE_TEST_UNSET"}}); err != nil {
		t.Fatal(err)
	}
	return place
}

func TestAResultOfVersion1StillOpens(t *testing.T) {
	place := ResultOf[string](filepath.Join("testdata", "result-v1"), "request")
	if got, _ := place.Get(); got != "unchanged" {
		t.Errorf("got %q", got)
	}
	t.Setenv("MCPIPE_TEST_UNSET", "")
	if _, hit := place.Get(); hit {
		t.Error("the result outlived its variable")
	}
}

func TestAnyDamageToAResultIsAMiss(t *testing.T) {
	place := putResult(t, t.TempDir())
	eachDamage(t, place.store.path(place.key), func(damaged []byte) {
		if got, hit := place.Get(); hit || got != "" {
			t.Fatalf("%q gave %q", damaged, got)
		}
	})
}

func TestAResultIsNotKeptAfterAWrite(t *testing.T) {
	dir := t.TempDir()
	recording := depend.Record()
	_, _ = depend.ReadFile(filepath.Join(dir, "state.json"))
	if err := os.WriteFile(filepath.Join(dir, "state.json"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if ResultOf[string](dir, "request").Put("unchanged", recording.Stop(nil)) == nil {
		t.Error("it was kept")
	}
}
