package storybook

import (
	"regexp"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/evanw/esbuild/pkg/api"

	"github.com/mcpipe/mcpipe/sdk"
)

// compile turns one JavaScript or TypeScript file into a guarded CommonJS function.
func compile(path, name, source string) (*goja.Program, error) {
	loader := api.LoaderJSX
	switch {
	case strings.HasSuffix(path, "ts"):
		loader = api.LoaderTS
	case strings.HasSuffix(path, "tsx"):
		loader = api.LoaderTSX
	}
	result := api.Transform(source, api.TransformOptions{
		Loader: loader, Format: api.FormatCommonJS, Target: api.ES2020,
		Supported: map[string]bool{"dynamic-import": false, "async-generator": false, "for-await": false},
		Define:    map[string]string{"import.meta": guardObject + ".meta"},
		// Top-level variables live in an object, where reading one can be made to fail.
		Banner:     "(function (exports, require, module, __filename, __dirname, " + guardObject + ") { with (" + guardObject + ".scope) {",
		Footer:     "}})",
		Sourcefile: name, Sourcemap: api.SourceMapInline, SourcesContent: api.SourcesContentExclude,
	})
	if len(result.Errors) > 0 {
		first := result.Errors[0]
		diagnostic := sdk.Diagnostic{File: path, Summary: first.Text}
		if strings.HasPrefix(first.Text, "Top-level await") {
			diagnostic.Summary = "mcpipe does not provide top-level await"
		}
		if first.Location != nil {
			diagnostic.Line = first.Location.Line
		}
		return nil, diagnostic
	}
	code := string(result.Code)
	program, err := goja.Parse(name, code)
	if err != nil {
		return nil, sdk.Diagnostic{File: path, Summary: err.Error()}
	}
	// esbuild has parsed the source by itself, so nothing in it can close the banner's braces.
	wrapper := program.Body[0].(*ast.ExpressionStatement).Expression.(*ast.FunctionLiteral)
	body := wrapper.Body.List[0].(*ast.WithStatement).Body.(*ast.BlockStatement)
	guards := guards{code: code, word: regexp.MustCompile(`([\w$]+|\()( [-+*/|&?]*= |\+\+|--)?`), functions: map[string]string{}}
	body.List = guards.statements(body.List)
	return goja.CompileAST(program, false)
}
