package process

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
)

// LookPath finds a program as a shell would in a folder and an environment, whose PATH need not be ours.
// Not finding a bare name is [exec.ErrNotFound], and not finding a path is [fs.ErrNotExist].
func LookPath(command, dir string, env []string) (string, error) {
	dir, err := filepath.Abs(cmp.Or(dir, "."))
	if err != nil {
		return "", err
	}
	if filepath.IsAbs(command) {
		return lookAt(command)
	}
	if command != "" && filepath.Base(command) != command {
		return lookAt(filepath.Join(dir, command))
	}
	var path string
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); SameVariable(name, "PATH") {
			path = value
		}
	}
	for _, folder := range filepath.SplitList(path) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		if program, err := depend.LookPath(filepath.Join(folder, command)); err == nil {
			return program, nil
		}
	}
	return "", &exec.Error{Name: command, Err: exec.ErrNotFound}
}

// lookAt mends the error of [exec.LookPath] on Windows, which blames PATH for a missing file.
func lookAt(path string) (string, error) {
	program, err := depend.LookPath(path)
	if !errors.Is(err, exec.ErrNotFound) {
		return program, err
	}
	if _, err := depend.Stat(path); err != nil {
		return "", &exec.Error{Name: path, Err: fs.ErrNotExist}
	}
	return "", &exec.Error{Name: path, Err: errors.New("a program's name must end in .exe, .cmd or the like on Windows")}
}

// Interpreter returns "node" for a script that begins with "#!/usr/bin/env node".
func Interpreter(program string) string {
	if info, err := depend.Stat(program); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	depend.Uncacheable() // to hash a whole program would cost more than it saves
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 256)).ReadString('\n') // what was read is enough
	rest, found := strings.CutPrefix(line, "#!/usr/bin/env ")
	words := slices.DeleteFunc(strings.Fields(rest), func(word string) bool { return word[0] == '-' })
	if !found || len(words) == 0 {
		return ""
	}
	return words[0]
}

// SameVariable reports whether two names mean one variable. Windows ignores their case.
func SameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// A bridge whose PathVariable is FromShell also searches the PATH of the user's shell.
const (
	PathVariable = "MCPIPE_PATH"
	FromShell    = "shell"
)
