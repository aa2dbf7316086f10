package secret_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/core/secret"
)

func TestHideNamed(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"API_KEY", "abcd1234", "****"},
		{"apiKey", "abcd1234", "****"},
		{"Authorization", "Bearer abcd1234", "Bearer ****"},
		{"Authorization", "Bearer ${TOKEN}", "Bearer ${TOKEN}"},
		{"DB", "postgres://me:p@ss@host/db", "postgres://me:****@host/db"},
		{"", "https://host/?page=1234&access_token=abcd1234", "https://host/?page=1234&access_token=****"},
		{"", "Server=db;Password=abcd1234;Pool=true", "Server=db;Password=****;Pool=true"},
		{"", "x ghp_0123456789abcdefghij y", "x **** y"},
		{"GOOGLE_APPLICATION_CREDENTIALS", "/etc/key.json", "/etc/key.json"},
		{"", "--env=API_KEY=abcd1234", "--env=API_KEY=****"},
		{"", "--header=Authorization: Basic abcd1234", "--header=Authorization: Basic ****"},
		{"", "--header=X-Api-Key:abcd1234", "--header=X-Api-Key:****"},
		{"", "a=1,token=abcd1234", "a=1,token=****"},
		{"", "PASSWORD='open sesame' serve", "PASSWORD='****' serve"},
		{"", "serve --token abcd1234 --auth --verbose", "serve --token **** --auth --verbose"},
		{"", "https://0123456789abcdef0123456789abcdef@host/1", "https://****@host/1"},
		{"", `serve --token "$TOKEN" # the token goes here`, `serve --token "$TOKEN" # the token goes here`},
		{"", "ghcr.io/acme/auth:latest", "ghcr.io/acme/auth:latest"},
		{"", "--issuer=https://auth.example.com:8443/x", "--issuer=https://auth.example.com:8443/x"},
		{"MAX_TOKENS", "4096", "4096"},
		{"TOKEN", "YOUR_TOKEN_HERE", "YOUR_TOKEN_HERE"},
		{"AUTHOR", "somebody", "somebody"},
		{"", "task-master-ai-with-a-long-name", "task-master-ai-with-a-long-name"},
	} {
		if got := secret.HideNamed(c.name, c.value); got != c.want {
			t.Errorf("HideNamed(%q, %q) = %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestWriterFindsASecretSplitOverWrites(t *testing.T) {
	var masker secret.Masker
	masker.Add("open sesame")
	var out strings.Builder
	writer := masker.Writer(&out)
	for _, piece := range []string{"one\nsay open ", "sesame\nor open+ses", "ame"} {
		if _, err := io.WriteString(writer, piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil || out.String() != "one\nsay ****\nor ****" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestHideInJSONKeepsTheStructure(t *testing.T) {
	var masker secret.Masker
	masker.Add("1234")
	masker.Add("name")
	got := masker.HideInJSON(`{"name": "pin \"1234\"", "line": 1234}`)
	if want := `{"name": "pin \"****\"", "line": 1234}`; got != want || !json.Valid([]byte(got)) {
		t.Errorf("got %s, want %s", got, want)
	}
}
