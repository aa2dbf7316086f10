//go:build external

package shipping

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// serveRegistry serves the release's tarballs as an npm registry does, so that npm itself picks the platform.
func serveRegistry(t *testing.T) (url string) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r := lastBuilt(t)
	tarballs, err := filepath.Glob(r.tarball("*"))
	testkit.Must(t, err)
	for _, tarball := range tarballs {
		var manifest map[string]any
		testkit.Must(t, json.Unmarshal([]byte(testkit.Exec(t, "", "tar", "-xzOf", tarball, "package/package.json")), &manifest))
		download := "/" + filepath.Base(tarball)
		manifest["dist"] = map[string]string{"tarball": server.URL + download}
		listing, err := json.Marshal(map[string]any{
			"name":      manifest["name"],
			"dist-tags": map[string]string{"latest": r.Version},
			"versions":  map[string]any{r.Version: manifest},
		})
		testkit.Must(t, err)
		mux.HandleFunc(download, func(w http.ResponseWriter, request *http.Request) { http.ServeFile(w, request, tarball) })
		mux.HandleFunc(fmt.Sprint("/", strings.Replace(manifest["name"].(string), "/", "%2f", 1)), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(listing)
		})
	}
	return server.URL
}

func TestInstallFromNpm(t *testing.T) {
	u := newUser(t, t.TempDir(), "node", "npm", "npx", "sh")
	u.env = append(u.env, "npm_config_registry="+serveRegistry(t), "npm_config_update_notifier=false", "npm_config_audit=false")
	u.write("package.json", "{}")
	u.run(0, "npm", "install", "--save-dev", "--save-exact", "--ignore-scripts", "@mcpipe/mcpipe")

	// A teammate on another system installs from the same lock file.
	lock := read(t, filepath.Join(u.dir, "package-lock.json"))
	testkit.Contains(t, lock, "node_modules/@mcpipe/win32-x64")
	if !isQuick() {
		testkit.Contains(t, lock, "node_modules/@mcpipe/darwin-arm64")
	}
	installed, err := filepath.Glob(filepath.Join(u.dir, "node_modules", "@mcpipe", "*-*"))
	if err != nil || len(installed) != 1 {
		t.Fatalf("npm installed %q, want the package of one platform: %v", installed, err)
	}
	u.runQuickstart("npx", "--no-install", "@mcpipe/mcpipe")

	const launcher = "node_modules/.bin/mcpipe"
	for name, node := range map[string][]string{
		"with execve": {"node", launcher},
		// As on Windows, and before Node 22.15.
		"as a child": {"node", "--import", "data:text/javascript,delete process.execve", launcher},
	} {
		t.Run(name, func(t *testing.T) {
			u := *u
			u.t = t
			const odd = `a b & "c" $HOME > ü`
			testkit.Contains(t, u.run(2, append(node, "check", "--log-level", odd)...), fmt.Sprintf("%q", odd))
			wantBridgeEndsOnSignal(t, &u, node)
		})
	}

	testkit.Must(t, os.Chmod(filepath.Join(installed[0], "mcpipe"), 0o644))
	testkit.Contains(t, u.run(1, "node", launcher), "is not executable")
	if isQuick() { // npm ci wants the package of every platform in the lock file
		testkit.Must(t, os.RemoveAll(filepath.Join(u.dir, "node_modules")))
		u.run(0, "npm", "install", "--omit=optional")
	} else {
		u.run(0, "npm", "ci", "--omit=optional")
	}
	testkit.Contains(t, u.run(1, "node", launcher), "@mcpipe/"+filepath.Base(installed[0]), "--include=optional")
}

// wantBridgeEndsOnSignal keeps the bridge's input open, so that only the signal can end it.
func wantBridgeEndsOnSignal(t *testing.T, u *user, launcher []string) {
	cmd := u.command(append(launcher, "connect", "hello")...)
	in, err := cmd.StdinPipe()
	testkit.Must(t, err)
	out, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	_, err = fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	testkit.Must(t, err)
	answer, err := bufio.NewReader(out).ReadString('\n')
	testkit.Must(t, err)
	testkit.Contains(t, answer, `"serverInfo"`)

	testkit.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	_, err = io.Copy(io.Discard, out) // returns once no process holds the pipe
	testkit.Must(t, err)
	_ = cmd.Wait() // the exit code is that of an interrupted bridge
}
