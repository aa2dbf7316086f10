//go:build unix

package host

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// guardScript keeps the last line of its input, which only the death of mcpipe closes.
// Unlike Linux's parent-death signal it works on macOS, and it reaches a
// plugin's children, such as the real program behind `npx` or `go run`.
const guardScript = `while read -r line; do live=$line; done
for one in $live; do kill -s KILL -- "-${one%%:*}"; rm -rf -- "$1/${one#*:}"; done`

// families runs one guard, for as long as any of them lives.
type families struct {
	mu sync.Mutex
	// live maps each process group to its private folder's name. The folders are all in one.
	live  map[int]string
	guard *exec.Cmd
	input io.WriteCloser
}

// family is a plugin with all that it starts: a process group.
type family struct {
	all   *families
	group int
}

func (all *families) start(cmd *exec.Cmd, privateDir string) (*family, error) {
	// A session of its own has no terminal, so a password prompt fails and does not hang.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := startProcess(cmd); err != nil {
		return nil, err
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.live) == 0 {
		all.live = map[int]string{}
		all.startGuard(filepath.Dir(privateDir))
	}
	all.live[cmd.Process.Pid] = filepath.Base(privateDir)
	all.tellGuard()
	return &family{all: all, group: cmd.Process.Pid}, nil
}

func (all *families) startGuard(privateDirs string) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "mcpipe-guard", privateDirs)
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	// A system with no shell is a bare container, whose processes end together anyway.
	if input, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		all.guard, all.input = guard, input
	}
}

func (all *families) tellGuard() {
	if all.guard == nil {
		return
	}
	var line []byte
	for group, dir := range all.live {
		line = fmt.Appendf(line, "%d:%s ", group, dir)
	}
	_, _ = all.input.Write(append(line, '\n')) // it fails only if someone else ended the guard
}

func (f *family) kill() {
	_ = syscall.Kill(-f.group, syscall.SIGKILL)
	all := f.all
	all.mu.Lock()
	defer all.mu.Unlock()
	if delete(all.live, f.group); len(all.live) > 0 {
		all.tellGuard()
	} else if all.guard != nil {
		_ = all.guard.Process.Kill()
		_ = all.guard.Wait()
		all.guard = nil
	}
}
