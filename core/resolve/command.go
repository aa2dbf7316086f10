package resolve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/sdk"
)

const (
	// A password manager may wait for a fingerprint.
	secretCommandTimeout = time.Minute
	headersHelperTimeout = 10 * time.Second
	longestOutput        = 1 << 20
)

// boundedBuffer keeps the first longestOutput bytes.
type boundedBuffer struct{ kept []byte }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	b.kept = append(b.kept, data[:min(len(data), longestOutput-len(b.kept))]...)
	return len(data), nil
}

// capture runs a command with no stdin, which may be a client's MCP stream, and returns its stdout.
func capture(ctx context.Context, timeout time.Duration, dir string, env []string, command func(context.Context) *process.Cmd) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr boundedBuffer
	cmd := command(ctx)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	complaint := bytes.TrimSpace(stderr.kept)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.kept, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("it did not finish in time: %w", ctx.Err())
	case len(complaint) > 0:
		return nil, fmt.Errorf("%w: %.200s", err, complaint[bytes.LastIndexByte(complaint, '\n')+1:])
	}
	return nil, err
}

func (r Resolver) runHeadersHelper(ctx context.Context, server sdk.Server, endpoint *Endpoint) error {
	scope, err := r.newScope(ctx, server)
	if err != nil {
		return err
	}
	helper := server.HeadersHelper
	env := map[string]sdk.Value{
		sdk.HelperNameVariable: sdk.Text(server.Name),
		sdk.HelperURLVariable:  sdk.Text(endpoint.URL),
	}
	for name, value := range helper.Env {
		env[name] = sdk.Text(scope.text(ctx, name, value))
	}
	spell := shellLine
	if runtime.GOOS == "windows" {
		spell = cmdLine
	}
	line := spell(helper.Command, func(reference sdk.Part) string {
		name := "MCPIPE_REFERENCE_" + strconv.Itoa(len(env))
		env[name] = sdk.Text(scope.text(ctx, "", sdk.Value{reference}))
		return name
	})
	dir := r.absolute(scope.text(ctx, "", helper.Cwd))
	if err := scope.failure(); err != nil {
		return err
	}
	shell := func(ctx context.Context) *process.Cmd { return process.Shell(ctx, line) }
	output, err := capture(ctx, headersHelperTimeout, dir, r.environ(env), shell)
	if err != nil {
		return fmt.Errorf("the headers helper failed: %w", err)
	}
	var headers map[string]string
	if json.Unmarshal(output, &headers) != nil {
		return errors.New("the headers helper did not print a JSON object of strings")
	}
	for name, value := range headers {
		r.Secrets.Add(value)
		r.Secrets.Add(strings.TrimPrefix(value, "Bearer "))
		endpoint.Headers.Set(name, value)
	}
	return nil
}

// shellLine spells a helper's command with each reference as a shell variable,
// named by export, so that no resolved text is ever parsed by the shell.
func shellLine(command sdk.Value, export func(sdk.Part) string) string {
	var line strings.Builder
	for _, part := range command {
		if part.Kind == sdk.PartText {
			line.WriteString(part.Text)
			continue
		}
		name := export(part)
		switch openQuote(line.String()) {
		case '"':
			line.WriteString("${" + name + "}")
		case '\'':
			line.WriteString(`'"${` + name + `}"'`)
		default:
			line.WriteString(`"${` + name + `}"`)
		}
	}
	return line.String()
}

// openQuote returns the quote that is open at the end of a shell line, or 0.
func openQuote(line string) byte {
	var open byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open
}

// ReadsFile reports whether a secret command is `cat FILE`, which works without a cat, as on Windows.
func ReadsFile(command []string) bool { return len(command) == 2 && command[0] == "cat" }

// secretOutput runs a secret command.
func secretOutput(ctx context.Context, dir string, env, command []string) ([]byte, error) {
	output, err := capture(ctx, secretCommandTimeout, dir, env, func(ctx context.Context) *process.Cmd {
		return process.Command(ctx, command[0], command[1:]...)
	})
	if !ReadsFile(command) || !errors.Is(err, exec.ErrNotFound) {
		return output, err
	}
	file, err := os.Open(Resolver{Root: dir}.absolute(command[1])) //nolint:forbidigo // After a secret command no result is kept.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, longestOutput))
}
