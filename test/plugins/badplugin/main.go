// Command badplugin is a loader or an emitter that misbehaves as the file "fault" in its working folder says.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
)

func main() {
	if os.Args[len(os.Args)-1] == "child" {
		time.Sleep(time.Hour)
	}
	content, _ := os.ReadFile("fault") // No file, no fault.
	fault := string(content)
	if fault != "" {
		leaveChild()
		fmt.Fprintln(os.Stderr, "last words of the plugin")
	}
	if line, ok := strings.CutPrefix(fault, "print "); ok {
		fmt.Println(line)
		time.Sleep(time.Hour)
	}
	kind := sdk.KindLoader
	if os.Args[len(os.Args)-1] == "emitter" {
		kind = sdk.KindEmitter
	}
	sdk.Serve(plugin{kind: kind, fault: fault})
}

// leaveChild starts a process, and notes both ids for the test.
func leaveChild() {
	child := exec.Command(os.Args[0], "child")
	if err := child.Start(); err != nil {
		panic(err)
	}
	if err := os.WriteFile("pids", fmt.Append(nil, os.Getpid(), child.Process.Pid), 0o644); err != nil {
		panic(err)
	}
}

type plugin struct {
	kind  sdk.Kind
	fault string
}

var _ interface {
	sdk.Loader
	sdk.Emitter
} = plugin{}

func (p plugin) Describe() sdk.Description {
	return sdk.Description{
		Kind: p.kind, Name: "acme", Version: "1.2.3", Summary: "Misbehaves on demand", Env: []string{"ACME_REGION"},
		Options: []sdk.Option{{Name: "retries", Type: sdk.OptionNumber, Description: "How often to try"}},
	}
}

func (p plugin) misbehave() (text string) {
	switch p.fault {
	case "crash":
		panic("out of cheese")
	case "hang":
		time.Sleep(time.Hour)
	case "huge":
		return strings.Repeat("x", 129<<20)
	case "random":
		return time.Now().String()
	}
	return "region=" + os.Getenv("ACME_REGION")
}

func (p plugin) Load(context.Context, sdk.LoadRequest) (sdk.LoadResult, error) {
	return sdk.LoadResult{Servers: []sdk.Server{{Name: "from-acme", Command: sdk.Text("go"), Args: []sdk.Value{sdk.Text(p.misbehave())}}}}, nil
}

func (p plugin) Emit(context.Context, sdk.EmitRequest) (sdk.EmitResult, error) {
	file := sdk.GeneratedFile{Path: "acme.txt", Content: []byte(p.misbehave())}
	if path, ok := strings.CutPrefix(p.fault, "write "); ok {
		file.Path = path
	}
	return sdk.EmitResult{Files: []sdk.GeneratedFile{file}}, nil
}
