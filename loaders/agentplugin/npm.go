package agentplugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mcpipe/mcpipe/internal/fetch"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// fromNPM returns the folder of an unpacked package. Its pin is the version and the tarball's digest.
func (l *load) fromNPM(ctx context.Context, name, wanted, registry string) (string, error) {
	key := "npm:" + name + "@" + cmp.Or(wanted, "latest")
	if registry != "" {
		key += " from " + fetch.Public(registry)
	}
	version, digest, _ := strings.Cut(l.cache.Pinned(key), " sha256:")
	if digest == "" || !isDir(l.cache.Path("archives", digest)) {
		if err := l.cache.Online(key); err != nil {
			return "", err
		}
		var tarball []byte
		var err error
		version, tarball, err = l.pack(ctx, name+"@"+cmp.Or(version, wanted, "latest"), registry)
		if err != nil {
			return "", err
		}
		digest, err = l.cache.Keep(key, tarball, digest)
		if err != nil {
			return "", err
		}
	}
	return l.cache.Path("archives", digest), l.cache.Pin(key, version+" sha256:"+digest)
}

// pack downloads a package with the user's npm, and so through their mirror.
func (l *load) pack(ctx context.Context, spec, registry string) (version string, tarball []byte, err error) {
	// npm would build a folder or a git URL, which runs its scripts.
	if !regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*@[\w^~*<>=][\w.+^~*<>=| -]*$`).MatchString(spec) || regexp.MustCompile(`\.(tgz|tar|gz)(@|$)`).MatchString(spec) {
		return "", nil, sdk.Diagnostic{Summary: fmt.Sprintf("%q is not an npm package and version", spec), Remedy: "Tell the marketplace's owner."}
	}
	scratch, err := os.MkdirTemp("", "mcpipe-npm")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	cmd := process.Command(ctx, "npm", "pack", "--json", "--ignore-scripts", spec)
	cmd.Dir = l.settings.ProjectRoot
	cmd.Env = append(os.Environ(), "npm_config_pack_destination="+scratch)
	if registry != "" {
		cmd.Env = append(cmd.Env, "npm_config_registry="+registry)
	}
	output, err := cmd.Output()
	var packed []struct{ Version string }
	files, _ := track.ReadDir(scratch)
	if err != nil || json.Unmarshal(output, &packed) != nil || len(packed) != 1 || len(files) != 1 {
		return "", nil, sdk.Diagnostic{
			Summary: fmt.Sprintf("npm cannot fetch %s: %v", spec, cmp.Or(fetch.WithStderr(err), os.ErrNotExist)),
			Remedy:  fmt.Sprintf("Check that `npm view %s` works here.", spec),
		}
	}
	tarball, err = fetch.ReadArchive(filepath.Join(scratch, files[0].Name()))
	return packed[0].Version, tarball, err
}
