package plan

import (
	"fmt"
	"io"
)

// Describe writes what the plan does, so that two plans that do the same write the same.
// It leaves out the bytes of a client's file that stay, which some clients rewrite all the time,
// and resolved secrets, which a secret command may mint anew for each plan.
func (p *Plan) Describe(w io.Writer) {
	for _, f := range p.Files {
		fmt.Fprintf(w, "%q %s\n", f.Path, f.Action)
		switch {
		case f.IsSkill():
			fmt.Fprintln(w, f.skill.present.Hash())
			if f.skill.wanted != nil {
				fmt.Fprintln(w, f.skill.wanted.Files.Hash())
			}
		case f.record.Format == "" && f.Changed():
			f.describe(w, f.before, f.after)
		}
		for _, change := range f.Changes {
			fmt.Fprintf(w, "%q %q %s\n", change.Key.Parent, change.Key.Name, change.Action)
			f.describe(w, change.before, change.after)
		}
	}
}

func (f *File) describe(w io.Writer, before, after []byte) {
	if f.hidden {
		after = nil
	}
	fmt.Fprintf(w, "%q %q\n", before, after)
}
