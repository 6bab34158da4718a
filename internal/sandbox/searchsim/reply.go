package searchsim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

type reply struct {
	status int
	body   []byte
	plain  bool
}

func respond[T any](status int, body T) reply {
	return reply{status: status, body: must(json.Marshal(body))}
}

func ok[T any](body T) reply { return respond(http.StatusOK, body) }

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if r.plain {
		w.Header().Set("Content-Type", "text/plain; charset=UTF-8")
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body)
}

type cause struct {
	RootCause []cause `json:"root_cause,omitempty"`
	Type      string  `json:"type"`
	Reason    string  `json:"reason"`
}

type failure[T any] struct {
	Error  T   `json:"error"`
	Status int `json:"status"`
}

func refuse(status int, kind, format string, args ...any) reply {
	reason := fmt.Sprintf(format, args...)
	return respond(status, failure[cause]{cause{[]cause{{Type: kind, Reason: reason}}, kind, reason}, status})
}

// bare is an error of the HTTP layer, whose error field is a string.
func bare(status int, reason string) reply { return respond(status, failure[string]{reason, status}) }

func illegal(format string, args ...any) reply {
	return refuse(http.StatusBadRequest, "illegal_argument_exception", format, args...)
}

func invalid(format string, args ...any) reply {
	return refuse(http.StatusBadRequest, "action_request_validation_exception", "Validation Failed: 1: %s;", fmt.Sprintf(format, args...))
}

func unparsable(err error) reply {
	return refuse(http.StatusBadRequest, "parse_exception", "failed to parse the request: %v", err)
}

func found(yes bool) reply {
	if yes {
		return ok(map[string]bool{"found": true})
	}
	return respond(http.StatusNotFound, map[string]bool{"found": false})
}

// Error returns a reply in the engines' common error shape, for use in a sim.Fault.
func Error(status int, kind, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { refuse(status, kind, "%s", reason).write(w) }
}

// decode refuses unknown keys, as both engines do.
func decode[T any](body []byte) (T, error) {
	var value T
	if len(body) == 0 {
		return value, errors.New("request body is required")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&value)
	return value, err
}

// list keeps an empty list from being written as null.
func list[T any](items []T) []T { return append([]T{}, items...) }
