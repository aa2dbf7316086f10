//go:build external

package ui_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// BenchmarkOverview opens a new tab on a new mcpipe. The time is the browser's own,
// from the start of the navigation until the frame with all 2,000 cells has been painted.
func BenchmarkOverview(b *testing.B) {
	var pipeline strings.Builder
	for i := range 100 {
		fmt.Fprintf(&pipeline, "server \"local-%d\" {\n  command = \"npx\"\n  args = [\"-y\", \"server-%[1]d@1.0.0\"]\n  env = { API_KEY = env.KEY_%[1]d }\n}\n", i)
		fmt.Fprintf(&pipeline, "server \"remote-%d\" { url = \"https://mcp%[1]d.example.com/mcp\" }\n", i)
	}
	for client := range strings.FieldsSeq("claude-code codex cursor gemini vscode opencode zed kiro amp roo") {
		fmt.Fprintf(&pipeline, "target %q {}\n", client)
	}
	browser := startBrowser(b)
	for name, flags := range map[string][]string{"remembered": nil, "no-cache": {"--no-cache"}} {
		b.Run(name, func(b *testing.B) {
			project := testkit.NewProject(b, files{"pipeline.hcl": pipeline.String()})
			project.Run(0, "run")
			var times []float64
			for b.Loop() {
				p := serve(b, project, flags...)
				tab := openTab(browser, b, "about:blank")
				time.Sleep(300 * time.Millisecond) // the new window's own start is not the page's
				times = append(times, tab.timeOverview(p.address))
				testkit.Must(b, p.process.Process.Kill())
				tab.close()
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)-1], "worst-ms")
		})
	}
}

func (t *tab) timeOverview(address string) (milliseconds float64) {
	t.do(chromedp.Navigate(address))
	milliseconds, err := chromedp.Run(t.ctx, chromedp.Evaluate[float64](`new Promise((resolve) => {
		const painted = () => setTimeout(() => resolve(performance.now()));
		const check = () => document.querySelectorAll(".cell").length === 2000 ? painted() : requestAnimationFrame(check);
		requestAnimationFrame(check);
	})`, chromedp.EvalAwaitPromise))
	testkit.Must(t.tb, err)
	return milliseconds
}
