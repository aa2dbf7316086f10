package host

import (
	"context"
	"errors"
	"path"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/mcpipe/mcpipe/core/host/replies"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// Cache says where plugins' replies are kept, and what must stay out of them. The zero value keeps none.
type Cache struct {
	Dir string
	// Secrets knows those that were met so far. It may be nil.
	Secrets *secret.Masker
	// SecretFiles are the real paths of the files that mcpipe has written secrets to.
	SecretFiles []string
}

// openCache leaves the plugin without one if its program cannot be found. Starting it then says why.
func (p *Plugin) openCache() {
	if p.host.Cache.Dir == "" {
		return
	}
	identity, err := p.program.identity(p.host.Dir)
	if err != nil {
		return
	}
	p.identity = identity
	p.cache = &replies.Cache{Dir: p.host.Cache.Dir, Program: identity.stamp(), Content: sync.OnceValue(identity.content)}
}

// describe learns what the plugin is, and starts it only if there is no other way.
func (p *Plugin) describe(ctx context.Context) error {
	p.openCache()
	var description sdk.Description
	if p.Builtin && p.cache != nil {
		description = p.host.describeBuiltin(p.program)
	}
	if !description.Cacheable {
		exchange := &exchange{plugin: p}
		var err error
		description, err = sdk.Client{Conn: exchange}.Describe(ctx)
		if err != nil {
			return err
		}
		if cause := p.wrongKind(description.Kind); cause != "" {
			return p.fail(cause)
		}
		if !description.Cacheable || !p.identity.names(description.Program) {
			p.cache = nil
		}
		exchange.keep(func() error { return nil })
	}
	p.Description = description
	if p.cache != nil {
		p.cache.Named = description.Env
	}
	return nil
}

// BypassCache has every later call go to the plugin, and keeps no reply. It is for requests that hold secrets.
func (p *Plugin) BypassCache() { p.cache = nil }

// exchange is the connection for one call. It answers from the cache, or else passes the call on to the plugin's process.
type exchange struct {
	plugin *Plugin
	entry  replies.Entry
	reply  proto.Message
	hit    bool
}

func (e *exchange) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	p := e.plugin
	e.reply, _ = reply.(proto.Message)
	if asked, ok := request.(proto.Message); ok && p.cache != nil {
		e.entry = p.cache.Entry(asked)
		e.hit = ctx.Err() == nil && e.entry.Get(e.reply)
	}
	if e.hit {
		p.logger.Debug("reply taken from the cache", "method", path.Base(method))
		for _, name := range p.cache.Named {
			depend.OnVariable(name)
		}
		depend.OnReply(replies.Dependencies(e.reply))
		return nil
	}
	return p.invoke(ctx, method, request, reply, options...)
}

func (*exchange) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.New("the protocol has no streams")
}

// keep puts the process's reply in the cache, unless check objects, and reports whether the cache has the reply now.
func (e *exchange) keep(check func() error) bool {
	p := e.plugin
	if p.cache == nil || e.hit {
		return e.hit
	}
	err := check()
	if err == nil && p.identity.stamp() != p.cache.Program {
		err = errors.New("the plugin's program has just changed")
	}
	if err == nil {
		err = e.entry.Put(e.reply)
	}
	if err != nil {
		p.logger.Debug("reply not cached", "cause", err)
	}
	return err == nil
}
