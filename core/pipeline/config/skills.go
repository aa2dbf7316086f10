package config

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpipe/mcpipe/internal/relpath"
)

// Skills is a skills block.
type Skills struct {
	Position
	// Path is absolute, or empty.
	Path    string
	Exclude []string
}

func (d *decoder) skills(block *hclsyntax.Block) *Skills {
	set := d.content(block.Body, []string{"path", "exclude"}).Attributes
	skills := &Skills{Position: d.position(block.TypeRange), Path: d.path(set["path"]), Exclude: d.texts(set["exclude"])}
	if d.layer.Checkout == "" || skills.Path == "" {
		return skills
	}
	if !relpath.Within(d.layer.Checkout, skills.Path) {
		d.invalid(set["path"], "In an include from git, it cannot leave the repository.")
	}
	return skills
}
