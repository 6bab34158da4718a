// Package fault classifies errors by what should happen next. An error with no
// class is a transient failure, and is retried with backoff.
package fault

import (
	"fmt"
	"time"

	"github.com/pkg/errors"
)

// A Class is a kind of fault. It is also the reason that conditions give.
type Class string

const (
	// Invalid needs a person to change something; the message says what.
	Invalid Class = "Invalid"
	// Waiting is no failure; the message names what is waited for.
	Waiting Class = "Waiting"
	// Throttled means that an external system asked for fewer calls.
	Throttled Class = "Throttled"
)

// An Error is a fault with a class. Its message is for users, so it holds no
// secret, and is the same each time the same thing is wrong.
type Error struct {
	Class Class
	// RetryAfter is the least delay that the external system asked for.
	RetryAfter time.Duration
	// Watched marks a wait whose end enqueues the resource, so it needs no polling.
	Watched bool
	// Retried marks a failed operation that is tried again. Synced shows it until a try succeeds.
	Retried bool
	// Unanswered marks a fault of any class in which the external system itself has not answered.
	Unanswered bool

	err error
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// Invalidf returns an Invalid fault.
func Invalidf(format string, args ...any) error {
	return &Error{Class: Invalid, err: fmt.Errorf(format, args...)}
}

// Retriedf returns an Invalid fault for an operation that has failed, and is tried again.
func Retriedf(format string, args ...any) error {
	return &Error{Class: Invalid, Retried: true, err: fmt.Errorf("%w; this is tried again, less and less often", fmt.Errorf(format, args...))}
}

// Waitingf returns a Waiting fault whose end is found by polling.
func Waitingf(format string, args ...any) error {
	return &Error{Class: Waiting, err: fmt.Errorf(format, args...)}
}

// Queuedf returns a Waiting fault whose end enqueues the resource.
func Queuedf(format string, args ...any) error {
	return &Error{Class: Waiting, Watched: true, err: fmt.Errorf(format, args...)}
}

// Throttledf returns a Throttled fault. A zero retryAfter leaves the delay to backoff.
func Throttledf(retryAfter time.Duration, format string, args ...any) error {
	return &Error{Class: Throttled, RetryAfter: retryAfter, err: fmt.Errorf(format, args...)}
}

// Unanswered returns a fault like err, for which IsOutage holds.
func Unanswered(err error) error {
	f := Of(err)
	f.Unanswered = true
	return &f
}

// Of returns the outermost fault in err's chain, or one with no class.
func Of(err error) Error {
	var f *Error
	if errors.As(err, &f) {
		return *f
	}
	return Error{err: err}
}

// IsOutage reports whether err may pass with no person's help, and says nothing about what exists.
func IsOutage(err error) bool {
	f := Of(err)
	return err != nil && (f.Class == "" || f.Class == Throttled || f.Unanswered)
}

// Is reports whether err is a fault of the given class.
func Is(err error, class Class) bool { return Of(err).Class == class }
