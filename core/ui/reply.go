package ui

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/authoring/install"
	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
)

// outcome is the last line of an answer.
type outcome struct {
	// Command does the same in a terminal.
	Command string          `json:"command"`
	Result  any             `json:"result,omitempty"`
	Error   sdk.Diagnostics `json:"error,omitempty"`
	// Stale says that the plan to apply is out of date.
	Stale bool `json:"stale,omitempty"`
	// Settings are those that a server from the registry needs.
	Settings []setting `json:"settings,omitempty"`
}

type setting struct {
	ID          string   `json:"id"`
	Description string   `json:"description,omitempty"`
	Choices     []string `json:"choices,omitempty"`
}

// reply is the answer to one call: lines of JSON, with any progress before the outcome.
// All that goes to the browser passes its send, which masks secrets.
type reply struct {
	secrets *secret.Masker
	// command is set by the call.
	command commandLine

	mu     sync.Mutex
	writer http.ResponseWriter
	ended  bool
}

// handle makes the handler of a call that takes a JSON object.
func handle[Request, Result any](p *Page, call func(context.Context, *reply, Request) (Result, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request Request
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcpclient.MaxMessageBytes))
		if err != nil || json.Unmarshal(body, &request) != nil {
			http.Error(w, "The request is too large, or not the JSON that this call takes.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/x-ndjson")
		answer := &reply{secrets: p.env.Secrets, writer: w}
		result, err := call(r.Context(), answer, request)
		last := outcome{Result: result}
		if err != nil {
			last = failure(err)
		}
		last.Command = p.spell(answer.command)
		answer.send(last, true)
	})
}

func failure(err error) outcome {
	failed := outcome{Error: app.DiagnosticsOf(err), Stale: errors.Is(err, pipeline.ErrStale)}
	if missing, ok := errors.AsType[*install.MissingValuesError](err); ok {
		for _, s := range missing.Settings {
			failed.Settings = append(failed.Settings, setting{s.ID, s.Description, s.Choices})
		}
	}
	return failed
}

func (r *reply) progress(value any) { r.send(map[string]any{"progress": value}, false) }

func (r *reply) send(message any, isLast bool) {
	line, err := json.Marshal(message)
	if err != nil {
		line, _ = json.Marshal(failure(err)) // diagnostics always marshal
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended { // a login shows its address from a goroutine that may outlast it
		return
	}
	r.ended = isLast
	// If the browser has gone, the request's context ends the call.
	_, _ = io.WriteString(r.writer, r.secrets.HideInJSON(string(line))+"\n")
	_ = http.NewResponseController(r.writer).Flush()
}
