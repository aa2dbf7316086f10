//go:build unix

package host

import (
	"os/exec"
	"strconv"
	"syscall"
)

// guardScript waits for its input to close, which only the death of mcpipe does.
// Unlike Linux's parent-death signal it works on macOS, and it reaches the
// plugin's children, such as the real program behind `npx` or `go run`.
const guardScript = `read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2"`

// family is a plugin with all that it starts: a process group, and a guard beside it.
type family struct {
	group int
	guard *exec.Cmd
}

func startFamily(cmd *exec.Cmd, privateDir string) (*family, error) {
	// A session of its own has no terminal, so a password prompt fails and does not hang.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	f := &family{group: cmd.Process.Pid}
	guard := exec.Command("/bin/sh", "-c", guardScript, "mcpipe-guard", strconv.Itoa(f.group), privateDir)
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	// A system with no shell is a bare container, whose processes end together anyway.
	if _, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		f.guard = guard
	}
	return f, nil
}

func (f *family) kill() {
	_ = syscall.Kill(-f.group, syscall.SIGKILL)
	if f.guard != nil {
		_ = f.guard.Process.Kill()
		_ = f.guard.Wait()
	}
}
