package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/process"
)

// command prepares the program to run in dir, after checking its checksum.
func (p Program) command(dir string) (*process.Cmd, error) {
	args, err := p.arguments(dir)
	if err != nil {
		return nil, err
	}
	if p.SHA256 != "" {
		if err := verify(p.SHA256, args, dir); err != nil {
			return nil, err
		}
	}
	cmd := process.Command(context.Background(), args[0], args[1:]...)
	cmd.Dir = dir
	if len(args) > 1 && args[1] == builtinCommand {
		cmd.Env = quickStartEnv()
	}
	return cmd, nil
}

func (p Program) arguments(dir string) ([]string, error) {
	if p.Origin == OriginBuiltin {
		self, err := os.Executable()
		return []string{self, builtinCommand, string(p.Kind), p.Name}, err
	}
	if len(p.Command) == 0 || p.Command[0] == "" {
		return nil, errors.New("its command is empty")
	}
	program := p.Command[0]
	lookPath := exec.LookPath
	if filepath.Base(program) != program {
		program = absolutePath(dir, program)
		lookPath = func(path string) (string, error) { return process.LookPath(path, dir, nil) }
	}
	path, err := lookPath(program)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist", program)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s is not executable", program)
	case filepath.Base(program) == program && err != nil:
		return nil, fmt.Errorf("%s is not on PATH (write ./%[1]s for a program in the project)", program)
	}
	return append([]string{path}, p.Command[1:]...), err
}

func absolutePath(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// verify accepts the checksum of any file among the arguments, because for a script the program is only the interpreter.
func verify(want string, args []string, dir string) error {
	var found []string
	for _, path := range filesAmong(args, dir) {
		sum, err := depend.Checksum(path)
		if err != nil {
			return err
		}
		if strings.EqualFold(sum, want) {
			return nil
		}
		found = append(found, path+" has "+sum)
	}
	return fmt.Errorf("the checksum does not match: sha256 is %s, but %s", want, strings.Join(found, " and "))
}

// filesAmong returns the absolute paths of the arguments that name a regular file.
func filesAmong(args []string, dir string) (files []string) {
	for _, arg := range args {
		path := absolutePath(dir, arg)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, path)
		}
	}
	return files
}

// baseEnv is what any program needs in order to run. Temporary files go to the
// plugin's private folder, which is removed even when the plugin had no time to tidy up.
func baseEnv(privateDir string) []string {
	names := []string{"PATH", "HOME", "LANG", "LC_ALL"}
	temporary := []string{"TMPDIR"}
	if runtime.GOOS == "windows" {
		names = []string{"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "USERPROFILE", "APPDATA", "LOCALAPPDATA"}
		temporary = []string{"TEMP", "TMP"}
	}
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range temporary {
		env = append(env, name+"="+privateDir)
	}
	return env
}

// grantedEnv holds the variables that were asked for, are allowed and are set.
func grantedEnv(asked, allowed []string) map[string]string {
	if slices.Contains(asked, "*") {
		asked = nil
		for _, pair := range os.Environ() {
			name, _, _ := strings.Cut(pair, "=")
			asked = append(asked, name)
		}
	}
	env := map[string]string{}
	for _, name := range asked {
		// The protocol carries UTF-8 only, and one odd variable must not fail a plugin that asked for all.
		if value, ok := os.LookupEnv(name); ok && allows(allowed, name) && utf8.ValidString(name+"="+value) {
			env[name] = value
		}
	}
	return env
}

func allows(allowed []string, name string) bool {
	return allowed == nil || slices.ContainsFunc(allowed, func(entry string) bool {
		return entry == "*" || process.SameVariable(entry, name)
	})
}
