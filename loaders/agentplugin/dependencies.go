package agentplugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/fetch"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

const (
	packageFile = "package.json"
	modulesDir  = "node_modules"
	// installTimeout is Claude Code's limit too.
	installTimeout = time.Minute
)

// installer is the command that installs exactly what a lock file lists, and runs no script.
type installer struct {
	lockFile string
	command  []string
}

// installers leaves out Yarn and pnpm, which run a project's hooks whatever they are told.
func installers() []installer {
	npm := []string{"npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix=."}
	bun := []string{"bun", "install", "--frozen-lockfile", "--ignore-scripts"}
	return []installer{{"npm-shrinkwrap.json", npm}, {"package-lock.json", npm}, {"bun.lock", bun}, {"bun.lockb", bun}}
}

// installDependencies gives a fetched plugin its Node packages, if a server runs from its folder.
// A failure is a warning, since the server may not need them.
func (l *load) installDependencies(ctx context.Context, p *plugin, servers []sdk.Server) error {
	at := slices.IndexFunc(installers(), func(i installer) bool { return p.has(i.lockFile) })
	if !p.fetched || at < 0 || !p.has(packageFile) || p.has(modulesDir) || !slices.ContainsFunc(servers, p.runsFromRoot) {
		return nil
	}
	chosen := installers()[at]
	err := chosen.check(p.root)
	if err == nil {
		if err := l.cache.Online(fmt.Sprintf("%s of the plugin %q", modulesDir, p.name)); err != nil {
			return err
		}
		err = chosen.install(ctx, p.root, l.cacheDir)
	}
	if err != nil {
		l.report(sdk.Warning, sdk.Diagnostic{
			Summary: fmt.Sprintf("the packages of the plugin %q are not installed, so its servers may not start: %v", p.name, err),
			Remedy:  "mcpipe tries again at the next run. Or install them in a clone of the plugin, and name that with path.",
		})
	}
	return ctx.Err()
}

func (p *plugin) runsFromRoot(server sdk.Server) bool {
	return slices.ContainsFunc(server.References(), func(part sdk.Part) bool {
		return part.Kind == sdk.PartLocalPath && strings.HasPrefix(part.Text, p.root)
	})
}

// check refuses packages from git or from a folder. npm builds those, and some versions do so despite --ignore-scripts.
func (i installer) check(root string) error {
	if i.command[0] != "npm" {
		return nil
	}
	manifest, manifestErr := document.Read(filepath.Join(root, packageFile), sdk.JSON)
	lock, lockErr := document.Read(filepath.Join(root, i.lockFile), sdk.JSON)
	if err := cmp.Or(manifestErr, lockErr); err != nil {
		return err
	}
	if lock.Get("packages") == nil {
		return fmt.Errorf("its %s is older than npm 7", i.lockFile)
	}
	tarball := regexp.MustCompile(`^https?://[^#]+\.tgz$`)
	for _, entry := range append(slices.Clone(lock.Get("packages").Members), document.Member{Value: manifest}) {
		resolved := entry.Value.Get("resolved").String()
		built := resolved != "" && !tarball.MatchString(resolved)
		for _, key := range []string{"version", "dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides"} {
			built = built || namesAPlace(entry.Value.Get(key))
		}
		if built {
			return fmt.Errorf("%s takes a package from elsewhere than a registry, and installing that could run its code", cmp.Or(entry.Key, packageFile))
		}
	}
	return nil
}

// namesAPlace reports whether a version, or any in an object of them, is a URL, a repository or a folder.
func namesAPlace(versions *document.Node) bool {
	version := versions.String()
	if alias, ok := strings.CutPrefix(version, "npm:"); ok {
		return strings.Contains(alias, ":")
	}
	return strings.ContainsAny(version, `:/\`) || strings.HasPrefix(version, ".") ||
		slices.ContainsFunc(membersOf(versions), func(member document.Member) bool { return namesAPlace(member.Value) })
}

// install works on a copy of the two files alone, because the plugin's own .npmrc or bunfig.toml could name a program to run.
func (i installer) install(ctx context.Context, root, cacheDir string) error {
	track.Uncacheable()
	stage, err := os.MkdirTemp(cacheDir, ".install")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	for _, name := range []string{packageFile, i.lockFile} {
		content, err := track.ReadFile(filepath.Join(root, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(stage, name), content, 0o644); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	cmd := process.Command(ctx, i.command[0], i.command[1:]...)
	cmd.Dir = stage
	cmd.Env = append(os.Environ(), "npm_config_ignore_scripts=true", "npm_config_allow_git=none", "npm_config_loglevel=error")
	if _, err := cmd.Output(); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%s took too long", i.command[0])
	} else if err != nil {
		return fmt.Errorf("%s: %s", i.command[0], fetch.WithoutUser(fetch.WithStderr(err).Error()))
	}
	installed := filepath.Join(stage, modulesDir)
	if err := os.MkdirAll(installed, 0o755); err != nil { // there is none if the lock file lists nothing
		return err
	}
	final := filepath.Join(root, modulesDir)
	if err := safefile.Rename(installed, final); err != nil && !isDir(final) { // another mcpipe may have been faster
		return err
	}
	return nil
}
