package outbound

import (
	"io"
	"net/http"
)

// maxValues matters because three bytes of JSON can decode into a struct of hundreds.
const maxValues = 1_000_000

// counted ends a reply that has too many values. Its count is an upper bound, since
// punctuation within strings counts too.
type counted struct {
	io.ReadCloser

	values int
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	for _, b := range p[:n] {
		if b == ',' || b == '{' || b == '[' {
			c.values++
		}
	}
	if c.values > maxValues {
		return 0, &http.MaxBytesError{Limit: maxValues}
	}
	return n, err
}
