package testkit

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Contains fails the test unless the text holds each of the wanted pieces.
func Contains(tb testing.TB, text string, wanted ...string) {
	tb.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			tb.Errorf("missing %q in:\n%s", want, text)
		}
	}
}

// Lacks fails the test if the text holds any of the unwanted pieces.
func Lacks(tb testing.TB, text string, unwanted ...string) {
	tb.Helper()
	for _, piece := range unwanted {
		if strings.Contains(text, piece) {
			tb.Errorf("unwanted %q in:\n%s", piece, text)
		}
	}
}

// Must ends the test at an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Equal fails the test, with a diff, unless the two are deeply equal.
func Equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("(-want +got):\n%s", diff)
	}
}

// Absent fails the test if the project has any of the named files, links or folders.
func Absent(tb testing.TB, p *Project, names ...string) {
	tb.Helper()
	for _, name := range names {
		if _, err := os.Lstat(p.Path(name)); !errors.Is(err, fs.ErrNotExist) {
			tb.Errorf("%s exists", name)
		}
	}
}

// Tree maps each regular file below a folder to its content. The keys and the skipped folders are paths from dir, with slashes.
func Tree(tb testing.TB, dir string, skipped ...string) map[string]string {
	tb.Helper()
	root := os.DirFS(dir)
	files := map[string]string{}
	Must(tb, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(skipped, name):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		content, err := fs.ReadFile(root, name)
		files[name] = string(content)
		return err
	}))
	return files
}
