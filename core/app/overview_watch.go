package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/watch"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// ErrNoPipeline says that [WatchStatus] waits for a pipeline to be written.
var ErrNoPipeline = errors.New("there is no pipeline yet")

// WatchStatus gives show the outcome of [Status], now and after each change of a file that bears on it, until ctx ends.
// While there is no pipeline, it watches the project's files of these clients, which [Init] would import.
func WatchStatus(ctx context.Context, env Env, path string, clients []dialect.Dialect, show func(Overview, error)) error {
	return watch.Loop(ctx, ownFiles(env, path), func() (read, _ []string) {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			show(Overview{}, ErrNoPipeline)
			for _, client := range clients {
				read = append(read, client.Paths(sdk.Settings{ProjectRoot: filepath.Dir(path), Home: env.Dirs.Home, Scope: sdk.ScopeProject})...)
			}
			return read, nil
		}
		result, err := pipeline.Plan(ctx, env, pipeline.RunOptions{Path: path})
		if err != nil {
			show(Overview{}, runFailure(result, err))
			return filesOfFailure(err), nil
		}
		show(overviewOf(ctx, env, result), nil)
		return filesOfOverview(env, result), nil
	}, func() {})
}

func filesOfOverview(env Env, result *pipeline.Result) []string {
	files := slices.Concat(filesToWatch(result.Loaded), result.Skills.Read, []string{result.Store.UndoPath(state.JournalName)})
	for _, file := range result.Plan.Files {
		files = append(files, file.Path)
	}
	return slices.DeleteFunc(files, env.InCache)
}
