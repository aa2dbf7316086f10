package process

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// roleVariable makes of the test program one of the programs that the tests start.
const roleVariable = "PROCESS_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "echo":
		_ = json.NewEncoder(os.Stdout).Encode(os.Args[1:])
	case "parent":
		child := playing("child")
		child.Stdout = os.Stdout
		_ = child.Run()
	case "child":
		fmt.Println("running")
		time.Sleep(time.Minute)
		fmt.Println("outlived its parent")
	}
}

func playing(role string) *Cmd {
	self, _ := os.Executable()
	cmd := Command(context.Background(), self)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

func TestAProgramEndsWhenItsParentIsKilled(t *testing.T) {
	parent := playing("parent")
	stdout, err := parent.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, parent.Cmd.Start())
	output := bufio.NewReader(stdout)
	_, err = output.ReadString('\n')
	testkit.Must(t, err)
	time.Sleep(500 * time.Millisecond) // the guard starts just after the child
	testkit.Must(t, parent.Process.Kill())
	if rest, _ := io.ReadAll(output); len(rest) > 0 {
		t.Errorf("the child %s", rest)
	}
	_ = parent.Wait()
}

func TestBatchLine(t *testing.T) {
	for arg, want := range map[string]string{
		"@a/b@1.2": `@a/b@1.2`, "": `""`, "a&b": `"a&b"`, "a=b": `"a=b"`, `say "a"`: `"say \"a\""`, `"a&b"`: `"\"a"&"b\""`,
		`a b\`: `"a b\\"`, "p%40s%20w": `"p%40s%20w"`,
	} {
		got, err := batchLine(`C:\Program Files\x.cmd`, []string{arg}, []string{"OS=Windows_NT"})
		if want = `cmd.exe /d /v:off /s /c ""C:\Program Files\x.cmd" ` + want + `"`; err != nil || got != want {
			t.Errorf("%q gives %s, %v; want %s", arg, got, err, want)
		}
	}
}

func TestBatchLineRefusesWhatCmdWouldChange(t *testing.T) {
	for _, arg := range []string{"canary\nb", "canary\r", `canary"`, "canary%os%", "canary%OS:~1%", "canary%1%CD%", strings.Repeat("canary", 1400)} {
		if _, err := batchLine("x.cmd", []string{arg}, []string{"OS=Windows_NT"}); err == nil || strings.Contains(err.Error(), "canary") {
			t.Errorf("%.20q gives %v", arg, err)
		}
	}
}

func TestIsBatchFile(t *testing.T) {
	for name, want := range map[string]bool{"npx.cmd": true, `C:\a\RUN.BAT`: true, "x.cmd. .": true, "cmd": false, `a.cmd\x.exe`: false} {
		if IsBatchFile(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}
