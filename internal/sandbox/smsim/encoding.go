package smsim

import (
	"bytes"
	"encoding/json"
)

// reencode passes a document through Go's generic JSON types, as Service Manager does
// with parameters and credentials. That sorts keys, and rounds numbers to a float64.
func reencode(document json.RawMessage) json.RawMessage {
	var value any
	if json.Unmarshal(document, &value) != nil {
		return document
	}
	return respond(0, value).body
}

// decode reports whether the body is valid. Unless Lenient is set, it has no unknown field.
func decode[T any](r request) (T, bool) {
	var body T
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	if !r.account.conditions.Lenient {
		decoder.DisallowUnknownFields()
	}
	err := decoder.Decode(&body)
	return body, err == nil
}
