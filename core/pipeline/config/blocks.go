package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// OwnSource is the source of the servers that the pipeline itself defines.
const OwnSource = "pipeline"

func (d *decoder) pipeline(body hcl.Body, path string) *Pipeline {
	p := &Pipeline{Path: path, Root: d.layer.Root, Layer: d.layer, Plugins: map[string]Plugin{}}
	syntax := body.(*hclsyntax.Body)
	for _, name := range slices.Sorted(maps.Keys(syntax.Attributes)) {
		d.fail(syntax.Attributes[name].SrcRange, "Unsupported argument", fmt.Sprintf("An argument named %q belongs inside a block.", name))
	}
	sourceIDs := map[string]int{OwnSource: 1}
	targetIDs := map[string]int{}
	firstLines := map[string]int{}
	for _, block := range syntax.Blocks {
		if !d.wellFormed(block, firstLines) || !d.allowedInLayer(block) {
			continue
		}
		line := block.TypeRange.Start.Line
		switch block.Type {
		case "include":
			p.Includes = append(p.Includes, d.include(block))
		case "profile":
			p.Profiles = append(p.Profiles, d.profile(block))
		case "source":
			p.Sources = append(p.Sources, d.source(d.block(block, sourceIDs)))
		case "target":
			p.Targets = append(p.Targets, d.target(d.block(block, targetIDs)))
		case "server":
			server := Server{Server: sdk.Server{Name: block.Labels[0], Origin: sdk.Origin{File: path, Line: line}}}
			Override{changes: d.serverChanges(block)}.Apply(&server)
			p.Servers = append(p.Servers, server)
		case "override":
			p.Overrides = append(p.Overrides, d.override(block))
		case "probe":
			set := d.content(block.Body, []string{"timeout", "on_failure"}).Attributes
			p.Probe = &Probe{
				Timeout:   d.duration(set["timeout"]),
				OnFailure: d.choice(set["on_failure"], OnFailureWarn, OnFailureSkip, OnFailureFail),
			}
		case "builtins":
			set := d.content(block.Body, []string{"enabled", "disabled"}).Attributes
			p.Builtins = &Builtins{Enabled: d.texts(set["enabled"]), Disabled: d.texts(set["disabled"]), Line: line}
		case "bridge":
			p.Bridge = d.bridge(block)
		case "team":
			p.Systems = d.team(block)
		case "skills":
			p.Skills = d.skills(block)
		case "audit":
			p.Ignore = d.audit(block)
		case "policy":
			p.Policy = d.policy(block)
		case "plugin":
			p.Plugins[block.Labels[0]] = d.plugin(block)
		}
	}
	slices.SortStableFunc(d.diagnostics, func(a, b sdk.Diagnostic) int { return a.Line - b.Line })
	return p
}

// wellFormed checks a block's type and labels, and that a block which must be unique is.
func (d *decoder) wellFormed(block *hclsyntax.Block, firstLines map[string]int) bool {
	var minLabels, maxLabels int
	var unique bool
	example := `"NAME" `
	switch block.Type {
	case "source", "target":
		minLabels, maxLabels = 1, 2
		unique = len(block.Labels) == 2
		example = `"TYPE" `
	case "server", "override":
		minLabels, maxLabels = 1, 1
	case "plugin", "include", "profile":
		minLabels, maxLabels = 1, 1
		unique = true
	case "audit", "probe", "builtins", "bridge", "team", "policy", "skills":
		unique = true
		example = ""
	default:
		known := []string{"source", "server", "override", "probe", "target", "builtins", "bridge", "team", "policy", "skills", "plugin", "include", "profile", "audit"}
		d.fail(block.TypeRange, fmt.Sprintf("Unsupported block type %q", block.Type), suggest.Remedy(block.Type, known))
		return false
	}
	if len(block.Labels) < minLabels || len(block.Labels) > maxLabels || slices.Contains(block.Labels, "") {
		d.fail(block.TypeRange, "Wrong labels for "+block.Type, "Write "+block.Type+" "+example+"{ ... }.")
		return false
	}
	if !unique {
		return true
	}
	header := fmt.Sprint(block.Type, block.Labels)
	if line, seen := firstLines[header]; seen {
		d.fail(block.TypeRange, "Duplicate "+block.Type+" block", fmt.Sprintf("The same block stands on line %d. Keep one of them.", line))
		return false
	}
	firstLines[header] = block.TypeRange.Start.Line
	return true
}

func (d *decoder) block(syntax *hclsyntax.Block, ids map[string]int) Block {
	options, problems := syntax.Body.JustAttributes()
	d.add(problems)
	b := Block{Type: syntax.Labels[0], Layer: d.layer, root: d.layer.Root, position: syntax.DefRange(), options: options}
	if len(syntax.Labels) > 1 {
		b.Label = syntax.Labels[1]
	}
	b.Scope = d.text(b.take("scope"))
	// An included target writes for the project that includes it.
	if syntax.Type == "target" {
		b.Path = d.pathFrom(d.layer.Root, b.take("path"))
	} else {
		b.Path = d.path(b.take("path"))
	}
	b.Include = d.texts(b.take("include"))
	b.Exclude = d.texts(b.take("exclude"))
	b.ID = b.Name()
	if b.Label == "" && b.Scope != "" && b.Scope != sdk.ScopeProject {
		b.ID += ":" + b.Scope
	}
	ids[b.ID]++
	if ids[b.ID] > 1 {
		b.ID += "#" + strconv.Itoa(ids[b.ID])
	}
	return b
}

// take removes an attribute that is the core's, so that only the plugin's options are left.
func (b Block) take(name string) *hcl.Attribute {
	attribute := b.options[name]
	delete(b.options, name)
	return attribute
}

func (d *decoder) source(b Block) Source {
	b.ID = d.layer.Qualify(b.ID)
	if b.Path == "" {
		b.root = d.dir // an included source looks beside its own file
	}
	return Source{Block: b, Prefix: d.text(b.take("prefix"))}
}

func (d *decoder) target(b Block) Target {
	d.checkFetchedTarget(b, b.Scope)
	target := Target{
		Block:       b,
		Unsupported: d.choice(b.take("unsupported"), UnsupportedBridge, UnsupportedWarn, UnsupportedError),
		Paths:       d.choice(b.take("paths"), PathsPortable, PathsAbsolute),
		Secrets:     d.choice(b.take("secrets"), SecretsReference, SecretsInline),
		Gateway:     d.flag(b.take("gateway"), false),
		Profile:     d.text(b.take("profile")),
	}
	d.checkManagedTarget(target)
	return target
}

func (d *decoder) plugin(block *hclsyntax.Block) Plugin {
	set := d.content(block.Body, []string{"command", "sha256", "env"}).Attributes
	before := len(d.diagnostics)
	plugin := Plugin{Command: d.texts(set["command"]), SHA256: d.text(set["sha256"]), Env: d.texts(set["env"])}
	if len(plugin.Command) == 0 && len(d.diagnostics) == before {
		d.fail(block.DefRange(), "Missing required argument",
			fmt.Sprintf("A plugin needs a command, such as command = [%q].", "./"+filepath.Base(block.Labels[0])))
	}
	return plugin
}
