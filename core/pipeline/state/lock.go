// Package state holds what mcpipe remembers between runs: the lock file that a
// team commits, and this machine's own records. It is not part of the Go API that mcpipe offers.
package state

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/sdk"
)

// LockSuffix ends the name of every lock file.
const LockSuffix = ".lock.json"

// Lock is the lock file. It holds no secret, time or path of a machine.
type Lock struct {
	Version int `json:"version"`
	// ID is how a bridge entry names the pipeline.
	ID string `json:"id"`
	// Includes holds those that come from git, by name.
	Includes map[string]Include `json:"includes,omitempty"`
	// Sources is keyed by the source's ID.
	Sources map[string]Source `json:"sources,omitempty"`
	// Transports holds what probes found out, by server.
	Transports map[string]Transport `json:"transports,omitempty"`
	// Tools maps a server's name to the fingerprints of its pinned tools.
	Tools map[string]map[string]string `json:"tools,omitempty"`
	// Files maps a path from the project root, with slashes, to what we own there.
	Files map[string]File `json:"files,omitempty"`
	// Skills maps such a path to the skill whose folder it is.
	Skills map[string]Skill `json:"skills,omitempty"`

	// Missing says that there is no lock file yet, and Joined that it has a merge conflict whose sides are both here.
	Missing bool `json:"-"`
	Joined  bool `json:"-"`
}

// File is what we own in one file.
type File struct {
	// Format is empty for a generated file, which we own whole.
	Format sdk.Format `json:"format,omitempty"`
	// Targets are the IDs of the targets that write it.
	Targets []string `json:"targets,omitempty"`
	// Inline says that the file holds resolved secrets.
	Inline bool `json:"inline,omitempty"`
	// Sources gave the servers in a generated file, and Hash is the hash of its content.
	Sources []string `json:"sources,omitempty"`
	Hash    string   `json:"hash,omitempty"`

	// The next fields are only in this machine's records. Personal marks a file
	// outside project scope, wherever it is, and one that holds personal choices.
	Personal bool `json:"personal,omitempty"`
	// Servers are those that a generated file holds.
	Servers []string `json:"servers,omitempty"`
	// The Created fields say what mcpipe made, and so may remove.
	Created        bool       `json:"created,omitempty"`
	CreatedDirs    int        `json:"created_dirs,omitempty"`
	CreatedParents [][]string `json:"created_parents,omitempty"`
	// Blank is the content of a file that had no key and no comment before our entries.
	Blank []byte `json:"blank,omitzero"`

	// Entries are in both kinds of record. A generated file has none.
	Entries []Entry `json:"entries,omitempty"`
}

// IsAt reports whether a path holds the generated file that the record describes.
func (f File) IsAt(path string) bool {
	data, err := depend.ReadFile(path)
	return err == nil && f.Describes(data)
}

// Describes reports whether the record is that of a generated file's content, whatever line ends git gave it.
func (f File) Describes(content []byte) bool {
	return Hash(content) == f.Hash || Hash(WithLF(content)) == f.Hash
}

// WithLF returns a text with LF in place of each CRLF.
func WithLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

// Entry is an entry of ours in a client's file.
type Entry struct {
	sdk.Key
	Server string `json:"server"`
	Source string `json:"source"`
	// Fields are those that we wrote, sorted.
	Fields []string `json:"fields,omitempty"`
	// Auxiliary marks an entry that a server needs beside its own: see [sdk.Entry].
	Auxiliary bool `json:"auxiliary,omitempty"`

	// Hash is the hash of the fields as we left them. Only this machine's records have it.
	Hash string `json:"hash,omitempty"`
	// Pending marks an entry that a run which was cut short may or may not have written.
	Pending bool `json:"pending,omitempty"`
}

// AddFields adds to the fields that we wrote.
func (e *Entry) AddFields(fields []string) {
	e.Fields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Fields, fields))))
}

// Include is the pin of an include from git.
type Include struct {
	// Git names the repository and the ref. The pin lapses when they change.
	Git    string `json:"git"`
	Commit string `json:"commit"`
	// Servers says what each server runs, with secrets masked, so that a review shows what a new commit changes.
	Servers map[string]string `json:"servers,omitempty"`
	// Settings does the same for its profiles, targets and bridge block.
	Settings map[string]string `json:"settings,omitempty"`
}

// Source is what a source gave last time.
type Source struct {
	Pins map[string]string `json:"pins,omitempty"`
	// Files are those that gave servers.
	Files []string `json:"files,omitempty"`
}

// Transport is the transport that a probe found at a URL.
type Transport struct {
	// URLHash makes the finding lapse when the URL changes.
	URLHash   string        `json:"url_hash"`
	Transport sdk.Transport `json:"transport"`
}

// LockPath is where a pipeline's lock file is: pipeline.lock.json beside pipeline.hcl.
func LockPath(pipeline string) string {
	return strings.TrimSuffix(pipeline, filepath.Ext(pipeline)) + LockSuffix
}

const lockRemedy = "Repair it, or restore it with `git checkout`. Without it, the pins of versions, tools and transports are lost."

// ReadLock reads a pipeline's lock file, and joins the sides of a merge conflict in it.
// If the file has no ID, the pipeline's text gives one.
func ReadLock(pipeline string, text []byte) (*Lock, error) {
	lock := &Lock{}
	data, err := depend.ReadFile(LockPath(pipeline))
	if errors.Is(err, fs.ErrNotExist) {
		lock.Missing = true
		err = nil
	} else if err == nil {
		err = lock.decode(LockPath(pipeline), data)
	}
	if !validID(lock.ID) {
		lock.ID = newID(pipeline, text)
	}
	return lock, err
}

func (l *Lock) decode(path string, data []byte) error {
	if sides, conflicted := conflict.Split(data); conflicted {
		joined, err := joinSides(path, sides)
		if err != nil {
			return err
		}
		data = joined
		l.Joined = true
		defer l.joinRepeatedEntries()
	}
	return decode(path, data, l, newestLockVersion, lockRemedy)
}

// CommittedLock returns a pipeline's lock file as a git revision has it, or nil.
func CommittedLock(pipeline, revision string) *Lock {
	lock := &Lock{}
	data := gitrepo.Blob(LockPath(pipeline), revision)
	if data == nil || lock.decode(LockPath(pipeline), data) != nil {
		return nil
	}
	return lock
}

// newID depends on the pipeline's text and place, so that `plan` shows the ID that `run` will write.
// In git the place is the same in every clone.
func newID(pipeline string, text []byte) string {
	dir := filepath.Dir(pipeline)
	place := filepath.Base(dir)
	if text != nil {
		place = cmp.Or(gitrepo.Place(dir), place)
	}
	return Hash(append([]byte(place+"/"+filepath.Base(pipeline)+"\n"), WithLF(text)...))[:12]
}

// validID keeps an edited ID from becoming a path or a flag.
func validID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

// Save replaces a pipeline's lock file. The caller holds [Store.Hold].
func (l *Lock) Save(pipeline string) error {
	return save(LockPath(pipeline), l.Encode(), 0o644)
}

// Encode returns the file's content, under the lowest version that holds it.
func (l *Lock) Encode() []byte {
	// Entries are most of a large file, and a test holds their fields to version 1.
	outline := *l
	outline.Files = map[string]File{}
	for path, file := range l.Files {
		file.Entries = nil
		outline.Files[path] = file
	}
	versioned := *l
	versioned.Version = lockVersion(encode(outline))
	return encodeForReview(versioned)
}

// Hash is a short digest of some content.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
