package main

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

func serve(args []string) (code int, err error) {
	if len(args) < 2 {
		return 0, errors.New("it needs a folder and a command")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	token := rand.Text()
	if err := os.WriteFile(filepath.Join(args[0], contactFile), fmt.Appendln(nil, listener.Addr(), token), 0o600); err != nil {
		return 0, err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go answer(conn, token)
		}
	}()
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

func answer(conn net.Conn, token string) {
	defer conn.Close()
	var asked request
	if gob.NewDecoder(conn).Decode(&asked) == nil && asked.Token == token {
		_ = gob.NewEncoder(conn).Encode(runGit(asked)) // git.exe may have been killed.
	}
}

func runGit(asked request) reply {
	cmd := exec.Command("git", "-c", "core.fileMode=false") // as on Windows
	for _, arg := range asked.Args {
		cmd.Args = append(cmd.Args, toUnix(arg))
	}
	cmd.Dir = toUnix(asked.Dir)
	for _, pair := range asked.Env {
		if !strings.HasPrefix(strings.ToUpper(pair), "PATH=") {
			cmd.Env = append(cmd.Env, toUnix(pair))
		}
	}
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"))
	var stdout, stderr bytes.Buffer
	cmd.Stdin = bytes.NewReader(asked.Stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return reply{Stderr: []byte(err.Error()), Code: 128}
	}
	return reply{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Code: cmd.ProcessState.ExitCode()}
}

var drivePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([^=]*=)?(?:(file://)/)?([A-Za-z]:)([\\/].*)$`)
})

// toUnix respells a path with a drive that stands alone, after "=" or in a file URL.
func toUnix(text string) string {
	if name, found := strings.CutSuffix(text, "=NUL"); found {
		return name + "=" + os.DevNull
	}
	parts := drivePath().FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	drive := filepath.Join(os.Getenv("WINEPREFIX"), "dosdevices", strings.ToLower(parts[3]))
	if folder, err := filepath.EvalSymlinks(drive); err == nil {
		drive = folder
	}
	return parts[1] + parts[2] + filepath.Join(drive, strings.ReplaceAll(parts[4], `\`, "/"))
}
