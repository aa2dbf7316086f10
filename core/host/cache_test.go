package host

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// thrifty is another's loader that lets mcpipe reuse its replies. Each reply names the process that made it.
type thrifty struct{}

func (thrifty) Describe() sdk.Description {
	return sdk.Description{Name: "thrifty", Env: []string{"*"}, Cacheable: true}
}

func (thrifty) Load(_ context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	if request.Label == "network" {
		track.Uncacheable()
	}
	return sdk.LoadResult{Pins: map[string]string{"pid": strconv.Itoa(os.Getpid()), "value": request.Getenv(request.Label)}}, nil
}

// isReused calls a plugin before and after a change, and reports whether one process gave both replies.
func isReused(t *testing.T, label string, command []string, change func()) bool {
	t.Helper()
	h := &Host{Dir: t.TempDir(), Cache: Cache{Dir: t.TempDir()}, Declared: map[string]Declared{"other": {Command: command}}}
	answeredBy := func() string {
		plugin, err := h.Start(t.Context(), sdk.KindLoader, "other")
		if err != nil {
			t.Fatal(err)
		}
		defer plugin.Close()
		result, err := plugin.Load(t.Context(), sdk.LoadRequest{Settings: sdk.Settings{Label: label}})
		if err != nil {
			t.Fatal(err)
		}
		return result.Pins["pid"]
	}
	first := answeredBy()
	change()
	return answeredBy() == first
}

func TestWhichRepliesOfAnothersPluginAreReused(t *testing.T) {
	t.Setenv("REGION", "north")
	t.Setenv("ACME_TOKEN", "s3cr3t-0f-acme")
	script := filepath.Join(t.TempDir(), "script")
	writeScript := func(end string) {
		if err := os.WriteFile(script, []byte(strings.Repeat(" ", buildIDWithin)+end), 0o644); err != nil {
			t.Fatal(err)
		}
		info, _ := os.Stat(os.Args[0])
		if err := os.Chtimes(script, info.ModTime(), info.ModTime()); err != nil {
			t.Fatal(err)
		}
	}
	writeScript("1")
	command := []string{os.Args[0], "act", "thrifty", script}
	for name, test := range map[string]struct {
		label   string
		command []string
		change  func()
		reused  bool
	}{
		"a variable that it did not read":  {"REGION", command, func() { t.Setenv("OTHER", "1") }, true},
		"a variable that it read":          {"REGION", command, func() { t.Setenv("REGION", "south") }, false},
		"an edit at the end of its script": {"REGION", command, func() { writeScript("2") }, false},
		"a reply that holds a secret":      {"ACME_TOKEN", command, func() {}, false},
		"a reply that used the network":    {"network", command, func() {}, false},
		"a plugin that has not opted in":   {"report", []string{os.Args[0], "act", "loader"}, func() {}, false},
	} {
		if reused := isReused(t, test.label, test.command, test.change); reused != test.reused {
			t.Errorf("%s: reused is %t", name, reused)
		}
	}
}

func TestAPluginBehindALauncherIsAlwaysAsked(t *testing.T) {
	launcher := []string{"/usr/bin/env"}
	if runtime.GOOS == "windows" {
		launcher = []string{os.Getenv("COMSPEC"), "/c"}
	}
	t.Setenv("PATH", filepath.Dir(os.Args[0]))
	if isReused(t, "REGION", append(launcher, filepath.Base(os.Args[0]), "act", "thrifty"), func() {}) {
		t.Error("the reply was reused, though the launcher may run another program by now")
	}
}
