package process

import (
	"context"
	"io"
	"runtime"
)

// Guard is a shell that tidies up if mcpipe is killed. Unlike Linux's parent-death signal it works on macOS,
// and it reaches the program behind `sh -c` or `npx`. On Windows the job object does this work, and a Guard does nothing.
type Guard struct {
	// Both are nil if there is no shell.
	Shell *Cmd
	Input io.WriteCloser
}

// StartGuard runs a script whose input ends only when mcpipe dies.
// A failure is ignored: a system with no shell is a bare container, whose processes end together anyway.
func StartGuard(script string, args ...string) Guard {
	if runtime.GOOS == "windows" {
		return Guard{}
	}
	shell := Command(context.Background(), "/bin/sh", append([]string{"-c", script, "mcpipe-guard"}, args...)...)
	shell.Env = []string{"PATH=/usr/bin:/bin"}
	shell.Dir = "/"
	input, err := shell.StdinPipe()
	if err != nil {
		return Guard{}
	}
	if _, err := shell.StartFamily(Options{Detached: true}); err != nil {
		return Guard{}
	}
	return Guard{Shell: shell, Input: input}
}

// Tell gives the script a line of input.
func (g Guard) Tell(line string) {
	if g.Shell != nil {
		_, _ = io.WriteString(g.Input, line+"\n") // It fails only if someone else ended the shell.
	}
}

// Stop ends the shell before its script does anything.
func (g Guard) Stop() {
	if g.Shell != nil {
		_ = g.Shell.Process.Kill()
		_ = g.Shell.Wait()
	}
}
