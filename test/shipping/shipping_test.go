//go:build external

// Package shipping tests what a user installs, and the check that guards what was released.
package shipping

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// clone makes a clone of the last commit, as a user would from a URL.
func clone(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "mcpipe")
	testkit.Exec(t, "", "git", "clone", "--quiet", "file://"+filepath.ToSlash(testkit.Root()), dir)
	return dir
}

func TestInstallFromAClone(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("GOBIN", bin)
	testkit.Exec(t, clone(t), "go", "install", "./cmd/mcpipe")
	newUser(t, bin).runQuickstart("mcpipe")
}

func TestCompatFailsOnlyOnABreak(t *testing.T) {
	dir := clone(t)
	testkit.Exec(t, dir, "git", "tag", "pretend-release")
	replace := func(name, from, to string) {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		testkit.Contains(t, string(text), from)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(text), from, to, 1)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	wantBreak := func(want string) {
		cmd := exec.CommandContext(t.Context(), "scripts/compat.sh", "pretend-release")
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if testkit.Contains(t, string(output), want); err == nil {
			t.Errorf("the check passed:\n%s", output)
		}
		testkit.Exec(t, dir, "git", "checkout", "--", ".")
	}
	const proto, kit = "proto/mcpipe/plugin/v1/plugin.proto", "sdk/sdktest/sdktest.go"

	replace(proto, "message DescribeRequest {}", "message DescribeRequest {\n  bool added = 1;\n}")
	replace(kit, "type Block struct {", "type Block struct {\n\tAdded bool")
	testkit.Exec(t, dir, "scripts/compat.sh", "pretend-release")

	replace(proto, "bool offline = 4;", "string offline = 4;")
	wantBreak(`"offline" on message "LoadRequest" changed type`)

	replace(kit, "func Emit(", "func Write(")
	wantBreak("Emit: removed")
}
