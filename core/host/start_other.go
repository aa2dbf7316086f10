//go:build unix && !linux

package host

import "os/exec"

func startProcess(cmd *exec.Cmd) error { return cmd.Start() }
