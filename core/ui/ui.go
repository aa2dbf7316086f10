// Package ui serves the page of `mcpipe ui`. The page is in web/, and each of its calls is one of package app.
// It is not part of the Go API that mcpipe offers.
package ui

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

//go:embed web
var web embed.FS

// Options say what the page is about.
type Options struct {
	// Path is the pipeline file, which need not exist yet. Global says that it is the user's own.
	Path   string
	Global bool
	// Flags are those that each command needs to do as the page does.
	Flags []string
	// Clients are the built-in ones.
	Clients []dialect.Dialect
	// Port 0 takes a free one.
	Port int
}

// Page is a page that listens. It keeps nothing of the pipeline: each call reads the disk.
type Page struct {
	env      app.Env
	options  Options
	listener net.Listener
	token    string
	// ticket leads to the token, once.
	ticket     string
	ticketUsed atomic.Bool
}

// Listen opens the page's port on loopback.
func Listen(ctx context.Context, env app.Env, options Options) (*Page, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(options.Port)))
	if err != nil {
		return nil, sdk.Diagnostic{Summary: "cannot serve the page: " + err.Error(), Remedy: "Choose another --port, or leave that out to take a free one."}
	}
	// Servers inherit the variables that no pipeline names too, and a tool may show them.
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env.Secrets.AddNamed(name, value)
	}
	return &Page{env: env, options: options, listener: listener, token: rand.Text(), ticket: rand.Text()}, nil
}

// Address is where the page is. The token is in its path, because a cookie would go to every other port of this machine too.
func (p *Page) Address() string { return fmt.Sprintf("http://%s/%s/", p.listener.Addr(), p.token) }

// OneTimeAddress leads to the page once. It is for a browser's command line, which other users can see.
func (p *Page) OneTimeAddress() string {
	return fmt.Sprintf("http://%s/%s/", p.listener.Addr(), p.ticket)
}

// Serve answers until ctx ends, and then waits for the calls that are under way to end their servers.
func (p *Page) Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", serveFile)
	mux.HandleFunc("GET /{name}", serveFile)
	for name, call := range p.calls() {
		mux.Handle("POST /api/"+name, call)
	}
	guarded := p.guard(mux)
	var answering sync.RWMutex
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answering.RLock()
			defer answering.RUnlock()
			guarded.ServeHTTP(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          p.env.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Error}),
	}
	// Shutdown would wait for the connections that a browser opens in advance.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	answering.Lock()
	defer answering.Unlock()
	return nil
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := path.Join("web", r.PathValue("name"))
	if name == "web" {
		name = "web/index.html"
	}
	content, err := web.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// Package mime asks the system, and a Windows registry may call a script or a style sheet plain text.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(content) // the browser has gone
}
