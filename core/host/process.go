package host

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin/runner"

	"github.com/mcpipe/mcpipe/core/secret"
)

// strayWait bounds the wait for output that a child of an ended plugin holds open.
const strayWait = 500 * time.Millisecond

// process runs a plugin for go-plugin, whose own runner would hand it our
// standard input and leave its children behind.
type process struct {
	cmd            *exec.Cmd
	families       *families
	stdout, stderr *output
	privateDir     string
	exited         chan struct{}

	mu     sync.Mutex
	family *family // nil before the start and after the end
	killed bool
}

func newProcess(cmd *exec.Cmd, all *families, logger hclog.Logger, masker *secret.Masker) *process {
	return &process{cmd: cmd, families: all, stdout: newOutput(logger, masker), stderr: newOutput(logger, masker), exited: make(chan struct{})}
}

// prepare takes only the handshake's variables from go-plugin.
func (p *process) prepare(_ hclog.Logger, proposed *exec.Cmd, privateDir string) (runner.Runner, error) {
	p.privateDir = privateDir
	p.cmd.Env = slices.Concat(p.cmd.Env, baseEnv(privateDir), proposed.Env)
	p.cmd.Stdout, p.cmd.Stderr = p.stdout, p.stderr
	p.cmd.WaitDelay = strayWait
	return p, nil
}

func (p *process) Start(context.Context) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killed {
		return context.Canceled
	}
	if p.family, err = p.families.start(p.cmd, p.privateDir); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // ending reports the status.
		p.kill()
		p.stdout.close()
		p.stderr.close()
		close(p.exited)
	}()
	return nil
}

// kill signals at most once, so never to a process id that was given out again.
func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.killed = true
	if p.family != nil {
		p.family.kill()
		p.family = nil
	}
}

// end kills the process and waits until it is gone.
func (p *process) end() {
	p.kill()
	if p.cmd.Process != nil {
		<-p.exited
	}
}

// ending tells how the process ended, if it does within the given time.
func (p *process) ending(wait time.Duration) (how string, ended bool) {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.String(), true
	case <-time.After(wait):
		return "", false
	}
}

func (p *process) Kill(context.Context) error { p.kill(); return nil }
func (p *process) Wait(context.Context) error { <-p.exited; return nil }
func (p *process) Name() string               { return p.cmd.Path }

func (*process) Diagnose(context.Context) string { return "" }

func (p *process) ID() string {
	if p.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

// Stdout shows go-plugin the handshake alone, so that no later output can block it.
func (p *process) Stdout() io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		if line, printed := p.stdout.firstLine(); printed {
			_, _ = fmt.Fprintln(writer, line)
		}
		writer.Close()
	}()
	return reader
}

func (*process) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

// PluginToHost keeps requests, which may hold secrets, on this machine.
func (*process) PluginToHost(network, address string) (string, string, error) {
	if network == "tcp" {
		if parsed, err := netip.ParseAddrPort(address); err != nil || !parsed.Addr().IsLoopback() {
			return "", "", fmt.Errorf("%s is not a loopback address such as 127.0.0.1:PORT", address)
		}
	}
	return network, address, nil
}

func (*process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
