package payload

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxDepth = 100

// An object is decoded JSON, with numbers as json.Number.
type object = map[string]any

// decodeObject decodes one JSON object. Its errors never quote the input.
func decodeObject(data []byte) (object, error) {
	if text.JSONDepth(data) > maxDepth {
		return nil, errors.New("it is nested deeper than the limit of 100")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var o object
	if err := decoder.Decode(&o); err != nil {
		return nil, errors.New("it " + text.JSONFault(string(data), err))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("it has more text after its JSON object")
	}
	return o, nil
}

// encode is for values that came from JSON or are made of strings, which cannot
// fail. Like SAP's operator, it sorts keys and escapes <, > and &.
func encode[T any](value T) []byte {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // See above.
	return encoded
}
