package safefile

import (
	"crypto/rand"
	"errors"
	"os"
)

// WriteUnsynced replaces a private file without waiting for the disk. Other processes see it wholly
// old or wholly new, but a power cut may damage it, so it is for a cache whose reader can tell.
func WriteUnsynced(path string, data []byte) error {
	temp := path + tempMark + rand.Text()[:8]
	file, err := create(temp, path, 0o600, true)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // The first error is the one to report.
	}
	return err
}
