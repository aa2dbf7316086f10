//go:build unix

package testkit

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Interruptible prepares a command for [Interrupt].
func Interruptible(cmd *exec.Cmd) *exec.Cmd { return cmd }

// Interrupt presses Ctrl-C for one program.
func Interrupt(cmd *exec.Cmd) error { return cmd.Process.Signal(os.Interrupt) }

func running(pid int) bool {
	// In a container nobody may collect an orphan that has ended.
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}
