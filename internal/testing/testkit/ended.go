package testkit

import (
	"strconv"
	"testing"
	"time"
)

// WantEnded fails the test unless the processes with these ids end soon.
func WantEnded(tb testing.TB, pids ...string) {
	tb.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for _, text := range pids {
		pid, err := strconv.Atoi(text)
		if err != nil {
			tb.Fatal(err)
		}
		for running(pid) {
			if time.Now().After(deadline) {
				tb.Fatalf("process %d is still running", pid)
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}
