package host

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
)

// identity tells one program, as it is run, from any other.
type identity struct {
	// command is how it is started, and files are the regular files among its arguments.
	command string
	files   []string
	builtin bool
}

func (p Program) identity(dir string) (identity, error) {
	args, err := p.arguments(dir)
	if err != nil {
		return identity{}, err
	}
	if p.Origin == OriginBuiltin {
		return identity{command: fmt.Sprintf("%q", args), files: args[:1], builtin: true}, nil
	}
	command := fmt.Sprintf("%q %q %q %q %#v %q", p.Kind, args, dir, p.SHA256, p.Env, baseEnv(""))
	return identity{command: command, files: filesAmong(args, dir)}, nil
}

// OwnStamp tells this build of mcpipe, at this path, from any other.
func OwnStamp() string {
	self, _ := Program{Origin: OriginBuiltin}.identity("") // Without its path no built-in starts, so nothing is kept.
	return self.stamp()
}

// buildIDWithin is how far into a program Go's linker puts the build ID, which holds a hash of the whole program.
const buildIDWithin = 32 << 10

// stamp covers the command, and the size, time and start of each file. For a Go program that is its content.
func (i identity) stamp() string {
	hash := sha256.New()
	fmt.Fprintln(hash, i.command)
	for _, path := range i.files {
		file, err := os.Open(path)
		if err != nil {
			fmt.Fprintln(hash, err)
			continue
		}
		if info, err := file.Stat(); err == nil {
			fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
		}
		_, _ = io.CopyN(hash, file, buildIDWithin) // The file may be shorter.
		file.Close()
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// content hashes the files whole. mcpipe's own program is left to its stamp, as hashing it would take longer than the run.
func (i identity) content() string {
	if i.builtin {
		return ""
	}
	states := make([]string, len(i.files))
	for at, path := range i.files {
		states[at] = depend.ContentState(path)
	}
	return strings.Join(states, " ")
}

// names reports whether the command names the file that a plugin says it runs from.
// If a launcher such as `go run` or npx chose that file, it may choose another next time.
func (i identity) names(program string) bool {
	running, err := os.Stat(program)
	return i.builtin || err == nil && slices.ContainsFunc(i.files, func(path string) bool {
		named, err := os.Stat(path)
		return err == nil && os.SameFile(named, running)
	})
}
