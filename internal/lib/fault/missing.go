package fault

import (
	"context"

	"github.com/pkg/errors"
)

// A MissingError is a wait for something that the user has named, and that does not exist. It may
// be on its way, or misspelt. So unlike a wait for a slow operation, it becomes a failure in time.
type MissingError struct {
	error

	// Suggest returns what the user may have meant, or "". It is optional, and may make calls.
	Suggest func(context.Context) string
	// Target says that it is the resource's target, for which the reconciler can look itself.
	Target bool
}

func (e *MissingError) Unwrap() error { return e.error }

// Missing marks a Waiting fault as a MissingError.
func Missing(wait error) error { return &MissingError{error: wait} }

// MissingTarget is Missing for a resource's target, if that is one of the provider's kinds.
func MissingTarget(wait error) error { return &MissingError{error: wait, Target: true} }

// MissingLike is Missing with a suggestion.
func MissingLike(wait error, suggest func(context.Context) string) error {
	return &MissingError{error: wait, Suggest: suggest}
}

// AsMissing returns nil unless err is a wait for something that is missing.
func AsMissing(err error) *MissingError {
	var missing *MissingError
	if !Is(err, Waiting) || !errors.As(err, &missing) {
		return nil
	}
	return missing
}
