//go:build unix

package process

import "strconv"

// endScript waits for the end of its input, and then ends a process or a group.
const endScript = `read -r line; kill -s TERM -- "$1" && sleep 2 && kill -s KILL -- "$1"`

// startGuard ends a process if mcpipe is killed before it calls stop. A negative id is that of a group.
func startGuard(id int) (stop func()) { return StartGuard(endScript, strconv.Itoa(id)).Stop }
