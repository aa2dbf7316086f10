// Package docs_test checks the README and the manual against the real program.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// A section is a heading and what stands under it, up to the next heading.
type section struct {
	anchor string
	prose  string
	blocks []block
}

type block struct {
	language string
	body     string
	// file is set when the text before the block ends in "`FILE`:".
	file string
	// appends is set when that text ends in "at the end of `FILE`:".
	appends bool
}

var (
	fence       = regexp.MustCompile("^( *)(?:```+|~~~+)(.*)")
	heading     = regexp.MustCompile(`^#+ (.*)`)
	fileName    = regexp.MustCompile("(at the end of\\s)?`([\\w./-]*\\.\\w+)`:\\s*$")
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// pages returns the README and the manual, by their paths in the checkout.
func pages(t *testing.T) map[string][]section {
	all := map[string][]section{"README.md": parse(read(t, "README.md"))}
	testkit.Must(t, fs.WalkDir(os.DirFS(testkit.Root()), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			all[name] = parse(read(t, name))
		}
		return err
	}))
	return all
}

func parse(page string) []section {
	sections := []section{{}}
	var open *block
	var indent string
	for line := range strings.Lines(page) {
		s, mark := &sections[len(sections)-1], fence.FindStringSubmatch(line)
		switch {
		case open != nil && mark != nil:
			open = nil
		case open != nil:
			open.body += strings.TrimPrefix(line, indent)
		case mark != nil:
			s.blocks = append(s.blocks, block{language: mark[2]})
			open, indent = &s.blocks[len(s.blocks)-1], mark[1]
			if name := fileName.FindStringSubmatch(s.prose); name != nil {
				open.appends = name[1] != ""
				open.file = name[2]
			}
			s.prose += "(block)\n"
		case heading.MatchString(line):
			title := strings.ToLower(heading.FindStringSubmatch(line)[1])
			sections = append(sections, section{anchor: strings.ReplaceAll(punctuation.ReplaceAllString(title, ""), " ", "-")})
		default:
			s.prose += line
		}
	}
	return sections
}

func prose(page []section) string {
	var text strings.Builder
	for _, s := range page {
		text.WriteString(s.prose)
	}
	return text.String()
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testkit.Root(), name))
	testkit.Must(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestLinksResolve(t *testing.T) {
	all, link := pages(t), regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	inReadme := map[string]bool{"README.md": true}
	for name, page := range all {
		for _, found := range link.FindAllStringSubmatch(prose(page), -1) {
			target, anchor := name, found[2]
			if strings.Contains(found[1], "://") {
				continue
			} else if found[1] != "" {
				target = path.Join(path.Dir(name), found[1])
			}
			if _, err := os.Stat(filepath.Join(testkit.Root(), target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.ContainsFunc(all[target], func(s section) bool { return s.anchor == anchor }) {
				t.Errorf("%s: %s has no heading #%s", name, target, anchor)
			}
			inReadme[target] = inReadme[target] || name == "README.md"
		}
	}
	for name := range all {
		if !inReadme[name] {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

// flagsOf reads a command's --help, and notes its own flags and those of the commands below it.
func flagsOf(p *testkit.Project, command string, flags map[string][]string) {
	help := p.Run(0, append(strings.Fields(command)[1:], "--help")...).Stdout
	_, own, _ := strings.Cut(help, "\nFlags:\n")
	own, _, _ = strings.Cut(own, "\n\n")
	flags[command] = nil
	for _, flag := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(own, -1) {
		if flag[1] != "--help" || command == "mcpipe" {
			flags[command] = append(flags[command], flag[1])
		}
	}
	for _, child := range regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`).FindAllStringSubmatch(help, -1) {
		if command != "mcpipe completion" {
			flagsOf(p, command+" "+child[1], flags)
		}
	}
}

func TestCommandsAndFlagsMatchTheProgram(t *testing.T) {
	flags := map[string][]string{}
	flagsOf(testkit.NewProject(t, nil), "mcpipe", flags)
	if !slices.Contains(flags["mcpipe plugin new"], "--sdk") {
		t.Fatalf("the help was not understood: %v", flags)
	}
	var manual []string
	for name, page := range pages(t) {
		manual = append(manual, prose(page))
		for _, quoted := range regexp.MustCompile("`(mcpipe(?: plugin)? [a-z]+)([^`]*)`").FindAllStringSubmatch(prose(page), -1) {
			known, exists := flags[quoted[1]]
			arguments, _, _ := strings.Cut(quoted[2], " -- ")
			for _, flag := range regexp.MustCompile(`--[\w-]+`).FindAllString(arguments, -1) {
				exists = exists && (slices.Contains(known, flag) || slices.Contains(flags["mcpipe"], flag))
			}
			if !exists {
				t.Errorf("%s: the program has no %s", name, quoted[0])
			}
		}
	}

	overview := read(t, "docs/commands.md")
	for command, own := range flags {
		named := regexp.MustCompile("`(mcpipe )?" + strings.TrimPrefix(command, "mcpipe ") + "[ `]")
		if !named.MatchString(overview) {
			t.Errorf("docs/commands.md does not name %q", command)
		}
		for _, flag := range own {
			explained := regexp.MustCompile(flag + "[ `]")
			if !slices.ContainsFunc(manual, func(page string) bool { return named.MatchString(page) && explained.MatchString(page) }) {
				t.Errorf("no page that names %q has %s outside its examples", command, flag)
			}
		}
	}
}

// A source in the docs names files and hosts that are not here, and a policy may refuse on purpose, so only mistakes in the pipeline itself count.
func TestPipelinesAreValid(t *testing.T) {
	mistakes := regexp.MustCompile(`Unsupported (argument|block)|Invalid |Missing required|Unknown variable|Wrong labels|Duplicate |no built-in|has no scope|exactly one of|definition required|Unclosed`)
	mayFail := regexp.MustCompile(`(?m)^(source|plugin|include|policy) |"inline"|target "acme`)
	for name, page := range pages(t) {
		for _, s := range page {
			for _, b := range s.blocks {
				if b.language != "hcl" {
					continue
				}
				t.Run(name+"#"+s.anchor, func(t *testing.T) {
					p := testkit.NewProject(t, files{"pipeline.hcl": b.body})
					said, err := p.Command("plan", "--offline").CombinedOutput()
					if mistakes.Match(said) || err != nil && !mayFail.MatchString(b.body) {
						t.Errorf("%s\n%s", b.body, said)
					}
				})
			}
		}
	}
}

func TestReadmeShowsTheQuickstart(t *testing.T) {
	testkit.Contains(t, read(t, "README.md"), read(t, "examples/quickstart/pipeline.hcl"))
}
