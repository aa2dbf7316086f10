package resolve_test

import (
	"maps"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcpipe/mcpipe/core/resolve"
)

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	const text = "# ours\nCITY=voilà\nPRICE='pa$WORD'\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	for _, saved := range []string{
		text, "\ufeff" + text, utf16, "\xff\xfe" + utf16, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), strings.TrimSpace(text),
	} {
		got, err := resolve.ParseEnvFile(".env", []byte(saved))
		if err != nil || !maps.Equal(got, map[string]string{"CITY": "voilà", "PRICE": "pa$WORD"}) {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestABrokenEnvFileIsNamedAndNotQuoted(t *testing.T) {
	for saved, says := range map[string]string{"A=1\nB=canary\xe9\n": "Windows-1252", "A=1\ncanary": "does not parse", "=canary\n": "does not parse", "A='canary\n": "does not parse"} {
		if _, err := resolve.ParseEnvFile(".env", []byte(saved)); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q gives %v", saved, err)
		}
	}
}
