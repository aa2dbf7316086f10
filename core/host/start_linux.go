package host

import (
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// startProcess lets a plugin's timers fire up to a millisecond late. A starting Go
// program otherwise wakes to watch itself so often that this is a third of a run's context switches.
func startProcess(cmd *exec.Cmd) error {
	runtime.LockOSThread() // a child inherits the slack of the thread that starts it
	defer runtime.UnlockOSThread()
	setTimerSlack(time.Millisecond)
	defer setTimerSlack(0) // the default again
	return cmd.Start()
}

func setTimerSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) // only speed depends on it
}
