package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpipe/mcpipe/core/config"
	"github.com/mcpipe/mcpipe/core/config/hcltext"
	"github.com/mcpipe/mcpipe/internal/diag"
	"github.com/mcpipe/mcpipe/sdk"
)

// followMark begins the comment that lets `update` move a version. Without it, a server block is the user's own.
const followMark = "# mcpipe update follows "

// Move is one pin that changed. From or To is empty for one that came or went.
type Move struct {
	// Name is the source's or the server's.
	Name string `json:"name"`
	Pin  string `json:"pin"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Moves compares a source's pins.
func Moves(name string, before, after map[string]string) []Move {
	all := map[string]string{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	var moves []Move
	for _, pin := range sortedKeys(all) {
		if before[pin] != after[pin] {
			moves = append(moves, Move{Name: name, Pin: pin, From: before[pin], To: after[pin]})
		}
	}
	return moves
}

// Update is a pipeline with newer packages.
type Update struct {
	Pipeline    *config.Pipeline
	Moves       []Move
	Diagnostics sdk.Diagnostics
}

// UpdatePackages returns the pipeline with the latest version in each server block
// that follows a package, or with a name in that block alone. One that fails does not stop the others.
func UpdatePackages(ctx context.Context, pipeline *config.Pipeline, name string, checker Checker) (Update, error) {
	var update Update
	s, err := open(pipeline)
	if err != nil {
		return update, err
	}
	// Last first, so that an edit moves no block that is still to come.
	for _, block := range slices.Backward(s.blocks) {
		if block.Type != "server" || name != "" && block.Labels[0] != name {
			continue
		}
		move, err := s.follow(ctx, block, checker)
		if err != nil {
			failed := diag.From(err)
			failed.File, failed.Line = s.path, block.TypeRange.Start.Line
			update.Diagnostics = slices.Insert(update.Diagnostics, 0, failed)
		} else if move.From != move.To {
			update.Moves = slices.Insert(update.Moves, 0, move)
		}
	}
	update.Pipeline, err = s.pipeline()
	return update, err
}

func (s *source) follow(ctx context.Context, block *hclsyntax.Block, checker Checker) (Move, error) {
	at := block.Range()
	_, comment, follows := strings.Cut(s.text[at.Start.Byte:at.End.Byte], followMark)
	if !follows {
		return Move{}, nil
	}
	ref, _, _ := strings.Cut(comment, "\n")
	ref = strings.TrimSpace(ref)
	if arg, present := pinnedArgument(block, ref); arg != nil {
		latest, err := checker.pin(ctx, pkg{system: present.system, name: present.name})
		if err != nil {
			return Move{}, err
		}
		s.text = s.text[:arg.Range().Start.Byte] + hcltext.Quote(latest.spec()) + s.text[arg.Range().End.Byte:]
		return Move{Name: block.Labels[0], Pin: ref, From: present.version, To: latest.version}, nil
	}
	return Move{}, failure(fmt.Sprintf("the server %q follows %s, which is not among its args", block.Labels[0], ref), "Correct the comment, or delete it.")
}

func pinnedArgument(block *hclsyntax.Block, ref string) (hclsyntax.Expression, pkg) {
	prefix, name, _ := strings.Cut(ref, ":")
	system, attribute := ecosystemOf(prefix), block.Body.Attributes["args"]
	if system == nil || attribute == nil {
		return nil, pkg{}
	}
	if list, ok := attribute.Expr.(*hclsyntax.TupleConsExpr); ok {
		for _, arg := range list.Exprs {
			if present, err := system.parse(literal(arg)); err == nil && present.name == name {
				return arg, present
			}
		}
	}
	return nil, pkg{}
}
