package app

import (
	"cmp"

	"github.com/mcpipe/mcpipe/core/authoring/scaffold"
)

// NewPlugin writes the Go module of a new plugin, and returns its folder: dir, or else the name of its program.
// clone is the folder of a clone of mcpipe. It defaults to the one that this program was built from.
func NewPlugin(module scaffold.Module, clone, dir string) (folder string, err error) {
	if err := module.Validate(); err != nil {
		return "", UsageError(err.Error())
	}
	module.Clone, err = scaffold.FindClone(clone)
	if err != nil {
		return "", err
	}
	dir = cmp.Or(dir, module.Program())
	return dir, module.Write(dir)
}
