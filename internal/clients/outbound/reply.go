package outbound

import (
	"bytes"
	"io"

	"github.com/providerappstack/provider-appstack/internal/fault"
)

// maxValues matters because three bytes of JSON can decode into a struct of hundreds.
const maxValues = 1_000_000

// ReadJSON reads a reply that is to be decoded. Its count of values is an upper bound,
// since punctuation within strings counts too.
func ReadJSON(body io.Reader) ([]byte, error) {
	content, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	if bytes.Count(content, []byte(","))+bytes.Count(content, []byte("{"))+bytes.Count(content, []byte("[")) > maxValues {
		return nil, fault.Invalidf("the reply has more than the limit of 1,000,000 values; check the URL")
	}
	return content, nil
}
