// Package process starts every program that mcpipe runs. Arguments arrive as they were given,
// also through a Windows batch file, and a program ends when mcpipe does.
package process

import (
	"bytes"
	"context"
	"errors"
	"os/exec"

	"github.com/mcpipe/mcpipe/internal/depend"
)

// Cmd is an [exec.Cmd] whose program does not outlive mcpipe.
type Cmd struct {
	*exec.Cmd
	// EndsByItself marks a program that waits for nothing, such as a local git query. It needs no second process to guard it.
	EndsByItself bool
	// release ends the tie to mcpipe, once the program has ended by itself.
	release func()
}

// Command is like [exec.CommandContext]. On Windows, an argument that a batch file
// cannot be given makes the start fail.
func Command(ctx context.Context, name string, args ...string) *Cmd {
	depend.Uncacheable() // Nobody records what the program reads.
	return &Cmd{Cmd: exec.CommandContext(ctx, name, args...), release: func() {}}
}

// Start starts a program that shares mcpipe's terminal, and so may ask for a password.
// What it leaves running when it exits, such as a key agent, stays.
func (c *Cmd) Start() error { return c.startAttached() }

// Wait is like [exec.Cmd.Wait].
func (c *Cmd) Wait() error {
	defer c.release()
	return c.Cmd.Wait()
}

// Run is like [exec.Cmd.Run].
func (c *Cmd) Run() error {
	if err := c.Start(); err != nil {
		return err
	}
	return c.Wait()
}

// Output is like [exec.Cmd.Output].
func (c *Cmd) Output() ([]byte, error) {
	var stdout, stderr bytes.Buffer
	c.Stdout = &stdout
	if c.Stderr == nil {
		c.Stderr = &stderr
	}
	err := c.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		exit.Stderr = stderr.Bytes()
	}
	return stdout.Bytes(), err
}

// CombinedOutput is like [exec.Cmd.CombinedOutput].
func (c *Cmd) CombinedOutput() ([]byte, error) {
	var output bytes.Buffer
	c.Stdout = &output
	c.Stderr = &output
	err := c.Run()
	return output.Bytes(), err
}

// Options says how to start a [Family].
type Options struct {
	// Detached takes the terminal away, so that a password prompt fails and does not hang.
	// On Unix, the caller must then see to it that the program ends when mcpipe is killed.
	Detached bool
	// DiesWithParent has Linux kill the program when mcpipe dies, even before a guard has heard of it.
	DiesWithParent bool
}
