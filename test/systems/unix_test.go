//go:build unix

package systems_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestADesktopAppFindsAProgramOfNvmAlsoAfterAnUpgrade(t *testing.T) {
	p := project(t, `
server "node" { command = "nvm-npx" }
server "system" { command = "sh" }
target "claude-desktop" { path = "~/desktop.json" }
`, nil)
	install := func(version string) string {
		folder := program(t, p, "~/.nvm/"+version+"/nvm-npx", "#!/usr/bin/env nvm-node\n")
		program(t, p, "~/.nvm/"+version+"/nvm-node", "#!/bin/sh\necho node "+version+"\n")
		p.Write("~/.profile", "printf Welcome\nPATH='"+folder+"':$PATH\n")
		return folder
	}
	first := install("v22")
	p.Env = append(p.Env, "PATH="+first+":/usr/bin:/bin")
	p.Run(0, "run")
	testkit.Equal(t, commandLine(t, p, "~/desktop.json", "system"), []string{"sh"})

	startAsTheApp := func() string {
		line := commandLine(t, p, "~/desktop.json", "node")
		cmd := exec.Command(line[0], line[1:]...)
		cmd.Dir = "/"
		cmd.Env = []string{"HOME=" + p.Home, "SHELL=/bin/sh", "PATH=/usr/bin:/bin:/usr/sbin:/sbin"}
		for _, variable := range entry(t, p, "~/desktop.json", "node").Get("env").Members {
			cmd.Env = append(cmd.Env, variable.Key+"="+variable.Value.String())
		}
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	testkit.Equal(t, startAsTheApp(), "node v22\n")
	testkit.Must(t, os.RemoveAll(first))
	p.Env = append(p.Env, "PATH="+install("v24")+":/usr/bin:/bin")
	testkit.Equal(t, startAsTheApp(), "node v24\n")
	p.Run(0, "check")
}

func TestWSL(t *testing.T) {
	p := project(t, `
server "a" { command = "sh" }
target "claude-desktop" {}
target "codex" { scope = "user" }
target "cursor" { secrets = "inline" }
`, nil)
	testkit.Lacks(t, p.Run(0, "run").Stderr, "WSL")
	testkit.Must(t, os.Chmod(p.Path(".cursor/mcp.json"), 0o777))
	p.Run(3, "check")

	p.Env = append(p.Env, "WSL_DISTRO_NAME=Ubuntu")
	testkit.Contains(t, p.Run(0, "check").Stderr, "cannot make a file on a Windows drive private")
	said := p.Run(0, "run").Stderr
	testkit.Contains(t, said, "claude-desktop: this file is in WSL's home folder", "Run mcpipe for Windows")
	testkit.Lacks(t, said, "codex:user: this file")
}
