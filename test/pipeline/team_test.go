package pipeline_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// TestTeamAtRandom plays three people who work on one repository. MCPIPE_TEAMS
// sets the count of long games, which `make test-faults` asks for. Each is seeded by its number.
func TestTeamAtRandom(t *testing.T) {
	t.Parallel()
	steps := 60
	games, err := strconv.Atoi(os.Getenv("MCPIPE_TEAMS"))
	if err != nil {
		games = 1
		steps = 12
	}
	for seed := range games {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { newTeam(t, uint64(seed)).play(steps) })
	}
}

const teamTargets = `
source "vscode" {}
target "vscode" {}
target "codex" {}
target "continue" { path = "continue.yaml" }
target "claude-sdk" {}
target "cursor" {}
`

// clientFile is a target of teamTargets.
type clientFile struct {
	target, path    string
	format          sdk.Format
	root, nameField string
}

func (f clientFile) key(name string) sdk.Key {
	return sdk.Key{Parent: []string{f.root}, Name: name, NameField: f.nameField}
}

var (
	committedFiles = []clientFile{
		{"vscode", ".vscode/mcp.json", sdk.JSON, "servers", ""},
		{"codex", ".codex/config.toml", sdk.TOML, "mcp_servers", ""},
		{"continue", "continue.yaml", sdk.YAML, "mcpServers", "name"},
	}
	ignoredFile = clientFile{"cursor", ".cursor/mcp.json", sdk.JSON, "mcpServers", ""}
)

type team struct {
	t      *testing.T
	random *rand.Rand
	origin string
	// checkouts are clones and worktrees. Those of one person share a home folder.
	checkouts []checkout
	names     int
	// approved holds each SERVER.TOOL that anyone ever approved.
	approved map[string]bool
}

// checkout commits what must hold beside the project, one empty file for each fact, so that git merges the facts too:
// server.NAME.VERSION, own.TARGET.NAME, approval.TARGET.SERVER.TOOL and pin.SERVER.
type checkout struct {
	*testkit.Project
	*team
}

func newTeam(t *testing.T, seed uint64) *team {
	first := repository(t, teamTargets, files{".gitignore": ".cursor\n", "facts/start": ""})
	m := &team{t: t, random: rand.New(rand.NewPCG(seed, 13)), origin: t.TempDir(), approved: map[string]bool{}}
	runGit(t, first, "clone", "--bare", first.Dir, m.origin)
	for _, settings := range []string{"", "[merge]\nconflictStyle = diff3\n", "[core]\nautocrlf = true\n"} {
		person := checkout{testkit.NewProject(t, files{"~/.gitconfig": settings}), m}
		person.git("clone", m.origin, ".")
		m.checkouts = append(m.checkouts, person)
	}
	return m
}

func (m *team) play(steps int) {
	for range steps {
		c := m.checkouts[m.random.IntN(len(m.checkouts))]
		switch roll := m.random.IntN(20); {
		case roll < 11:
			c.change()
		case roll < 16:
			c.share()
		case roll < 18:
			c.branch()
		case roll < 19:
			c.copy("clone", m.origin)
		default:
			c.copy("worktree", "add", "-b", m.name("branch"))
		}
	}
	for _, c := range m.checkouts {
		c.share()
	}
	for _, c := range m.checkouts {
		c.git("pull", "--ff-only", m.origin, "main")
		c.requireSettled()
	}
}

// name returns one that is new. Its first digit scatters the names, so that a sorted file has them in another order than the rest.
func (m *team) name(kind string) string {
	m.names++
	return fmt.Sprintf("%s%d%03d", kind, m.random.IntN(10), m.names)
}

func (c checkout) git(args ...string) string { return runGit(c.t, c.Project, args...) }

func (c checkout) facts(pattern string) (facts [][]string) {
	paths, err := filepath.Glob(filepath.Join(c.Path("facts"), pattern))
	testkit.Must(c.t, err)
	for _, path := range paths {
		facts = append(facts, strings.Split(filepath.Base(path), "."))
	}
	return facts
}

func (c checkout) note(fact ...string) {
	name := strings.Join(fact, ".")
	c.t.Logf("%s: %s", c.Dir, name)
	c.Write("facts/"+name, "")
}

