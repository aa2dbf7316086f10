package safefile

import (
	"fmt"
	"os"
	"time"
)

// busyTimeout outlasts a reader or a virus scanner, but not a program that keeps the file open.
const busyTimeout = 2 * time.Second

// Retry repeats a rename, a removal or an opening for as long as Windows refuses it because the file is open.
func Retry(change func() error) error {
	deadline := time.Now().Add(busyTimeout)
	for {
		err := change()
		if !isBusy(err) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w (close the program that has the file open, or check that it is not read-only)", err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Rename is [os.Rename] with [Retry].
func Rename(from, to string) error {
	return Retry(func() error { return os.Rename(from, to) })
}
