package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
)

// ErrStale is the error of a run whose plan is not the one of [RunOptions.Expect].
var ErrStale = errors.New("the plan has changed since it was shown")

// Digest stands for what a run would do now.
func (r *Result) Digest() string {
	hash := sha256.New()
	r.Plan.Describe(hash)
	// The plan does not describe the new content of a file with resolved secrets, so the definitions do.
	for _, server := range r.Servers {
		_ = json.NewEncoder(hash).Encode(server.Server) // a server always marshals
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// checkExpected fails if a run was to apply another plan than this.
func (r *runner) checkExpected(ctx context.Context, result *Result) (err error) {
	// What follows the end of a merge conflict could not be shown beforehand.
	if r.options.Expect == "" || len(r.resolved) > 0 {
		return nil
	}
	// The plan that was shown had probed nothing, and a probe may skip servers or find transports.
	if r.probed != nil {
		result, err = Plan(ctx, r.env, r.options)
		if err != nil {
			return err
		}
	}
	if result.Digest() != r.options.Expect {
		return ErrStale
	}
	return nil
}
