package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpipe/mcpipe/core/authoring/hcltext"
	"github.com/mcpipe/mcpipe/sdk"
)

// followMark begins the comment that lets `update` move a version. `update` leaves a block without it alone.
const followMark = "# mcpipe update follows "

// updatePackages puts the latest version in each server block that follows a package,
// or only in the named block. A block that fails does not stop the others.
func (d *draft) updatePackages(ctx context.Context, name string, checker Checker) (moves []Move, failures sdk.Diagnostics) {
	// Going backwards keeps the offsets of the remaining blocks valid.
	for _, block := range slices.Backward(ofType(d.blocks, "server")) {
		if name != "" && !hasName(block, name) {
			continue
		}
		move, err := d.updatePackage(ctx, block, checker)
		if err != nil {
			failed := sdk.Failure(err)
			failed.File = d.path
			failed.Line = block.TypeRange.Start.Line
			failures = slices.Insert(failures, 0, failed)
		} else if move.From != move.To {
			moves = slices.Insert(moves, 0, move)
		}
	}
	return moves, failures
}

func (d *draft) updatePackage(ctx context.Context, block *hclsyntax.Block, checker Checker) (Move, error) {
	at := block.Range()
	_, comment, follows := strings.Cut(d.text[at.Start.Byte:at.End.Byte], followMark)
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
		d.text = d.text[:arg.Range().Start.Byte] + hcltext.Quote(latest.spec()) + d.text[arg.Range().End.Byte:]
		return Move{Name: block.Labels[0], Pin: ref, From: present.version, To: latest.version}, nil
	}
	return Move{}, failure(fmt.Sprintf("the server %q follows %s, which is not among its args", block.Labels[0], ref), "Correct the comment, or delete it.")
}

func pinnedArgument(block *hclsyntax.Block, ref string) (hclsyntax.Expression, pkg) {
	prefix, name, _ := strings.Cut(ref, ":")
	system := ecosystemOf(prefix)
	attribute := block.Body.Attributes["args"]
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
