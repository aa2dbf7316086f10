// Package sourcetest gives tests places to fetch from, all on this machine: an
// MCP registry and git repositories. It is not part of the Go API that mcpipe offers.
package sourcetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Registry serves the reading side of the MCP registry API, version 0.1, on loopback.
type Registry struct {
	*httptest.Server
	tb       testing.TB
	mutex    sync.Mutex
	versions []*version
	requests int
	before   func(http.ResponseWriter, *http.Request) bool
}

type version struct {
	Name, Version   string
	server          json.RawMessage
	status, message string
}

// NewRegistry starts a registry that holds the given server.json documents, oldest first.
func NewRegistry(tb testing.TB, servers ...string) *Registry {
	r := &Registry{tb: tb}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v0.1/servers", r.list)
	mux.HandleFunc("GET /v0.1/servers/{name}/versions/{version}", r.get) // an unescaped slash does not match
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.requests++
		if r.before == nil || !r.before(w, request) {
			mux.ServeHTTP(w, request)
		}
	}))
	tb.Cleanup(r.Close)
	for _, server := range servers {
		r.Publish(server)
	}
	return r
}

// Publish adds a version, which becomes the latest.
func (r *Registry) Publish(server string) {
	r.tb.Helper()
	v := &version{server: json.RawMessage(server), status: "active"}
	if err := json.Unmarshal(v.server, v); err != nil {
		r.tb.Fatal(err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.versions = append(r.versions, v)
}

// Mark sets the status of every version of a server.
func (r *Registry) Mark(name, status, message string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, v := range r.versions {
		if v.Name == name {
			v.status, v.message = status, message
		}
	}
}

// Intercept lets a function answer first. It reports whether it did.
func (r *Registry) Intercept(before func(http.ResponseWriter, *http.Request) bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.before = before
}

// Requests counts what has been asked so far.
func (r *Registry) Requests() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.requests
}

func (r *Registry) matching(request *http.Request, wanted string) []*version {
	return slices.DeleteFunc(slices.Clone(r.versions), func(v *version) bool {
		return v.status == "deleted" && request.FormValue("include_deleted") != "true" ||
			wanted != "" && wanted != v.Version && (wanted != "latest" || !r.isLatest(v))
	})
}

func (r *Registry) isLatest(v *version) bool {
	later := r.versions[slices.Index(r.versions, v)+1:]
	return !slices.ContainsFunc(later, func(other *version) bool { return other.Name == v.Name })
}

func (r *Registry) wrap(v *version) any {
	return map[string]any{"server": v.server, "_meta": map[string]any{"io.modelcontextprotocol.registry/official": map[string]any{
		"status": v.status, "statusMessage": v.message, "isLatest": r.isLatest(v), "publishedAt": "2026-01-01T00:00:00Z",
	}}}
}

func (r *Registry) get(w http.ResponseWriter, request *http.Request) {
	for _, v := range r.matching(request, request.PathValue("version")) {
		if v.Name == request.PathValue("name") {
			_ = json.NewEncoder(w).Encode(r.wrap(v))
			return
		}
	}
	http.Error(w, `{"error":"Server not found"}`, http.StatusNotFound)
}

func (r *Registry) list(w http.ResponseWriter, request *http.Request) {
	limit, err := strconv.Atoi(cmp.Or(request.FormValue("limit"), "30"))
	if err != nil || limit < 1 || limit > 100 {
		http.Error(w, `{"error":"bad limit"}`, http.StatusUnprocessableEntity)
		return
	}
	found := slices.DeleteFunc(r.matching(request, request.FormValue("version")), func(v *version) bool {
		return !strings.Contains(strings.ToLower(v.Name), strings.ToLower(request.FormValue("search")))
	})
	cursor := func(v *version) string { return v.Name + ":" + v.Version }
	found = found[slices.IndexFunc(found, func(v *version) bool { return cursor(v) == request.FormValue("cursor") })+1:]
	servers, metadata := []any{}, map[string]any{"count": min(limit, len(found))}
	if len(found) > limit {
		found, metadata["nextCursor"] = found[:limit], cursor(found[limit-1])
	}
	for _, v := range found {
		servers = append(servers, r.wrap(v))
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"servers": servers, "metadata": metadata})
}
