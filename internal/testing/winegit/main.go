// Command winegit gives the tests under Wine a git. Built for Windows and named git.exe, it has
// the machine's own git carry out its command line. Built for Linux, it is the other end of that:
//
//	winegit FOLDER COMMAND...
//
// serves the git.exe in FOLDER for as long as the command runs.
package main

import (
	"encoding/gob"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

// contactFile, beside git.exe, holds the server's address and the token that it asks for.
const contactFile = "git.contact"

type request struct {
	Token, Dir string
	Args, Env  []string
	Stdin      []byte
}

type reply struct {
	Stdout, Stderr []byte
	Code           int
}

func main() {
	run := serve
	if runtime.GOOS == "windows" {
		run = forward
	}
	code, err := run(os.Args[1:])
	if err != nil {
		log.Print("winegit: ", err)
		code = 128 // as git's own failures
	}
	os.Exit(code)
}

func forward(args []string) (code int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	contact, err := os.ReadFile(filepath.Join(filepath.Dir(self), contactFile))
	if err != nil {
		return 0, err
	}
	asked := request{Args: args, Env: os.Environ()}
	var address string
	if _, err := fmt.Sscan(string(contact), &address, &asked.Token); err != nil {
		return 0, err
	}
	if asked.Dir, err = os.Getwd(); err != nil {
		return 0, err
	}
	if asked.Stdin, err = io.ReadAll(os.Stdin); err != nil {
		return 0, err
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := gob.NewEncoder(conn).Encode(asked); err != nil {
		return 0, err
	}
	var answer reply
	if err := gob.NewDecoder(conn).Decode(&answer); err != nil {
		return 0, err
	}
	_, _ = os.Stderr.Write(answer.Stderr)
	_, _ = os.Stdout.Write(answer.Stdout) // The reader may have left.
	return answer.Code, nil
}
