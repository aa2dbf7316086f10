package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/mcpregistry"
	"github.com/mcpipe/mcpipe/sdk"
)

// Request is what `mcpipe add` was given.
type Request struct {
	// Ref is a registry name, a URL, a package with its prefix, or PLUGIN@MARKETPLACE. With none, Words is a command.
	Ref string
	// Words are those after "--".
	Words []string
	// Name defaults to one derived from Ref or Words.
	Name string

	// Env holds NAME=VALUE or NAME, and Headers holds NAME:VALUE.
	Env, Headers []string
	TokenEnv     string
	Transport    string

	Registry         mcpregistry.Client
	RegistryTokenEnv string
	Choices          mcpregistry.Choices
	// Ask puts a question to the user. It is nil where there is no terminal.
	Ask func(question string) (string, error)

	Checker Checker
	// Admit, if set, may refuse a package before its registry is asked about it.
	Admit func(sdk.Server) error
}

// Addition is a block to append.
type Addition struct {
	Name  string
	Block string
	// IsPlugin says that the block gives any number of servers, under their own names.
	IsPlugin bool
	// Secrets holds the values that were kept out of the block, by the variable that stands for each.
	Secrets     map[string]string
	Diagnostics sdk.Diagnostics
}

// Prepare checks a request and writes its block. It changes no file, and starts no server.
func Prepare(ctx context.Context, request Request) (Addition, error) {
	if err := checkName(request.Name); err != nil {
		return Addition{}, err
	}
	prefix, spec, _ := strings.Cut(request.Ref, ":")
	switch {
	case request.Ref == "":
		return request.command()
	case IsPlugin(request.Ref):
		return request.fromMarketplace()
	case prefix == "http" || prefix == "https":
		return request.remote()
	case ecosystemOf(prefix) != nil:
		return request.packaged(ctx, ecosystemOf(prefix), spec)
	case strings.Contains(request.Ref, ":") || !strings.Contains(request.Ref, "/") || strings.HasPrefix(request.Ref, "@"):
		return Addition{}, failure(fmt.Sprintf("cannot tell what %q is", request.Ref),
			"Give a registry name (see `mcpipe search`), a URL, npm:, pip:, nuget: or docker: with a package, PLUGIN@MARKETPLACE, a file with a snippet, or a command after --.")
	}
	return request.fromRegistry(ctx)
}

func checkName(name string) error {
	if strings.HasPrefix(name, "-") || strings.ContainsFunc(name, unicode.IsControl) {
		return failure(fmt.Sprintf("%q cannot be a server's name", name), "Begin it with a letter or a digit.")
	}
	return nil
}

func (r Request) command() (Addition, error) {
	if len(r.Words) == 0 || r.Words[0] == "" || r.Words[0][0] == '-' {
		return Addition{}, failure("the words after -- do not begin with a program", "Put mcpipe's own flags before the --.")
	}
	server := sdk.Server{Command: sdk.Text(r.Words[0]), Args: mcpregistry.Words(r.Words[1:]...), Cwd: r.workingFolder()}
	addition, err := r.serverBlock(server, commandName(r.Words), "")
	if missing := missingRuntime(r.Words[0]); missing != nil {
		addition.warn(missing)
	}
	return addition, err
}

// workingFolder keeps the meaning of relative paths that were typed in a subfolder of the project.
func (r Request) workingFolder() sdk.Value {
	here, err := config.WorkingFolder()
	if err != nil {
		return nil
	}
	relative, err := filepath.Rel(r.Checker.Dir, here)
	isRelativePath := func(word string) bool {
		_, err := os.Stat(word)
		return err == nil && !filepath.IsAbs(word)
	}
	if err != nil || relative == "." || !slices.ContainsFunc(r.Words, isRelativePath) {
		return nil
	}
	return sdk.Text(filepath.ToSlash(relative))
}

func (r Request) remote() (Addition, error) {
	address, err := url.Parse(r.Ref)
	if err != nil || address.Hostname() == "" {
		return Addition{}, failure("the URL does not parse", "Write it as https://host/path.")
	}
	server := sdk.Server{URL: sdk.Text(r.Ref), Transport: sdk.Transport(r.Transport)}
	if r.Transport == "" && strings.HasSuffix(strings.TrimRight(address.Path, "/"), "/sse") {
		server.Transport = sdk.SSE
	}
	return r.serverBlock(server, hostName(r.Ref), "")
}

func (r Request) packaged(ctx context.Context, system *ecosystem, spec string) (Addition, error) {
	if err := r.refuseFlags("a package", "--header", "--token-env", "--transport", "--set", "--set-env", "--prefer"); err != nil {
		return Addition{}, err
	}
	wanted, err := system.parse(spec)
	if err != nil {
		return Addition{}, err
	}
	if err := r.admit(wanted); err != nil {
		return Addition{}, err
	}
	pinned, err := r.Checker.pin(ctx, wanted)
	if err != nil {
		return Addition{}, err
	}
	env, err := r.environment()
	if err != nil {
		return Addition{}, err
	}
	server, err := mcpregistry.PackageServer(system.kind, pinned.name, pinned.version, slices.Sorted(maps.Keys(env)), r.Words)
	if err != nil {
		return Addition{}, err
	}
	if system.kind != "oci" { // a container's arguments name its own files
		server.Cwd = r.workingFolder()
	}
	comment := ""
	if wanted.version == "" {
		comment = followMark + wanted.String()
	}
	addition, err := r.serverBlock(server, shortName(wanted.name), comment)
	if missing := missingRuntime(system.runtime); missing != nil {
		addition.warn(missing)
	}
	return addition, err
}

func (r Request) admit(wanted pkg) error {
	if r.Admit == nil {
		return nil
	}
	server, err := mcpregistry.PackageServer(wanted.system.kind, wanted.name, wanted.version, nil, nil)
	if err != nil {
		return err
	}
	server.Name = cmp.Or(r.Name, shortName(wanted.name))
	return r.Admit(server)
}

// refuseFlags fails if any of the named flags was given, since it would otherwise be ignored silently.
func (r Request) refuseFlags(what string, flags ...string) error {
	given := map[string]bool{
		"--env": len(r.Env) > 0, "--header": len(r.Headers) > 0, "--token-env": r.TokenEnv != "", "--transport": r.Transport != "",
		"--set": len(r.Choices.Values) > 0, "--set-env": len(r.Choices.Variables) > 0, "--prefer": r.Choices.Prefer != "", "--": len(r.Words) > 0,
	}
	for _, flag := range flags {
		if given[flag] {
			return failure(flag+" has no use with "+what, "See `mcpipe add --help` for the flags of each kind.")
		}
	}
	return nil
}

// missingRuntime says how to get a program that is not on PATH. It gives nil if the program is there.
func missingRuntime(program string) error {
	if _, err := exec.LookPath(program); err == nil {
		return nil
	}
	for _, system := range ecosystems() {
		if program == system.runtime || program == system.manager {
			return failure(program+" is not installed, or not on PATH", system.howToGet)
		}
	}
	return failure(fmt.Sprintf("the program %q was not found", program), "Install it, or give its path.")
}

func failure(summary, remedy string) error {
	return sdk.Diagnostic{Severity: sdk.Error, Summary: summary, Remedy: remedy}
}
