package annotate

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// GitHub returns a workflow command for each item, one to a line.
func (r Report) GitHub() string {
	commands := map[sdk.Severity]string{sdk.Error: "error", sdk.Warning: "warning", sdk.Note: "notice"}
	inMessage := []string{"%", "%25", "\r", "%0D", "\n", "%0A"}
	message := strings.NewReplacer(inMessage...)
	property := strings.NewReplacer(append(inMessage, ":", "%3A", ",", "%2C")...)
	var text strings.Builder
	for _, item := range r.Items {
		var place string
		if path, inRepository := relpath.From(r.Top, item.File); inRepository {
			place = fmt.Sprintf("file=%s,line=%d,", property.Replace(path), max(item.Line, 1))
		} else {
			item.Summary = item.Error() // it begins with the path
		}
		title := property.Replace(r.Command + ": " + item.Rule)
		fmt.Fprintf(&text, "::%s %stitle=%s::%s\n", commands[item.Severity], place, title, message.Replace(item.text()))
	}
	return text.String()
}

// GitHub's runner obeys a line that begins with "::", and "##[" anywhere. It also ends a line at a carriage return.
// .NET may pass over invisible characters when it compares, so the patterns do too.
var (
	commandAtStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[^!-~\n]*:[^ -~\n]*:`) })
	commandInside  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#[^ -~\n]*#[^ -~\n]*\[`) })
)

// Defuse changes whole lines of text so that GitHub's runner finds no workflow command in them.
func Defuse(lines string) string {
	lines = strings.ReplaceAll(lines, "\r", " ")
	lines = commandAtStart().ReplaceAllString(lines, "> $0")
	return commandInside().ReplaceAllString(lines, "## [")
}