func (c checkout) forget(pattern string) {
	for _, fact := range c.facts(pattern) {
		testkit.Must(c.t, os.Remove(c.Path("facts/"+strings.Join(fact, "."))))
	}
}

// servers maps each name to its version. Of two that a merge brought together, the user keeps one.
func (c checkout) servers() map[string]string {
	servers := map[string]string{}
	for _, fact := range c.facts("server.*") {
		servers[fact[1]] = fact[2]
	}
	return servers
}

// change makes one change, runs and commits.
func (c checkout) change() {
	c.run()
	file := committedFiles[c.random.IntN(len(committedFiles))]
	names := slices.Sorted(maps.Keys(c.servers()))
	roll := c.random.IntN(10)
	if len(names) == 0 || roll < 3 {
		c.note("server", c.name("s"), c.name("v"))
		c.commit()
		return
	}
	server := names[c.random.IntN(len(names))]
	switch {
	case roll < 5:
		c.forget("server." + server + ".*")
		c.note("server", server, c.name("v"))
	case roll < 6:
		c.t.Logf("%s: removes %s", c.Dir, server)
		c.forget("server." + server + ".*")
		c.forget("approval.*." + server + ".*")
	case roll < 7:
		c.note("own", file.target, c.name("own"))
		c.editByHand(file)
	case roll < 9:
		tool := c.name("tool")
		c.approved[server+"."+tool] = true
		c.note("approval", file.target, server, tool)
		c.editByHand(file)
	default:
		// A built-in server is bridged, and has tools to pin.
		c.note("server", "pinned"+server, "builtin")
		c.run()
		c.Run(0, "probe", "--pin", "pinned"+server)
		c.note("pin", "pinned"+server)
	}
	c.commit()
}

// editByHand gives a file the entries and approvals that the facts name.
func (c checkout) editByHand(file clientFile) {
	var changes []edit.Change
	for _, fact := range c.facts("own." + file.target + ".*") {
		changes = append(changes, edit.Change{Key: file.key(fact[2]), Set: json.RawMessage(`{"command":"` + fact[2] + `"}`)})
	}
	for _, server := range slices.Sorted(maps.Keys(c.servers())) {
		approvals := map[string]bool{}
		for _, fact := range c.facts("approval." + file.target + "." + server + ".*") {
			approvals[fact[3]] = true
		}
		if len(approvals) > 0 {
			set, err := json.Marshal(map[string]any{"approvals": approvals})
			testkit.Must(c.t, err)
			changes = append(changes, edit.Change{Key: file.key(server), Set: set})
		}
	}
	c.apply(file, changes)
}

func (c checkout) apply(file clientFile, changes []edit.Change) {
	data, _ := os.ReadFile(c.Path(file.path))
	opened, err := edit.Open(file.path, data, file.format)
	testkit.Must(c.t, err)
	data, err = opened.Apply(changes)
	testkit.Must(c.t, err)
	c.Write(file.path, string(data))
}

func (c checkout) writePipeline() {
	blocks := []string{teamTargets}
	servers := c.servers()
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		definition := fmt.Sprintf("command = %q", servers[name])
		switch version := servers[name]; {
		case version == "builtin":
			definition = `builtin = "example"`
		case version[1] < '4':
			definition += "\nargs = [\"-y\"]\nenv = { LEVEL = \"1\" }"
		}
		blocks = append(blocks, fmt.Sprintf("server %q {\n%s\n}\n", name, definition))
	}
	c.Write("pipeline.hcl", strings.Join(blocks, ""))
}

func (c checkout) run() {
	c.writePipeline()
	testkit.Lacks(c.t, c.Run(0, "run").Stderr, "by hand", "its own entry", "did not write it on this machine")
	c.requireFacts()
}

func (c checkout) commit() {
	c.run()
	commitAll(c.t, c.Project)
}

// entries maps the names in a file to their values.
func (c checkout) entries(file clientFile) map[string]*document.Node {
	data, _ := os.ReadFile(c.Path(file.path))
	root, err := document.Parse(file.path, data, file.format, file.root)
	testkit.Must(c.t, err)
	entries := map[string]*document.Node{}
	if root == nil {
		return entries
	}
	for _, member := range root.Members {
		entries[member.Key] = member.Value
	}
	for _, item := range root.Items {
		entries[item.Get(file.nameField).String()] = item
	}
	return entries
}

