//go:build unix

package process

import (
	"context"
	"syscall"
)

// Shell prepares a line that the user wrote for the system's shell.
func Shell(ctx context.Context, line string) *Cmd { return Command(ctx, "sh", "-c", line) }

// startAttached leaves the program in our process group: from another one it could not read the terminal.
func (c *Cmd) startAttached() error {
	if err := c.Cmd.Start(); err != nil {
		return err
	}
	if !c.EndsByItself {
		c.release = startGuard(c.Process.Pid)
	}
	return nil
}

// StartIndependent starts a program that outlives mcpipe. It may call command more than once.
func StartIndependent(command func() *Cmd) (*Cmd, error) {
	cmd := command()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Cmd.Start()
}
