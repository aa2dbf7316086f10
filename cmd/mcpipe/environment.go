package main

import (
	"os"
	"os/user"
	"runtime"
	"strings"

	"github.com/mcpipe/mcpipe/core/resolve"
)

// mendEnvironment makes up for how clients start a bridge, for this process and all that it starts.
func mendEnvironment() error {
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); resolve.Unexpanded(name, value) {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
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
