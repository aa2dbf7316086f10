package sdk

import (
	"errors"
	"fmt"
	"slices"
)

// Severity says how much a [Diagnostic] matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Diagnostic is a message about the user's input. It is also an error: Load and
// Emit may return one, wrapped or not, and it keeps its position and remedy.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	// Summary gives the cause in one line, and never quotes a secret.
	Summary string `json:"summary"`
	// Remedy says what to do about it.
	Remedy string `json:"remedy,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	// Server names the server that the message is about, if there is one.
	Server string `json:"server,omitempty"`
	// Code, if set, names the kind of message for scripts, such as "policy-denied". It stays the same from release to release.
	Code string `json:"code,omitempty"`
	// Obstacle is set by an emitter if this keeps the client from starting servers.
	// `mcpipe doctor` then reports it as an error, whatever its severity in a run.
	Obstacle Obstacle `json:"-"`
}

// AmbiguousEntry is a loader's [Diagnostic.Code] for an entry that its client may read as another server. No policy allows one.
const AmbiguousEntry = "ambiguous-entry"

// DoubtfulSwitch is a loader's [Diagnostic.Code] for an entry that is switched off in a way that its client may ignore. An audit checks it all the same.
const DoubtfulSwitch = "doubtful-switch"

func (d Diagnostic) Error() string {
	switch {
	case d.File == "":
		return d.Summary
	case d.Line == 0:
		return d.File + ": " + d.Summary
	default:
		return fmt.Sprintf("%s:%d: %s", d.File, d.Line, d.Summary)
	}
}

// Failure returns the diagnostic inside an error, or else one made of its text, with the severity [Error].
func Failure(err error) Diagnostic {
	failure := Diagnostic{Summary: err.Error()}
	errors.As(err, &failure)
	failure.Severity = Error
	return failure
}

// Diagnostics is a list of messages, in the order in which they arose.
type Diagnostics []Diagnostic

// HasErrors reports whether any has the severity [Error].
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}
