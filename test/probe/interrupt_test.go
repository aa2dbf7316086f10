package probe

import (
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestInterruptLeavesNoProcess(t *testing.T) {
	terminate := func(cmd *exec.Cmd) error { return cmd.Process.Signal(syscall.SIGTERM) }
	if runtime.GOOS == "windows" {
		terminate = func(cmd *exec.Cmd) error { return cmd.Process.Kill() }
	}
	for name, test := range map[string]struct {
		stop   func(*exec.Cmd) error
		hangOn string
		args   []string
	}{
		"probe":           {testkit.Interrupt, "*", []string{"probe", patient}},
		"terminated":      {terminate, "tools/list", []string{"probe", patient}},
		"call":            {testkit.Interrupt, "tools/call", []string{"call", "hangs", "echo"}},
		"run, with probe": {testkit.Interrupt, "*", []string{"run"}},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "terminated" {
				testkit.NeedInterrupt(t)
			}
			t.Parallel()
			family := mcptest.NewFamily(t)
			p := project(t, local(t, "hangs", "-family", family.Address(), "-on", test.hangOn, "-do", "ignore"), target, stage("warn"))
			cmd := testkit.Interruptible(p.Command(test.args...))
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			family.AwaitBirth()
			if err := test.stop(cmd); err != nil {
				t.Fatal(err)
			}
			if cmd.Wait() == nil {
				t.Error("an interrupted command reported success")
			}
			family.AwaitDeath()
		})
	}
}
