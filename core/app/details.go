package app

import (
	"context"
	"time"

	"github.com/mcpipe/mcpipe/core/inspect/stats"
	"github.com/mcpipe/mcpipe/core/pipeline"
)

const usageDays = 30

// ServerDetails are a server's explanation and its counted calls.
type ServerDetails struct {
	Explanation
	Usage Usage `json:"usage"`
}

// Usage is what [Stats] knows of one server without a probe.
type Usage struct {
	Days int `json:"days"`
	// Tools are those that were called.
	Tools []stats.Tool `json:"tools"`
	// Uncounted names the targets that reach the server with no proxy in between.
	Uncounted []string `json:"uncounted"`
}

// Details is [Explain] with the server's calls. It starts no server.
func Details(ctx context.Context, env Env, path, name string) (ServerDetails, error) {
	result, err := pipeline.Plan(ctx, env, pipeline.RunOptions{Path: path})
	if err != nil {
		return ServerDetails{}, runFailure(result, err)
	}
	explanation, err := explain(env, result, name)
	if err != nil {
		return ServerDetails{}, err
	}
	counted, err := stats.Open(env.Dirs.State, path).Read(time.Now().AddDate(0, 0, -usageDays))
	server, _ := result.Server(name) // it has been explained
	_, uncounted := countingTargets(result, server)
	return ServerDetails{explanation, Usage{Days: usageDays, Tools: counted.Report(server.Server, nil).Tools, Uncounted: uncounted}}, err
}
