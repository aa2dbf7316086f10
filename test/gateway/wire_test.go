package gateway_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// wire is a client that writes its JSON itself, for what an SDK would hide or refuse.
type wire struct {
	tb    testing.TB
	input io.WriteCloser
	// heard holds every line that mcpipe has written.
	heard *transcript
	// meta is what each request carries in the newer revision.
	meta   string
	lastID int
	// hello is the answer to the handshake.
	hello string
}

func startWire(tb testing.TB, p process, revision, capabilities string) *wire {
	tb.Helper()
	w := &wire{tb: tb, heard: &transcript{}}
	var err error
	w.input, err = p.StdinPipe()
	testkit.Must(tb, err)
	p.Stdout = w.heard
	testkit.Must(tb, p.Start())
	tb.Cleanup(func() {
		_ = w.input.Close()
		_ = p.Wait()
	})
	if revision == newRevision {
		w.meta = fmt.Sprintf(`{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":%s}`, revision, capabilities)
		w.hello = w.ask("server/discover", `{}`)
		return w
	}
	w.hello = w.ask("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":%s}`, revision, capabilities))
	w.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return w
}

func (w *wire) write(line string) {
	_, err := io.WriteString(w.input, line+"\n")
	testkit.Must(w.tb, err)
}

// post sends a request, and returns its id.
func (w *wire) post(method, params string) int {
	var fields map[string]json.RawMessage
	testkit.Must(w.tb, json.Unmarshal([]byte(params), &fields))
	if w.meta != "" {
		fields["_meta"] = json.RawMessage(w.meta)
	}
	encoded, err := json.Marshal(fields)
	testkit.Must(w.tb, err)
	w.lastID++
	w.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":"r%d","method":%q,"params":%s}`, w.lastID, method, encoded))
	return w.lastID
}

func (w *wire) answer(id int) string {
	w.tb.Helper()
	return w.line(fmt.Sprintf(`"id":"r%d",`, id))
}

// line waits for the first whole line that holds a text.
func (w *wire) line(text string) (found string) {
	w.tb.Helper()
	eventually(w.tb, text, func() bool {
		for line := range strings.Lines(w.heard.String()) {
			if strings.Contains(line, text) && strings.HasSuffix(line, "\n") {
				found = line
				return true
			}
		}
		return false
	})
	return found
}

func (w *wire) ask(method, params string) string {
	w.tb.Helper()
	return w.answer(w.post(method, params))
}

func (w *wire) call(tool string) string {
	w.tb.Helper()
	return w.ask("tools/call", fmt.Sprintf(`{"name":%q}`, tool))
}

// listWith lists until a text is there, which spares a test on a busy machine the race with the first listing's limit.
func (w *wire) listWith(method string, texts ...string) (list string) {
	w.tb.Helper()
	for _, text := range texts {
		eventually(w.tb, text, func() bool {
			list = w.ask(method, `{}`)
			return strings.Contains(list, text)
		})
	}
	return list
}

// script returns the result for a message, or "" to leave it to the fake. It may also answer by itself, and return [answered].
type script func(http.ResponseWriter, *http.Request, mcptest.Message) string

const answered = "answered"

// scriptedServer is the block of a server on loopback.
func scriptedServer(tb testing.TB, name, attributes string, fake mcptest.Fake, special script) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		m := mcptest.Read(r)
		result := ""
		if special != nil {
			result = special(w, r, m)
		}
		switch result {
		case "":
			fake.Respond(w, m)
		case answered:
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, m.Result(result))
		}
	}))
	tb.Cleanup(server.Close)
	return fmt.Sprintf("server %q {\nurl = %q\n%s\n}\n", name, server.URL+"/mcp", attributes)
}

// onlyNewer makes a script's server one that speaks 2026-07-28 alone.
func onlyNewer(special script) script {
	return func(w http.ResponseWriter, r *http.Request, m mcptest.Message) string {
		switch m.Method {
		case "initialize":
			w.WriteHeader(http.StatusBadRequest)
			return answered
		case "server/discover":
			return `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
		}
		return special(w, r, m)
	}
}

// httpSession opens a session of the older revision, and returns the function that asks in it.
func httpSession(t *testing.T, url, capabilities string) func(method, params string) string {
	session := ""
	post := func(body string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
		testkit.Must(t, err)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Mcp-Session-Id", session)
		response, err := http.DefaultClient.Do(request)
		testkit.Must(t, err)
		defer response.Body.Close()
		if session == "" {
			session = response.Header.Get("Mcp-Session-Id")
		}
		text, err := io.ReadAll(response.Body)
		testkit.Must(t, err)
		return string(text)
	}
	ask := func(method, params string) string {
		return post(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
	}
	ask("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":%s}`, oldRevision, capabilities))
	post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return ask
}
