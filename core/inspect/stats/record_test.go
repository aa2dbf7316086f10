package stats

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"

	"github.com/mcpipe/mcpipe/core/mcp/gateway"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

func read(t *testing.T, record Record, since time.Time) Usage {
	t.Helper()
	usage, err := record.Read(since)
	testkit.Must(t, err)
	return usage
}

func count(record Record, log *bytes.Buffer, tools ...string) {
	counter := &Counter{Record: record, Secrets: &secret.Masker{}, Logger: hclog.New(&hclog.LoggerOptions{Output: log})}
	counter.Secrets.Add("made-up-secret")
	for _, tool := range tools {
		counter.Add(gateway.Call{Server: "db", Tool: tool, Began: time.Now(), Outcome: gateway.Succeeded})
	}
	counter.Close()
}

func TestVersion1StillOpens(t *testing.T) {
	record := Open(filepath.Join("testdata", "v1"), "/project/pipeline.hcl")
	if runtime.GOOS == "windows" {
		record.pipeline = "294fac233779" // the hash of that path as Unix spells it
	}
	listed := []probe.Tool{{Name: "query", Tokens: 10}, {Name: "drop", Tokens: 20}, {Name: "explain", Tokens: 30}, {Name: "hidden", Tokens: 40, Filtered: true}}
	got := read(t, record, time.Time{}).Report(sdk.Server{Name: "db", ExcludeTools: []string{"hidden"}}, listed)
	want := Server{
		Name: "db", UnusedTokens: 50, ExcludeTools: []string{"drop", "explain", "hidden"},
		Tools: []Tool{
			{Name: "query", Calls: 3, Errors: 2, Tokens: 10, MeanMS: 3}, {Name: "former", Calls: 1, MeanMS: 0.5},
			{Name: "explain", Tokens: 30}, {Name: "drop", Tokens: 20},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	november := time.Date(2026, 11, 1, 9, 0, 0, 0, time.UTC)
	if usage := read(t, record, november); usage.Tools["db"]["query"].Calls != 2 || !usage.First.Equal(november) {
		t.Errorf("since November: %+v", usage)
	}
}

func TestManyWritersLoseNoCallWhileTheRecordStaysBounded(t *testing.T) {
	record := Open(t.TempDir(), "pipeline.hcl")
	count(record, &bytes.Buffer{}, "oldest")
	testkit.Must(t, os.Rename(record.newer(), record.older()))
	count(record, &bytes.Buffer{}, "older")
	testkit.Must(t, os.Truncate(record.newer(), maxFileBytes))
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() { count(record, &bytes.Buffer{}, strings.Fields(strings.Repeat("query ", 100))...) })
	}
	writers.Wait()
	count(record, &bytes.Buffer{}, "last")
	tools := read(t, record, time.Time{}).Tools["db"]
	if tools["oldest"].Calls != 0 || tools["older"].Calls != 1 || tools["query"].Calls != 800 || tools["last"].Calls != 1 {
		t.Errorf("got %v", tools)
	}
}

func TestDamagedAndNewerLinesAreCountedAsUnread(t *testing.T) {
	record := Open(t.TempDir(), "pipeline.hcl")
	testkit.Must(t, record.append([]byte("{\"version\":2}\n\x00\x00\n{\"version\":1,\"pipel")))
	count(record, &bytes.Buffer{}, "query")
	if usage := read(t, record, time.Time{}); usage.Unread != 3 || usage.Tools["db"]["query"].Calls != 1 {
		t.Errorf("got %+v", usage)
	}
}

func TestAToolsNameIsMaskedAndCut(t *testing.T) {
	record := Open(t.TempDir(), "pipeline.hcl")
	count(record, &bytes.Buffer{}, "made-up-secret\n"+strings.Repeat("x", 1<<20))
	data, err := os.ReadFile(record.newer())
	testkit.Must(t, err)
	if len(data) > 400 || bytes.Contains(data, []byte("made-up-secret")) || !bytes.Contains(data, []byte(secret.Mask)) {
		t.Errorf("got %.500s", data)
	}
}

func TestARecordThatCannotBeWrittenCostsOneWarning(t *testing.T) {
	state := filepath.Join(t.TempDir(), "file")
	testkit.Must(t, os.WriteFile(state, nil, 0o600))
	var log bytes.Buffer
	count(Open(state, "pipeline.hcl"), &log, "query", "query")
	if strings.Count(log.String(), "calls are not counted") != 1 {
		t.Errorf("the log is %q", log.String())
	}
}
