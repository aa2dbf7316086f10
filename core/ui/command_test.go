package ui

import (
	"testing"
)

func TestPowerShellQuotesAreDoubled(t *testing.T) {
	if got := quote("it's ’$x\\", "windows"); got != "'it''s ’’$x\\'" {
		t.Errorf("got %s", got)
	}
}
