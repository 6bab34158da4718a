package fault

import "github.com/pkg/errors"

type correlated struct {
	error

	id string
}

func (c correlated) Unwrap() error { return c.error }

// WithCorrelationID adds the ID by which an external system's support can find a failed
// request. It differs on every try, so it is shown in events and logs, and not in the message.
func WithCorrelationID(err error, id string) error {
	if err == nil || id == "" {
		return err
	}
	return correlated{error: err, id: id}
}

// CorrelationID returns the ID that WithCorrelationID added to err's chain, or "".
func CorrelationID(err error) string {
	var c correlated
	errors.As(err, &c)
	return c.id
}
