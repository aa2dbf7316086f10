package auth

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/process"
)

// OpenBrowser shows an address in the first browser that starts, and does not wait for it. No shell is involved.
func OpenBrowser(address string) error {
	failure := errors.New("there is no display")
	for _, words := range browserCommands(address) {
		cmd, err := process.StartIndependent(func() *process.Cmd { return process.Command(context.Background(), words[0], words[1:]...) })
		failure = err
		if err == nil {
			go cmd.Wait() //nolint:errcheck // the browser is the user's, and may outlive us
			return nil
		}
	}
	return failure
}

// browserCommands reads $BROWSER as xdg-open does: a list like PATH, with %s for the address.
func browserCommands(address string) [][]string {
	var commands [][]string
	for _, entry := range filepath.SplitList(os.Getenv("BROWSER")) {
		words := strings.Fields(entry)
		if _, err := exec.LookPath(entry); err == nil {
			words = []string{entry} // a path with spaces in it
		}
		if len(words) == 0 {
			continue
		}
		if !slices.ContainsFunc(words[1:], func(word string) bool { return strings.Contains(word, "%s") }) {
			words = append(words, "%s")
		}
		for i := 1; i < len(words); i++ {
			words[i] = strings.ReplaceAll(words[i], "%s", address)
		}
		commands = append(commands, words)
	}
	switch {
	case len(commands) > 0:
		return commands
	case runtime.GOOS == "darwin":
		return [][]string{{"open", address}}
	case runtime.GOOS == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler", address}}
	case process.InWSL():
		return [][]string{{"wslview", address}, {"xdg-open", address}}
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		return [][]string{{"xdg-open", address}}
	}
	return nil
}
