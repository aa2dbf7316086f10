package auth

import (
	"encoding/base64"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/internal/testing/oauthtest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Later versions must open these files under these names, so never change them: add new ones.
func TestFormat1StillOpens(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.dirs.State = filepath.Join("testdata", "format1")
	item := readFile(t, filepath.Join(w.dirs.State, "keyring-item.txt"))
	w.keyring = &fakeKeyring{items: map[string]string{"login-SAMPLEREVISION2-0": strings.TrimSpace(item)}}
	obtained := time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)
	want := &login{
		Issuer: "https://auth.example.com", TokenEndpoint: "https://auth.example.com/token", RevocationEndpoint: "https://auth.example.com/revoke",
		Indicator: "https://docs.example.com", Grant: grantCode, Scopes: []string{"read"}, WantedScopes: []string{"write"},
		Client:      client{ID: "sample-client", Secret: "sample-secret", SecretExpiry: 1900000000, Method: methodBasic, RedirectURI: "http://127.0.0.1:8765/callback"},
		AccessToken: "sample-access", RefreshToken: "sample-refresh", Obtained: obtained, Expiry: obtained.Add(time.Hour),
	}
	for _, address := range []string{"https://docs.example.com/file", "https://DOCS.example.com:443/file/", "https://docs.example.com/keyring?team=a"} {
		target, _ := Resource{URL: address}.parse()
		got, _, err := w.process().fileOf(target, time.Minute).read(t.Context())
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", address, err, diff)
		}
	}
}

func TestTheFileIsPrivateAndHoldsNoSecretOfThePipeline(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.resource.URL += "?key=in-the-query"
	w.resource.ClientID, w.resource.ClientSecret = oauthtest.SecretClientID, oauthtest.ClientSecret
	grant := w.login()
	testkit.Lacks(t, readFile(t, grant.File), oauthtest.ClientSecret, "in-the-query")
	testkit.WantPrivate(t, grant.File)
	if info, err := os.Stat(filepath.Dir(grant.File)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("its folder is %v, %v", info, err)
	}
}

func TestANewerOrDamagedFileIsNeverOverwritten(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 3, "login": "in a new shape"}`: "newer mcpipe",
		`{"version": 1, "login": {"access_tok`:      "damaged",
		`{"version": 1, "revision": "A"}`:           "damaged",
		`[]`:                                        "damaged",
		``:                                          "damaged",
	} {
		w := newWorld(t, oauthtest.Options{})
		path := w.login().File
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, loginErr := w.tryLogin(LoginOptions{})
		_, logoutErr := w.process().Logout(t.Context(), w.resource)
		for _, err := range []error{loginErr, logoutErr, post(w.client(), w.resource.URL)} {
			wantError(t, err, path, want)
		}
		if got := readFile(t, path); got != content {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestTheKeyringHoldsLongTokensAndIsAskedOnce(t *testing.T) {
	w := newWorld(t, oauthtest.Options{TokenPadding: 3000})
	w.keyring = &fakeKeyring{}
	grant := w.login()
	items := len(w.keyring.items)
	if !grant.InKeyring || items < 3 {
		t.Fatalf("got %v, and %d items", grant, items)
	}
	file := readFile(t, grant.File)
	testkit.Lacks(t, file, append(w.issuer.Secrets(), base64.StdEncoding.EncodeToString([]byte(`{"issuer"`)))...)

	w.keyring.calls = 0
	client := w.client()
	for range 20 {
		w.wantAccess(client)
	}
	if w.keyring.calls != items {
		t.Errorf("20 requests made %d calls for %d items", w.keyring.calls, items)
	}
	w.issuer.ExpireAccessTokens()
	if w.wantAccess(client); len(w.keyring.items) != items {
		t.Errorf("a refresh left %d items, want %d", len(w.keyring.items), items)
	}
	if _, err := w.process().Logout(t.Context(), w.resource); err != nil || len(w.keyring.items) > 0 {
		t.Errorf("logout gave %v, and left %d items", err, len(w.keyring.items))
	}
}

func TestAServerWithNoLoginNeverCallsTheKeyring(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.keyring = &fakeKeyring{}
	if w.wantLoginRequired(w.client(), "asks for a login"); w.keyring.calls > 0 {
		t.Errorf("made %d calls", w.keyring.calls)
	}
}

func TestAHangingKeyring(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.keyring = &fakeKeyring{}
	path := w.login().File
	store := w.process()
	client := &http.Client{Transport: store.Transport(w.resource, nil)}
	unlock := func() {
		for w.keyring.Unlock(); store.keyring.Stalled(); {
			time.Sleep(time.Millisecond)
		}
	}

	w.keyring.Lock()
	w.wantLoginRequired(client, "keyring: it does not answer")
	unlock()
	w.wantAccess(client)

	// The new refresh token is the only one, so it goes to the file.
	w.keyring.Lock()
	w.issuer.ExpireAccessTokens()
	w.wantAccess(client)
	w.wantAccess(w.client())
	testkit.Contains(t, readFile(t, path), "refresh_token")
	unlock()
	w.issuer.ExpireAccessTokens()
	w.wantAccess(client)
	testkit.Lacks(t, readFile(t, path), "refresh_token")
}

func TestALoginInAKeyringThatIsGone(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.keyring = &fakeKeyring{}
	w.login()
	w.keyring = nil
	w.wantLoginRequired(w.client(), "cannot be read from the keyring: none here")
	if result, err := w.process().Logout(t.Context(), w.resource); err != nil || !errors.Is(result.Unrevoked, errKeyring) {
		t.Errorf("got %v and %v", result, err)
	}
	w.login()
	w.wantAccess(w.client())
}
