package outbound

import (
	"bytes"
	"io"
	"net/http"
	"strings"
)

// minHidden spares ordinary words when an emulator's token is "test".
const minHidden = 8

// discreet takes a request's credentials out of its error reply. Gateways repeat headers in
// their errors, in an encoding that the clients, which quote those errors, do not look for.
type discreet struct{ next http.RoundTripper }

func (d discreet) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := d.next.RoundTrip(r)
	_, credentials, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Some JSON encoders escape the signs that end base64, and others its slashes.
	credentials = strings.TrimRight(credentials, "=")
	if err != nil || resp.StatusCode < http.StatusBadRequest || len(credentials) < minHidden {
		return resp, err
	}
	body, err := io.ReadAll(resp.Body)
	if _ = resp.Body.Close(); err != nil {
		return nil, scrub(err)
	}
	for _, spelling := range []string{credentials, strings.ReplaceAll(credentials, "/", `\/`)} {
		body = bytes.ReplaceAll(body, []byte(spelling), []byte("[redacted]"))
	}
	resp.Header.Del("Content-Length")
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return resp, nil
}
