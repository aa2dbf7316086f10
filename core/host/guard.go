package host

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/internal/process"
)

// guardScript reads lines that list the running plugins as GROUP:FOLDER.
// At the end of its input it kills the plugins of the last line and removes their folders.
const guardScript = `while read -r line; do live=$line; done
for one in $live; do kill -s KILL -- "-${one%%:*}"; rm -rf -- "$1/${one#*:}"; done`

// guard ends the plugins if mcpipe is killed. One shell serves them all, and runs while any of them does.
type guard struct {
	mu sync.Mutex
	// plugins maps each process group to the name of its private folder. These folders share one parent.
	plugins map[int]string
	process process.Guard
}

func (g *guard) add(group int, privateDir string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.plugins) == 0 {
		g.plugins = map[int]string{}
		g.process = process.StartGuard(guardScript, filepath.Dir(privateDir))
	}
	g.plugins[group] = filepath.Base(privateDir)
	g.sendPlugins()
}

func (g *guard) remove(group int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.plugins, group)
	if len(g.plugins) == 0 {
		g.process.Stop()
		return
	}
	g.sendPlugins()
}

func (g *guard) sendPlugins() {
	var line strings.Builder
	for group, dir := range g.plugins {
		fmt.Fprintf(&line, "%d:%s ", group, dir)
	}
	g.process.Tell(line.String())
}
