//go:build unix

package ui

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellReadsEachWordBack(t *testing.T) {
	words := []string{"db", "", "a b", "it's", `{"a": "\n"}`, "$HOME", "`id`", "a;b", "*", "~", "#x", "two\nlines", `\'`, "é"}
	line := "printf '<%s>'"
	for _, word := range words {
		line = strings.Join([]string{line, quote(word, "linux")}, " ")
	}
	got, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output()
	if want := "<" + strings.Join(words, "><") + ">"; err != nil || string(got) != want {
		t.Errorf("%s gives %s, %v", line, got, err)
	}
}
