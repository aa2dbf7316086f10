package pipeline

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// NewHost returns the plugin host of a pipeline, or with nil the one for use outside any.
func NewHost(env Env, parsed *config.Pipeline) *host.Host {
	h := &host.Host{Logger: env.Logger, Builtins: env.Plugins, PluginDir: env.Dirs.Plugins, Declared: map[string]host.Declared{}}
	if parsed != nil {
		h.Dir = filepath.Dir(parsed.Path)
		for name, plugin := range parsed.Plugins {
			h.Declared[name] = host.Declared(plugin)
		}
	}
	return h
}

// newCachingHost is [NewHost] with the cache of replies.
func newCachingHost(env Env, parsed *config.Pipeline, owned plan.Owned) *host.Host {
	h := NewHost(env, parsed)
	h.Cache = host.Cache{Dir: env.ReplyDir(), Secrets: env.Secrets, SecretFiles: owned.InlineFiles()}
	return h
}

// newHosts returns the plugin host of each layer, by its ID. A layer without plugin blocks knows the pipeline's.
func newHosts(options Options, l layers, owned plan.Owned) map[string]*host.Host {
	shared := newCachingHost(options.Env, l.team.Config, owned)
	hosts := map[string]*host.Host{}
	for _, layer := range l.configs() {
		hosts[layer.Layer.ID] = shared
		if layer != l.team.Config && len(layer.Plugins) > 0 {
			hosts[layer.Layer.ID] = newCachingHost(options.Env, layer, owned)
		}
		hosts[layer.Layer.ID].BuiltinsOnly = options.BuiltinsOnly
	}
	return hosts
}

// started is a block's running plugin, or the diagnostics that say why it has none.
type started struct {
	plugin      *host.Plugin
	settings    sdk.Settings
	diagnostics sdk.Diagnostics
	// configInvalid says that the block is wrong, not the plugin.
	configInvalid bool
}

// start starts a block's plugin and checks the block against its description.
func (p *project) start(ctx context.Context, kind sdk.Kind, block config.Block) started {
	plugin, err := p.hosts[block.Layer.ID].Start(ctx, kind, block.Type)
	if unknown, ok := errors.AsType[*host.UnknownError](err); ok {
		failure := block.Diagnostic(sdk.Error, fmt.Sprintf("there is no %s %q", kind, block.Type), suggest.Remedy(block.Type, unknown.Known))
		return started{diagnostics: sdk.Diagnostics{failure}, configInvalid: true}
	}
	if err != nil {
		return started{diagnostics: sdk.Diagnostics{atBlock(block, sdk.Failure(err))}}
	}
	settings, diagnostics := block.Settings(plugin.Description, p.options.Dirs.Home)
	if diagnostics.HasErrors() {
		plugin.Close()
		return started{diagnostics: diagnostics, configInvalid: true}
	}
	return started{plugin: plugin, settings: settings}
}

// atBlock gives a diagnostic that has no position the block's.
func atBlock(block config.Block, d sdk.Diagnostic) sdk.Diagnostic {
	if d.File != "" {
		return d
	}
	placed := block.Diagnostic(d.Severity, d.Summary, d.Remedy)
	placed.Server = d.Server
	return placed
}

// emitters holds the plugin of each target block, in file order. That of a block which does no work is not started.
type emitters []started

// startEmitters starts the wanted ones in the background, so that they are ready when the sources have loaded.
func (p *project) startEmitters(ctx context.Context, into emitters, wanted func(config.Target) bool) (wait func()) {
	var starting sync.WaitGroup
	for i, target := range p.config.Targets {
		if wanted(target) {
			starting.Go(func() { into[i] = p.startEmitter(ctx, target) })
		}
	}
	return starting.Wait
}

func (p *project) startEmitter(ctx context.Context, target config.Target) started {
	emitter := p.start(ctx, sdk.KindEmitter, target.Block)
	if emitter.plugin == nil {
		return emitter
	}
	inline := target.Secrets == config.SecretsInline
	if inline {
		emitter.plugin.BypassCache()
	}
	if inline || p.firstWrite {
		emitter.plugin.StartProcess(ctx)
	}
	return emitter
}

// refreshCache brings the plugins' cached replies up to date with the files that a run has written.
func (p *project) refreshCache(ctx context.Context) {
	refreshed := map[*host.Host]bool{}
	for _, h := range p.hosts {
		if !refreshed[h] {
			refreshed[h] = true
			h.Refresh(ctx)
		}
	}
}

// configErrors returns the mistakes in the target blocks.
func (all emitters) configErrors() (diagnostics sdk.Diagnostics) {
	for _, emitter := range all {
		if emitter.configInvalid {
			diagnostics = append(diagnostics, emitter.diagnostics...)
		}
	}
	return diagnostics
}

func (all emitters) inputs(blocks []config.Target, wanted func(config.Target) bool) (inputs []emit.Input) {
	for i, emitter := range all {
		if !wanted(blocks[i]) {
			continue
		}
		input := emit.Input{Block: blocks[i], Settings: emitter.settings, Diagnostics: emitter.diagnostics}
		if emitter.plugin != nil {
			input.Emitter = emitter.plugin
			input.Description = emitter.plugin.Description
			input.Builtin = emitter.plugin.Builtin
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// DescribeTarget asks a target's emitter what its client can do.
func DescribeTarget(ctx context.Context, options Options, name string) (sdk.Description, error) {
	p, err := open(ctx, options)
	if err != nil {
		return sdk.Description{}, err
	}
	targets, err := findTargets(p.config, name)
	if err != nil {
		return sdk.Description{}, err
	}
	emitter := p.start(ctx, sdk.KindEmitter, targets[0].Block)
	if emitter.plugin == nil {
		return sdk.Description{}, &Stopped{Diagnostics: emitter.diagnostics}
	}
	defer emitter.plugin.Close()
	return emitter.plugin.Description, nil
}
