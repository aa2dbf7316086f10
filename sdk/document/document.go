// Package document reads JSON, TOML and YAML files into one ordered tree that
// knows its lines.
//
// It takes files as people save them: UTF-8 or UTF-16, with or without a byte
// order mark, with any line ends, and JSON with comments and trailing commas.
// It refuses more than 64 MiB, 200 levels of nesting or 2,000,000 values. An
// error is an [sdk.Diagnostic] with the line, the cause and a remedy, and never
// quotes the file, which may hold secrets.
package document

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// Read parses a file as [Parse] does, and records it as [track.ReadFile] does. The error for a missing file is [fs.ErrNotExist].
func Read(path string, format sdk.Format, at ...string) (*Node, error) {
	data, err := track.ReadFile(path)
	var failure *fs.PathError
	switch {
	case err == nil:
		return Parse(path, data, format, at...)
	case errors.Is(err, depend.ErrTooLarge):
		return nil, syntax.TooLarge(path)
	case errors.Is(err, syscall.ENOTDIR): // a file stands where a folder of the path should
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	case !errors.Is(err, fs.ErrNotExist) && errors.As(err, &failure):
		return nil, sdk.Diagnostic{
			Severity: sdk.Error, File: path, Summary: "cannot read the file: " + failure.Err.Error(),
			Remedy: "Check that the path names a file that you may read.",
		}
	}
	return nil, err
}

// Parse returns the value that the keys in at lead to, or nil if there is
// none. Of JSON it builds that part alone, however large the rest is. A file
// with no value is an empty object. name is the file to cite in errors.
func Parse(name string, data []byte, format sdk.Format, at ...string) (*Node, error) {
	source, err := syntax.Decode(name, data)
	if err != nil {
		return nil, err
	}
	value, err := source.ParseAt(format, at...)
	if err != nil || value == nil {
		return nil, err
	}
	return toNode(source, format, value), nil
}

func toNode(source *syntax.Source, format sdk.Format, value *syntax.Value) *Node {
	node := &Node{Kind: Kind(value.Kind), Line: max(value.Line, 1), Text: value.Text}
	if format == sdk.JSON {
		node.Line = source.Line(value.At)
	}
	for _, child := range value.Children() {
		inner := toNode(source, format, child)
		if node.Kind == Array {
			node.Items = append(node.Items, inner)
		} else {
			node.Members = append(node.Members, Member{Key: child.Key, Line: child.Line, Value: inner})
		}
	}
	return node
}
