package docs_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// runElsewhere holds the commands and sections that compile code, and so are too slow to run here.
var runElsewhere = map[string]string{
	"go install ./cmd/mcpipe":          "TestInstallFromAClone in test/shipping",
	"go test ./...":                    ".ci/run",
	"docs/plugins.md#write-a-loader":   "TestGuide in test/plugins",
	"docs/plugins.md#write-an-emitter": "TestGuide in test/plugins",
}

// TestExamples follows each page from top to bottom, in a project of its own:
//
//   - Each line of an sh block must exit with 0.
//   - Each "$ " line of a console block must print the lines under it, on stdout and stderr together.
//     "..." stands for any text in a line, or alone for any lines. An exit code but 0 must be shown by "$ echo $?".
//   - A block that follows "`FILE`:" is saved as that file. After "at the end of `FILE`:" it is appended.
//   - Files that a page does not show are in [scenes]. A guide must work word for word, so it gets none, and no mock.
func TestExamples(t *testing.T) {
	programs := installStandIns(t)
	for name, page := range pages(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			if !strings.HasPrefix(name, "docs/guide-") {
				w.addMocks(programs)
			}
			for _, s := range page {
				place := name + "#" + s.anchor
				if runElsewhere[place] != "" {
					continue
				}
				for file, content := range scenes(t)[place] {
					w.save(file, content)
				}
				for _, b := range s.blocks {
					w.follow(b)
				}
			}
		})
	}
}

func (w *world) follow(b block) {
	body := strings.ReplaceAll(b.body, "\\\n", "")
	switch {
	case b.language == "sh":
		for line := range strings.Lines(body) {
			if output := w.run(line); w.exitCode != 0 {
				w.t.Fatalf("%sexited with %d:\n%s", line, w.exitCode, output)
			}
		}
	case b.language == "console":
		steps := strings.Split("\n"+strings.TrimSuffix(body, "\n"), "\n$ ")
		if steps[0] != "" {
			w.t.Fatalf("no command prints:%s", steps[0])
		}
		for i := 1; i < len(steps); i++ {
			line, shown, _ := strings.Cut(steps[i], "\n")
			output := w.run(line)
			if !shows(shown, output) {
				w.t.Errorf("$ %s\nthe page shows:\n%s\n\nbut it prints:\n%s", line, shown, output)
			}
			if w.exitCode != 0 && (i+1 == len(steps) || !strings.HasPrefix(steps[i+1], "echo $?")) {
				w.t.Fatalf("$ %s\nexited with %d:\n%s", line, w.exitCode, output)
			}
		}
	case b.appends:
		w.save(b.file, w.Read(b.file)+b.body)
	case b.file != "":
		w.save(b.file, b.body)
	case slices.Contains([]string{"hcl", "json", "go", "ts"}, b.language):
	case b.language != "" || regexp.MustCompile(`(?m)^\s*(\$|mcpipe|go|make) `).MatchString(body):
		w.t.Errorf("this %q block is not run; make it sh or console:\n%s", b.language, b.body)
	}
}

// varying matches what differs between runs: the width of columns, times, a pipeline's ID, and the
// revision, since a server that is slow to answer gets an older one.
var varying = regexp.MustCompile(` +(\d+ ms +|\d{4}-\d\d-\d\d +)?|"[0-9a-f]{12}"`)

