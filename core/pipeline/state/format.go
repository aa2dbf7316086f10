package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// version is that of every format in this package but the lock file, while it holds no skill.
const version = 1

// read fills into from a versioned JSON file, and leaves it alone if there is none.
func read(path string, into any, remedy string) error {
	data, err := depend.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return decode(path, data, into, skillsVersion, remedy)
}

// decode fills into from a file's content, whose version may be at most newest.
func decode(path string, data []byte, into any, newest int, remedy string) error {
	source, err := syntax.DecodeAnySize(path, data)
	if err != nil {
		failure := sdk.Failure(err)
		failure.Summary = "the file is damaged: " + failure.Summary
		failure.Remedy = remedy
		return failure
	}
	failure := sdk.Diagnostic{Severity: sdk.Error, File: path, Remedy: remedy}
	found := versionOf(source)
	if found > newest {
		failure.Summary = fmt.Sprintf("the file has format version %d, and this mcpipe knows only %d", found, newest)
		failure.Remedy = "A newer mcpipe wrote it. Upgrade mcpipe."
		return failure
	}
	err = json.Unmarshal(source.Text, into)
	if err == nil && found < 1 {
		err = errors.New("it has no version")
	}
	if err == nil {
		return nil
	}
	failure.Summary = "the file is damaged: " + err.Error()
	if line := conflict.FirstMark(source.Text); line > 0 {
		failure.Summary = "the file has merge-conflict marks"
		failure.Line = line
	} else if mistake, ok := errors.AsType[*json.SyntaxError](err); ok {
		failure.Line = source.Line(min(int(mistake.Offset), len(source.Text)))
	}
	return failure
}

// versionOf returns 0 for a file that has none. It skips the other fields, which may be many.
func versionOf(source *syntax.Source) int {
	field, _ := source.ParseAt(sdk.JSON, "version") // decoding the whole reports the error
	if field == nil {
		return 0
	}
	number, _ := strconv.Atoi(field.Text)
	return number
}

func encode(value any) []byte { return append(jsonobject.Marshal(value), '\n') }

// encodeForReview indents a value, but keeps each list of strings and each
// [Entry] on one line, so that an entry is one line of a diff and of a merge.
func encodeForReview(value any) []byte {
	var indented bytes.Buffer
	compact := encode(value)
	indented.Grow(3 * len(compact))
	_ = json.Indent(&indented, compact, "", "  ") // encode returns valid JSON
	out := make([]byte, 0, 2*len(compact))
	depth := 0 // of the brackets that are being joined into one line
	for line := range bytes.Lines(indented.Bytes()) {
		text := bytes.TrimSpace(line)
		last := text[len(text)-1]
		if depth > 0 {
			line = text
		}
		opensEntry := string(text) == "{" && len(out) > 0
		opensList := last == '[' && string(text) != `"entries": [`
		if opensEntry || opensList {
			depth++
		} else if depth > 0 && (text[0] == ']' || text[0] == '}') {
			depth--
		}
		out = append(out, bytes.TrimSuffix(line, []byte("\n"))...)
		if depth == 0 {
			out = append(out, '\n')
		} else if last == ',' {
			out = append(out, ' ')
		}
	}
	return out
}

// save leaves a file alone that already has the content.
func save(path string, data []byte, mode fs.FileMode) error {
	if present, err := depend.ReadFile(path); err == nil && bytes.Equal(present, data) {
		return nil
	}
	return safefile.Write(path, data, mode)
}
