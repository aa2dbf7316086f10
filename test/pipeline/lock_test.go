package pipeline_test

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/mcpipe/mcpipe/internal/syntax"
)

func TestALockFileThatWasOnlySavedOtherwiseIsNoDrift(t *testing.T) {
	p := project(t, serverA+cursor, nil)
	p.Run(0, "run")
	lock := p.Read("pipeline.lock.json")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + lock)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, saved := range []string{"\ufeff" + lock, string(wide)} {
		p.Write("pipeline.lock.json", saved)
		settled(t, p)
	}
}

func TestALockFileMayBeLargerThanAConfigFile(t *testing.T) {
	p := project(t, serverA+cursor, nil)
	p.Run(0, "run")
	p.Write("pipeline.lock.json", p.Read("pipeline.lock.json")+strings.Repeat(" ", syntax.MaxSize))
	p.Run(0, "check")
}