func shows(shown, output string) bool {
	steady := func(text string) string {
		return strings.TrimLeft(varying.ReplaceAllString(strings.TrimSpace(text), " ")+"\n", "\n")
	}
	var pattern strings.Builder
	for line := range strings.Lines(steady(shown)) {
		if strings.TrimSpace(line) == "..." {
			pattern.WriteString(`(.*\n)+`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".+"))
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(steady(output))
}

func TestShows(t *testing.T) {
	const output = "db    ok  7 ms  ~11\nNote: one\nNote: two\n"
	for shown, want := range map[string]bool{
		"db ok 40 ms ~11\nNote: one\nNote: two": true,
		"db ok 40 ms ~11\n...":                  true,
		"...\nNote: ...":                        true,
		"db ok 40 ms ~12\n...":                  false,
		"db ok 40 ms ~11\nNote: ...":            false,
		"Note: one\nNote: two":                  false,
		"...\nNote: two\n...":                   false,
		"":                                      false,
	} {
		if shows(shown, output) != want {
			t.Errorf("shows(%q) is not %v", shown, want)
		}
	}
}

// word matches one word of the little shell syntax that examples may use, so that no shell is needed to run them.
var word = regexp.MustCompile(`^(?:#.*|'([^']*)'|"([\w .-]*)"|(\$\?|[<>&]|[\w./:=@,+-]+))(?:\s+|$)`)

func (w *world) split(line string) (words []string) {
	for rest := strings.TrimSpace(line); rest != ""; {
		found := word.FindStringSubmatch(rest)
		if found == nil {
			w.t.Fatalf("cannot run %q: this syntax is not known: %s", line, rest)
		}
		if rest[0] != '#' {
			words = append(words, found[1]+found[2]+found[3])
		}
		rest = rest[len(found[0]):]
	}
	return words
}

// run carries out one line, and returns what a terminal would show.
func (w *world) run(line string) string {
	words := w.split(w.toLocal(strings.Replace(line, "go run ./cmd/mcpipe", "mcpipe", 1)))
	last := w.exitCode
	w.exitCode = 0
	switch command := strings.Join(words, " "); {
	case command == "", runElsewhere[command] != "":
		return ""
	case command == "echo $?":
		return fmt.Sprintln(last)
	case words[0] == "cat" && len(words) == 2:
		return w.toShown(w.Read(words[1]))
	case words[0] == "mkdir" && len(words) == 2:
		testkit.Must(w.t, os.Mkdir(w.Path(words[1]), 0o755))
		return ""
	case words[0] == "cd" && len(words) == 2:
		w.Dir = w.Path(words[1])
		return ""
	case words[0] == "git":
		return w.git(words[1:])
	case words[0] != "mcpipe" || len(words) == 1:
		w.t.Fatalf("cannot run %q", line)
	case words[len(words)-1] == "&":
		return w.toShown(w.listen(words[1 : len(words)-1]))
	case words[1] == "connect" && !slices.Contains(words, "--pipeline"), words[1] == "serve":
		words = append([]string{"mcpipe", "probe", "--"}, words...) // plays the client
	}
	return w.toShown(w.mcpipe(words[1:]))
}

func (w *world) git(args []string) string {
	cmd := w.Program("git", append([]string{"-c", "user.name=Reader", "-c", "user.email=reader@example.com"}, args...)...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func (w *world) mcpipe(args []string) string {
	if args[0] == "probe" && !slices.Contains(args, "--timeout") {
		args = slices.Insert(args, 1, "--timeout", "5m") // the default is too short for a loaded machine
	}
	var redirect, file string
	if i := len(args) - 2; i > 0 && (args[i] == "<" || args[i] == ">") {
		args, redirect, file = args[:i], args[i], args[i+1]
	}
	var output, saved bytes.Buffer
	cmd := w.Command(args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	switch redirect {
	case "<":
		cmd.Stdin = strings.NewReader(w.Read(file))
	case ">":
		cmd.Stdout = &saved
		defer func() { w.Write(file, saved.String()) }()
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	w.exitCode = cmd.ProcessState.ExitCode()
	return output.String()
}

// listen starts `serve --http PORT` on a free port in place of PORT, for the rest of the page, and returns its first line.
func (w *world) listen(args []string) string {
	i := slices.Index(args, "--http") + 1
	if i == 0 {
		w.t.Fatalf("cannot run %q in the background", args)
	}
	shown := "http://127.0.0.1:" + args[i]
	args[i] = "0"
	cmd := w.Command(args...)
	stderr, err := cmd.StderrPipe()
	testkit.Must(w.t, err)
	testkit.Must(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it by then
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	local := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line)
	if local == "" {
		w.t.Fatalf("mcpipe %q said %q", args, line)
	}
	w.addresses[shown] = local
	return line
}
