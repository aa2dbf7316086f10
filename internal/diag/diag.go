// Package diag turns errors into diagnostics.
package diag

import (
	"errors"

	"github.com/mcpipe/mcpipe/sdk"
)

// From returns the diagnostic inside an error, or else one made of its text, with the severity [sdk.Error].
func From(err error) sdk.Diagnostic {
	failure := sdk.Diagnostic{Summary: err.Error()}
	errors.As(err, &failure)
	failure.Severity = sdk.Error
	return failure
}
