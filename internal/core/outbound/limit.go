package outbound

import (
	"io"
	"net/http"
)

// maxValues limits the JSON values in a reply, because three bytes of JSON can decode
// into a struct of hundreds of bytes.
const maxValues = 1_000_000

// A limitingTransport limits the size of a reply, and the number of values in it.
type limitingTransport struct{ next http.RoundTripper }

func (t limitingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, withFixedText(err)
	}
	resp.Body = &valueCounter{ReadCloser: http.MaxBytesReader(nil, resp.Body, MaxReply)}
	return resp, nil
}

// A valueCounter fails once it has read too many values. Its count is an upper bound,
// since punctuation within strings counts too.
type valueCounter struct {
	io.ReadCloser

	values int
}

func (c *valueCounter) Read(p []byte) (int, error) {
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
