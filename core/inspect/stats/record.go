// Package stats counts the calls that pass through mcpipe on this machine, and sets
// them against what each tool costs. It is not part of the Go API that mcpipe offers.
package stats

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpipe/mcpipe/core/mcp/gateway"
	"github.com/mcpipe/mcpipe/internal/safefile"
)

const (
	version = 1
	// maxFileBytes bounds each of the record's two files. When the newer is full, it replaces the older.
	maxFileBytes = 8 << 20
)

// entry is one line of the record. Each has its version, since programs of several versions append to one file.
type entry struct {
	Version  int             `json:"version"`
	Pipeline string          `json:"pipeline"`
	Server   string          `json:"server"`
	Tool     string          `json:"tool"`
	Time     time.Time       `json:"time"`
	Micros   int64           `json:"duration_us"`
	Outcome  gateway.Outcome `json:"outcome"`
}

// Record is one pipeline's part of this machine's calls.
type Record struct {
	dir      string
	pipeline string
}

// Open returns the record of the pipeline at a path. It touches no file.
func Open(stateDir, pipelinePath string) Record {
	sum := sha256.Sum256([]byte(safefile.Real(pipelinePath)))
	return Record{dir: filepath.Join(stateDir, "calls"), pipeline: hex.EncodeToString(sum[:6])}
}

func (r Record) newer() string { return filepath.Join(r.dir, "calls.jsonl") }
func (r Record) older() string { return filepath.Join(r.dir, "calls.old.jsonl") }

// append adds lines in one write, so that those of several processes do not mix.
// A line feed goes first, in case a crash has cut the last line short.
func (r Record) append(lines []byte) error {
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return err
	}
	if r.isFull() {
		if err := r.rotate(); err != nil {
			return err
		}
	}
	var file *os.File
	err := safefile.Retry(func() (err error) { // another process may be renaming it
		file, err = os.OpenFile(r.newer(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		return err
	})
	if err != nil {
		return err
	}
	_, err = file.Write(append([]byte{'\n'}, lines...))
	return errors.Join(err, file.Close())
}

func (r Record) isFull() bool {
	info, err := os.Stat(r.newer())
	return err == nil && info.Size() >= maxFileBytes
}

// rotate looks again under a lock: a second rename would replace the full file with an empty one.
func (r Record) rotate() error {
	lock := flock.New(filepath.Join(r.dir, "rotate.lock"))
	defer lock.Close()
	mine, err := lock.TryLock()
	if !mine || !r.isFull() {
		return err
	}
	return safefile.Rename(r.newer(), r.older())
}

// Usage is what the record holds of a period.
type Usage struct {
	// Tools holds the figures by server and tool.
	Tools map[string]map[string]Figures
	// First is the time of the first call that was counted, and zero if there was none.
	First time.Time
	// Unread counts the lines that are damaged or of a newer format.
	Unread int
}

// Figures are the calls of one tool.
type Figures struct {
	Calls, Errors int
	Took          time.Duration
}

// Read adds up the calls since a time.
func (r Record) Read(since time.Time) (Usage, error) {
	usage := Usage{Tools: map[string]map[string]Figures{}}
	for _, path := range []string{r.older(), r.newer()} {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return usage, fmt.Errorf("cannot read the record of calls: %w", err)
		}
		for line := range bytes.Lines(data) {
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			var e entry
			if json.Unmarshal(line, &e) != nil || e.Version != version {
				usage.Unread++
			} else if e.Pipeline == r.pipeline && !e.Time.Before(since) {
				usage.add(e)
			}
		}
	}
	return usage, nil
}

func (u *Usage) add(e entry) {
	if u.First.IsZero() || e.Time.Before(u.First) {
		u.First = e.Time
	}
	if u.Tools[e.Server] == nil {
		u.Tools[e.Server] = map[string]Figures{}
	}
	figures := u.Tools[e.Server][e.Tool]
	figures.Calls++
	figures.Took += time.Duration(e.Micros) * time.Microsecond
	if e.Outcome == gateway.Failed || e.Outcome == gateway.TimedOut {
		figures.Errors++
	}
	u.Tools[e.Server][e.Tool] = figures
}
