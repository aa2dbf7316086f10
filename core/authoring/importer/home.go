package importer

import (
	"path/filepath"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// withHomeReference spells the paths under the home folder with ${home}, so that the pipeline also holds on the user's other machines.
func withHomeReference(server sdk.Server, home string) sdk.Server {
	if home == filepath.Dir(home) {
		return server // every path is under the root
	}
	return server.MapValues(func(field sdk.Field, _ string, value sdk.Value) sdk.Value {
		// A helper is a shell line, into which no path is pasted.
		if field == sdk.FieldHeadersHelper || field == sdk.FieldURL {
			return value
		}
		var pieces []sdk.Value
		for i, part := range value {
			if part.Kind == sdk.PartText {
				pieces = append(pieces, replaceHome(part.Text, home, i == 0))
			} else {
				pieces = append(pieces, sdk.Value{part})
			}
		}
		return sdk.Join(pieces...)
	})
}

// namesFolder reports whether a server has the full path of a folder, or of something in it.
func namesFolder(server sdk.Server, folder string) bool {
	return len(withHomeReference(server, folder).References()) > len(server.References())
}

// replaceHome leaves /home/me2 and /mnt/home/me alone. isFirst says that no reference stands before the text.
func replaceHome(text, home string, isFirst bool) sdk.Value {
	const separators = `=:;, "'`
	pieces := strings.Split(text, home)
	value := sdk.Text(pieces[0])
	for i, after := range pieces[1:] {
		before := pieces[i]
		beginsPath := before == "" && i == 0 && isFirst || strings.HasSuffix(before, "://") ||
			before != "" && strings.ContainsAny(before[len(before)-1:], separators)
		endsName := after == "" || strings.ContainsAny(after[:1], `/\`+separators)
		spelled := sdk.Text(home)
		if beginsPath && endsName {
			spelled = sdk.Home()
		}
		value = sdk.Join(value, spelled, sdk.Text(after))
	}
	return value
}
