package servicemanager

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// oauthCode matches the standard's error codes, the only part of a rejection that is quoted.
var oauthCode = regexp.MustCompile(`^(invalid_(request|client|grant|scope)|unauthorized(_client)?|unsupported_grant_type|access_denied)$`)

// tokens caches a client's token. The library's own cache takes no context.
type tokens struct {
	config  clientcredentials.Config
	http    *http.Client
	call    *sharedCall
	current atomic.Pointer[oauth2.Token]
}

func newTokens(a Access, client *http.Client) *tokens {
	return &tokens{
		config: clientcredentials.Config{ClientID: a.ClientID, ClientSecret: a.Secret, TokenURL: a.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
		http:   client,
		call:   newSharedCall(),
	}
}

// get returns a token other than rejected, which may be nil.
func (t *tokens) get(ctx context.Context, rejected *oauth2.Token) (*oauth2.Token, error) {
	needed := func() bool { return !t.current.Load().Valid() || t.current.Load() == rejected }
	err := t.call.do(ctx, needed, func() error {
		ctx, cancel := context.WithTimeout(context.WithValue(ctx, spanKey{}, "Token"), readTimeout)
		defer cancel()
		token, err := t.config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.http))
		if err != nil {
			return fault.AboutCredentials(errors.WithMessage(explainToken(err), "cannot get a token for Service Manager"))
		}
		t.current.Store(token)
		return nil
	})
	return t.current.Load(), err
}

// zone returns a digest of the current token's identity zone, or "" if it names none. The
// token comes straight from its issuer, so its signature needs no check.
func (t *tokens) zone() string {
	parts := strings.Split(cmp.Or(t.current.Load(), &oauth2.Token{}).AccessToken, ".")
	if len(parts) != 3 {
		return ""
	}
	var claims struct {
		Zone string `json:"zid"`
	}
	document, _ := base64.RawURLEncoding.DecodeString(parts[1])
	if json.Unmarshal(document, &claims) != nil || claims.Zone == "" {
		return ""
	}
	return owner.Hash(claims.Zone)
}

func explainToken(err error) error {
	rejection := new(oauth2.RetrieveError)
	if !errors.As(err, &rejection) {
		return outbound.Explain(err)
	}
	switch status := rejection.Response.StatusCode; {
	case status == http.StatusTooManyRequests:
		return fault.Throttledf(outbound.RetryAfter(rejection.Response.Header.Get("Retry-After"), time.Now()), "the token service is limiting the rate of calls")
	case status >= http.StatusInternalServerError:
		return errors.Errorf("the token service answered with HTTP status %d", status)
	case oauthCode.MatchString(rejection.ErrorCode):
		return fault.Invalidf("the token service rejected the credentials (%s); correct or renew them", rejection.ErrorCode)
	default:
		err := fault.Invalidf("the token service answered with HTTP status %d; check tokenurl and the credentials", status)
		if status == http.StatusUnauthorized {
			return err
		}
		return fault.Unanswered(err)
	}
}
