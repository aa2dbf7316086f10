package holder

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpipe/mcpipe/internal/process"
)

// Command is the hidden first argument of the holder's process. Its folder and its socket follow.
const Command = "__holder"

const (
	// ready is the line that a holder prints once it listens. Any other says why it does not.
	ready     = "ready"
	pollEvery = 10 * time.Millisecond
)

func (p place) dial(ctx context.Context) (net.Conn, error) {
	return dialSocket(ctx, p.socket)
}

// dialOrStart connects to the holder, and starts it if there is none. Of clients that come together, one starts it.
func (p place) dialOrStart(ctx context.Context) (net.Conn, error) {
	turn := flock.New(p.startLock())
	defer turn.Close()
	for {
		if conn, err := p.dial(ctx); err == nil {
			return conn, nil
		}
		if turn.Locked() {
			if err := p.start(ctx); err != nil {
				return nil, fmt.Errorf("cannot start the holder: %w", err)
			}
			return p.dial(ctx)
		}
		mine, err := turn.TryLock()
		if err != nil {
			return nil, err
		}
		if mine {
			continue // Another client may have started it just before.
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return nil, errors.New("another client is starting the holder, and has not finished")
		}
	}
}

// start returns once the new holder listens.
func (p place) start(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	report, reporter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()
	cmd, err := process.StartIndependent(func() *process.Cmd {
		cmd := process.Command(context.WithoutCancel(ctx), self, Command, p.dir, p.socket)
		cmd.Dir = p.dir
		cmd.Stdout = reporter
		// Each server brings its own environment, so no client's variables reach another's server.
		cmd.Env = []string{}
		return cmd
	})
	reporter.Close()
	if err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // This only collects it, if it ends first.
	stop := context.AfterFunc(ctx, func() { report.Close() })
	defer stop()
	line, err := bufio.NewReader(report).ReadString('\n')
	if err != nil {
		return errors.New("it did not say that it listens")
	}
	line = strings.TrimSpace(line)
	if line != ready {
		return errors.New(line)
	}
	return nil
}
