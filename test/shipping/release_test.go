//go:build external

package shipping

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// release is what `make cross` left in dist/ and bin/release/.
type release struct {
	Version string
}

// isQuick reports whether only this machine's platform and windows_amd64 were built. See the Makefile.
func isQuick() bool { return os.Getenv("QUICK") != "" }

func lastBuilt(t *testing.T) release {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testkit.Root(), "dist", "metadata.json"))
	if err != nil {
		t.Fatalf("run `make cross` first: %v", err)
	}
	var r release
	testkit.Must(t, json.Unmarshal(text, &r))
	return r
}

func (r release) file(system, arch, extension string) string {
	return filepath.Join(testkit.Root(), "dist", fmt.Sprintf("mcpipe_%s_%s_%s.%s", r.Version, system, arch, extension))
}

func (r release) tarball(name string) string {
	return filepath.Join(testkit.Root(), "bin", "release", "npm", fmt.Sprintf("mcpipe-%s-%s.tgz", name, r.Version))
}

func checksum(t *testing.T, path string) string {
	t.Helper()
	return fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, path))))
}

func TestReleaseCoversEveryPlatform(t *testing.T) {
	r := lastBuilt(t)
	dist := filepath.Join(testkit.Root(), "dist")
	cask := read(t, filepath.Join(dist, "homebrew", "Casks", "mcpipe.rb"))
	scoop := read(t, filepath.Join(dist, "scoop", "mcpipe.json"))
	sums := read(t, filepath.Join(dist, "checksums.txt"))
	wantListed := func(manifest, path string) {
		testkit.Contains(t, strings.ReplaceAll(manifest, "#{version}", r.Version), filepath.Base(path), checksum(t, path))
	}
	wantListed(sums, r.tarball("mcpipe"))
	both := []string{"amd64", "arm64"}
	linux, darwin, windows := both, both, both
	if isQuick() {
		linux, darwin, windows = []string{runtime.GOARCH}, nil, []string{"amd64"}
	}
	cpu := map[string]string{"amd64": "x64", "arm64": "arm64"}
	for _, arch := range linux {
		for _, extension := range []string{"tar.gz", "deb", "rpm", "apk"} {
			wantListed(sums, r.file("linux", arch, extension))
		}
		wantListed(sums, r.tarball("linux-"+cpu[arch]))
	}
	for _, arch := range darwin {
		wantListed(sums, r.file("darwin", arch, "tar.gz"))
		wantListed(cask, r.file("darwin", arch, "tar.gz"))
		wantListed(sums, r.tarball("darwin-"+cpu[arch]))
	}
	for _, arch := range windows {
		wantListed(sums, r.file("windows", arch, "zip"))
		wantListed(scoop, r.file("windows", arch, "zip"))
		wantListed(sums, r.tarball("win32-"+cpu[arch]))
		testkit.Contains(t, testkit.Exec(t, "", "tar", "-tzf", r.tarball("win32-"+cpu[arch])), "package/mcpipe.exe\n")
	}
}

// A quick release builds nothing for macOS. To check the types takes a tenth of that time.
func TestTheProgramTypeChecksForMacOS(t *testing.T) {
	config := &packages.Config{Mode: packages.LoadAllSyntax, Dir: testkit.Root(), Env: append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=0")}
	loaded, err := packages.Load(config, "./cmd/mcpipe")
	testkit.Must(t, err)
	if count := packages.PrintErrors(loaded); count > 0 {
		t.Errorf("%d errors", count)
	}
}

func TestInstallFromAnArchive(t *testing.T) {
	r := lastBuilt(t)
	unpacked := t.TempDir()
	testkit.Exec(t, unpacked, "tar", "-xzf", r.file("linux", runtime.GOARCH, "tar.gz"))
	u := newUser(t, unpacked)
	u.dir = filepath.Join(unpacked, "examples", "quickstart")
	version := u.runQuickstart("mcpipe")
	// Go stamps no version in a linked worktree, whose .git is a file.
	if info, err := os.Stat(filepath.Join(testkit.Root(), ".git")); err == nil && info.IsDir() {
		testkit.Lacks(t, version, "devel")
	}

	// The Homebrew cask links to these.
	cask := read(t, filepath.Join(testkit.Root(), "dist", "homebrew", "Casks", "mcpipe.rb"))
	for _, name := range []string{"mcpipe", "man/mcpipe.1.gz", "completions/mcpipe.bash", "completions/_mcpipe", "completions/mcpipe.fish"} {
		testkit.Contains(t, cask, `"`+name+`"`)
		_, err := os.Stat(filepath.Join(unpacked, name))
		testkit.Must(t, err)
	}
}

func TestInstallFromADeb(t *testing.T) {
	root := t.TempDir()
	testkit.Must(t, os.MkdirAll(filepath.Join(root, "var", "lib", "dpkg"), 0o755))
	dpkg := func(args ...string) {
		// Container images tell dpkg to leave out man pages and docs.
		scratch := []string{"dpkg", "--root=" + root, "--log=" + filepath.Join(root, "log"), "--force-not-root", "--force-bad-path", "--path-include=*"}
		testkit.Exec(t, "", append(scratch, args...)...)
	}
	dpkg("--install", lastBuilt(t).file("linux", runtime.GOARCH, "deb"))

	u := newUser(t, filepath.Join(root, "usr", "bin"))
	u.runQuickstart("mcpipe")
	share := filepath.Join(root, "usr", "share")
	testkit.Contains(t, testkit.Exec(t, share, "gzip", "-dc", "man/man1/mcpipe-check.1.gz"), "--target")
	for _, script := range []string{"bash-completion/completions/mcpipe", "zsh/vendor-completions/_mcpipe", "fish/vendor_completions.d/mcpipe.fish"} {
		testkit.Contains(t, read(t, filepath.Join(share, script)), "__complete")
	}

	dpkg("--purge", "mcpipe")
	if left, err := os.ReadDir(filepath.Join(root, "usr")); err == nil {
		t.Errorf("removing the package left %v", left)
	}
}
