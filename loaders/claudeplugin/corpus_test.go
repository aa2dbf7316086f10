package claudeplugin_test

import (
	"testing"

	"github.com/mcpipe/mcpipe/loaders/claudeplugin"
	"github.com/mcpipe/mcpipe/loaders/internal/loadertest"
)

func TestCorpus(t *testing.T) { loadertest.Corpus(t, claudeplugin.Loader{}) }
