package outbound

import (
	"bytes"
	"io"
	"net/http"
	"strings"
)

// minRedacted keeps ordinary words from being redacted when an emulator's token is "test".
const minRedacted = 8

// A redactingTransport removes a request's credentials from an error reply. Gateways repeat
// headers in their errors. Our clients quote those errors, and redact only unencoded secrets.
type redactingTransport struct{ next http.RoundTripper }

func (t redactingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(r)
	_, credentials, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Some JSON encoders escape base64's padding, and others its slashes.
	credentials = strings.TrimRight(credentials, "=")
	if err != nil || resp.StatusCode < http.StatusBadRequest || len(credentials) < minRedacted {
		return resp, err
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	if err != nil {
		return nil, withFixedText(err)
	}
	for _, form := range []string{credentials, strings.ReplaceAll(credentials, "/", `\/`)} {
		body = bytes.ReplaceAll(body, []byte(form), []byte("[redacted]"))
	}
	resp.Header.Del("Content-Length")
	resp.Body = io.NopCloser(bytes.NewReader(body))
	resp.ContentLength = int64(len(body))
	return resp, nil
}