// requireFacts checks that each file has just the servers and entries that it should, and every approval and pin.
func (c checkout) requireFacts() {
	for _, file := range append(committedFiles, ignoredFile) {
		want := c.servers()
		for _, fact := range slices.Concat(c.facts("own.vscode.*"), c.facts("own."+file.target+".*")) {
			want[fact[2]] = fact[2]
		}
		entries := c.entries(file)
		got := map[string]string{}
		for name, entry := range entries {
			got[name] = strings.Replace(entry.Get("command").String(), "mcpipe", "builtin", 1)
		}
		testkit.Equal(c.t, got, want)
		for _, fact := range c.facts("approval." + file.target + ".*") {
			if want[fact[2]] == "" {
				c.forget(strings.Join(fact, ".")) // another branch removed the server
			} else if !entries[fact[2]].Get("approvals", fact[3]).Bool() {
				c.t.Errorf("lost: %s", fact)
			}
		}
		for name, entry := range entries {
			for _, tool := range cmp.Or(entry.Get("approvals"), &document.Node{}).Members {
				if !c.approved[name+"."+tool.Key] {
					c.t.Errorf("nobody approved %s of %s", tool.Key, name)
				}
			}
		}
		if c.t.Failed() {
			c.t.Fatalf("after checking %s:\n%s", c.Path(file.path), c.Read(file.path))
		}
	}
	for _, fact := range c.facts("pin.*") {
		if at(c.t, c.Project, lockFile, "tools", fact[1]) == "" {
			c.t.Fatalf("lost: %s", fact)
		}
	}
}

// requireSettled checks that a run changes nothing that is committed.
func (c checkout) requireSettled() {
	c.Run(0, "run")
	c.Run(0, "check")
	testkit.Equal(c.t, c.git("status", "--porcelain"), "")
	c.requireFacts()
}

// share brings in the others' work, and pushes.
func (c checkout) share() {
	c.git("fetch", c.origin, "main")
	c.merge("FETCH_HEAD")
	c.git("push", c.origin, "HEAD:main")
}

// branch makes a change on each of two branches, and merges them.
func (c checkout) branch() {
	side := c.name("branch")
	c.git("checkout", "-b", side)
	c.change()
	c.git("checkout", "-")
	c.change()
	c.merge(side)
}

func (c checkout) copy(command ...string) {
	project := *c.Project
	project.Dir = filepath.Join(c.Home, c.name("checkout"))
	c.git(append(command, project.Dir)...)
	copied := checkout{&project, c.team}
	copied.requireSettled()
	c.checkouts = append(c.checkouts, copied)
}

// merge resolves the pipeline by hand, and leaves the rest to a run.
func (c checkout) merge(revision string) {
	output, _ := tryGit(c.t, c.Project, "merge", "--no-commit", "-X", "no-renames", revision)
	c.t.Logf("%s: merges:\n%s", c.Dir, output)
	c.writePipeline()
	for _, file := range committedFiles {
		if c.bothAddedOwnEntries(file) {
			before := work(c.t, c.Project)
			if c.Command("run").Run() == nil {
				break // git merged those entries, and the conflict was in ours
			}
			testkit.Equal(c.t, work(c.t, c.Project), before)
			c.resolveByHand(file)
		}
	}
	c.commit()
}

// bothAddedOwnEntries reports whether a conflict may be in other people's bytes.
func (c checkout) bothAddedOwnEntries(file clientFile) bool {
	var versions []string
	for _, stage := range []string{":1:", ":2:", ":3:"} {
		text, _ := tryGit(c.t, c.Project, "show", stage+file.path)
		versions = append(versions, strings.Join(regexp.MustCompile(`own\d+`).FindAllString(text, -1), " "))
	}
	return versions[1] != versions[0] && versions[2] != versions[0]
}

func (c checkout) resolveByHand(file clientFile) {
	c.git("checkout", "--ours", file.path)
	servers := c.servers()
	var changes []edit.Change
	for name := range c.entries(file) {
		if servers[name] == "" && !strings.HasPrefix(name, "own") {
			changes = append(changes, edit.Change{Key: file.key(name), Remove: true})
		}
	}
	c.apply(file, changes)
	c.editByHand(file)
}
