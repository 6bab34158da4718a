package outbound

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	// minRedacted keeps ordinary words from being redacted when an emulator's token is "test".
	minRedacted = 8
	// minHidden keeps short secrets from redacting the digits and short words of a message.
	minHidden = 4
	// MaxQuoted is how many characters Quote keeps.
	MaxQuoted = 400
)

// Quote is how a server's words get into a message. It shortens them, and leaves out the secrets
// of the reconcile in ctx, whichever call they answer. It also leaves out the client's own.
func Quote(ctx context.Context, words string, clientSecrets ...string) string {
	var all []string
	for _, secret := range slices.Concat(scope.From(ctx).Secrets(), clientSecrets) {
		if len(secret) >= minHidden {
			all = append(all, spellings(secret)...)
		}
	}
	return text.Shorten(text.Redact(words, all), MaxQuoted)
}

// spellings returns the forms in which a server may repeat a secret.
func spellings(secret string) []string {
	asJSON, _ := json.Marshal(secret) //nolint:errchkjson // A string always encodes.
	asGo := strconv.Quote(secret)
	return []string{
		// The conversion replaces each byte that is not UTF-8, as decoding the message from JSON did.
		string([]rune(secret)),
		string(asJSON[1 : len(asJSON)-1]),
		asGo[1 : len(asGo)-1],
		url.QueryEscape(secret),
		url.PathEscape(secret),
		base64.RawStdEncoding.EncodeToString([]byte(secret)),
	}
}

// A redactingTransport removes a request's credentials from an error reply. Gateways repeat
// headers in their errors, in an encoding that Quote cannot know.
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
