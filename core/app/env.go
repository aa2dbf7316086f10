// Package app does each command's work. A call takes its [Env] and returns data; it prints nothing.
package app

import (
	"context"
	"os"
	"os/user"
	"runtime"
	"strings"

	"github.com/mcpipe/mcpipe/core/launch"
	"github.com/mcpipe/mcpipe/core/mcp/auth"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/xdg"
	"github.com/mcpipe/mcpipe/sdk"
)

// Env is what every call needs from the program around it.
type Env = pipeline.Env

// Complete fills in the chosen profile, the folders and the stored logins of this process's user.
func Complete(env *Env) (err error) {
	if err := repairEnvironment(); err != nil {
		return err
	}
	if err := adoptShellPath(env); err != nil {
		return err
	}
	env.Profile.By = pipeline.ByFlag
	if env.Profile.Name == "" {
		env.Profile = pipeline.Profile{Name: os.Getenv(pipeline.ByVariable), By: pipeline.ByVariable}
	}
	env.Dirs, err = xdg.Find()
	if err != nil {
		return err
	}
	env.Logins = auth.NewStore(env.Dirs, env.Secrets)
	return nil
}

// repairEnvironment makes up for how clients start a bridge, for this process and all that it starts.
func repairEnvironment() error {
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); resolve.Unexpanded(name, value) {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	if err := resolve.TakeAliases(); err != nil {
		return err
	}
	if _, err := os.UserHomeDir(); err == nil {
		return nil
	}
	account, err := user.Current()
	if err != nil {
		return nil //nolint:nilerr // The search for the home folder reports it.
	}
	if runtime.GOOS == "windows" {
		return os.Setenv("USERPROFILE", account.HomeDir)
	}
	return os.Setenv("HOME", account.HomeDir)
}

// adoptShellPath puts the shell's PATH before our own, if a desktop app's entry asks for that.
func adoptShellPath(env *Env) error {
	if os.Getenv(process.PathVariable) != process.FromShell {
		return nil
	}
	// Whatever this process starts inherits the result, and need not ask again.
	if err := os.Unsetenv(process.PathVariable); err != nil {
		return err
	}
	var machine launch.Machine
	shell, err := machine.Variables(context.Background(), sdk.FromLoginShell)
	if err != nil {
		env.Logger.Warn("programs are searched on the app's PATH alone", "cause", err)
		return nil
	}
	return os.Setenv("PATH", launch.WithShellPath(shell, os.Getenv("PATH")))
}
