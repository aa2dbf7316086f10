package state

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func savedStore(t *testing.T, machine *Machine) Store {
	t.Helper()
	store := NewStore(t.TempDir(), filepath.Join(t.TempDir(), "pipeline.hcl"))
	testkit.Must(t, store.Save(machine))
	return store
}

func TestRecordsMayBeLargerThanAConfigFile(t *testing.T) {
	store := savedStore(t, &Machine{Files: map[string]File{"/file": {Hash: "abc"}}})
	data, err := os.ReadFile(store.machinePath())
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(store.machinePath(), append(data, bytes.Repeat([]byte(" "), syntax.MaxSize)...), 0o600))
	machine, err := store.Read()
	testkit.Must(t, err)
	if machine.Files["/file"].Hash != "abc" {
		t.Errorf("got %v", machine.Files)
	}
}

func TestAKilledRunOwnsAGeneratedFileOnlyIfItWroteIt(t *testing.T) {
	earlier, planned := Hash([]byte("earlier")), Hash([]byte("planned"))
	for name, c := range map[string]struct{ recorded, content, want string }{
		"replaced":         {earlier, "planned", planned},
		"not yet replaced": {earlier, "earlier", earlier},
		"created":          {"", "planned", planned},
		"the user's":       {"", "mine", ""},
	} {
		t.Run(name, func(t *testing.T) {
			path, before := filepath.Join(t.TempDir(), "servers.ts"), &Machine{}
			testkit.Must(t, os.WriteFile(path, []byte(c.content), 0o600))
			if c.recorded != "" {
				before.Files = map[string]File{path: {Hash: c.recorded}}
			}
			store := savedStore(t, before)
			next, err := store.StageNext(&Machine{Files: map[string]File{path: {Hash: planned}}})
			testkit.Must(t, err)
			testkit.Must(t, next.Commit())
			machine, err := store.Read()
			testkit.Must(t, err)
			if machine.Files[path].Hash != c.want {
				t.Errorf("got %q, want %q", machine.Files[path].Hash, c.want)
			}
		})
	}
}
