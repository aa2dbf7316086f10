package storybook

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/track"
)

//go:embed runtime.js
var runtimeSource string

//go:embed node.js
var nodeSource string

// evaluate runs a main file, and returns its refs.
func evaluate(ctx context.Context, main string, env map[string]string) (finding, error) {
	type outcome struct {
		finding
		err error
	}
	vm := goja.New()
	vm.SetMaxCallStackSize(1000)
	vm.SetTimeSource(func() time.Time {
		track.Uncacheable()
		return time.Now() //nolint:forbidigo // The reply is not cached.
	})
	vm.SetRandSource(func() float64 {
		track.Uncacheable()
		return rand.Float64()
	})
	done := make(chan outcome, 1)
	go func() {
		host := &host{vm: vm, root: filepath.Dir(filepath.Dir(main))}
		refs, err := host.run(main, env)
		done <- outcome{finding{refs: refs, main: main, files: sortedSet(host.files), variables: sortedSet(host.variables)}, err}
	}()
	select {
	case result := <-done:
		return result.finding, result.err
	case <-ctx.Done():
		// Do not wait for the script: a regular expression that backtracks cannot be interrupted.
		vm.Interrupt(nil)
		return finding{main: main, files: []string{main}}, context.Cause(ctx)
	}
}

func (h *host) run(main string, env map[string]string) ([]ref, error) {
	h.vm.SetFieldNameMapper(goja.UncapFieldNameMapper())
	script, err := h.vm.RunScript("runtime", "(function (host, main, environment) {"+nodeSource+runtimeSource+"\n})")
	if err != nil {
		return nil, err
	}
	start, _ := goja.AssertFunction(script)
	value, err := start(nil, h.vm.ToValue(h), h.vm.ToValue(main), h.vm.ToValue(env))
	if overflow := new(goja.StackOverflowError); errors.As(err, &overflow) {
		return nil, errors.New("its functions call each other without end")
	} else if err != nil {
		return nil, err
	}
	switch promise := value.Export().(*goja.Promise); promise.State() {
	case goja.PromiseStateFulfilled:
		return parseRefs([]byte(promise.Result().String()))
	case goja.PromiseStateRejected:
		return nil, h.failure(promise.Result().ToObject(h.vm))
	default:
		return nil, errors.New("it waits for a promise that never settles")
	}
}

// failure turns a JavaScript error into a diagnostic with the file and line.
func (h *host) failure(thrown *goja.Object) error {
	var diagnostic sdk.Diagnostic
	if wrapped := thrown.Get("value"); wrapped != nil {
		if err, ok := wrapped.Export().(error); ok && errors.As(err, &diagnostic) {
			return diagnostic
		}
	}
	diagnostic.Summary = fmt.Sprint(thrown.Get("message"))
	if frame := regexp.MustCompile(scriptPrefix + `(\d+):(\d+):`).FindStringSubmatch(fmt.Sprint(thrown.Get("stack"))); frame != nil {
		if index, _ := strconv.Atoi(frame[1]); index < len(h.scripts) {
			diagnostic.File = h.scripts[index]
			diagnostic.Line, _ = strconv.Atoi(frame[2])
		}
	}
	return diagnostic
}

// asDiagnostic says that the refs are not known, why, and how to do without the file.
func asDiagnostic(err error, main string) sdk.Diagnostic {
	diagnostic := sdk.Diagnostic{Summary: err.Error()}
	errors.As(err, &diagnostic)
	if diagnostic.Remedy == "" {
		diagnostic.Summary = "cannot work out the refs: " + diagnostic.Summary
		diagnostic.Remedy = giveRefs
	}
	diagnostic.File = cmp.Or(diagnostic.File, main)
	diagnostic.Severity = sdk.Error
	return diagnostic
}
