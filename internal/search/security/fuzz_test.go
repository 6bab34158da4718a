package security

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/semaphore"
)

// A received is a request as a server parses it.
type received struct {
	Path            []string
	Query           url.Values
	Login, Password string
}

type recorder struct {
	last received
}

func (l *recorder) RoundTrip(sent *http.Request) (*http.Response, error) {
	var wire bytes.Buffer
	if err := sent.Write(&wire); err != nil {
		return nil, err
	}
	r, err := http.ReadRequest(bufio.NewReader(&wire))
	if err != nil {
		return nil, err
	}
	l.last = received{Query: r.URL.Query()}
	for segment := range strings.SplitSeq(r.URL.EscapedPath()[1:], "/") {
		segment, _ = url.PathUnescape(segment)
		l.last.Path = append(l.last.Path, segment)
	}
	_, l.last.Login, _ = r.BasicAuth()
	var body struct{ Password string }
	_ = json.NewDecoder(r.Body).Decode(&body)
	l.last.Password = body.Password
	// This passes for the reply to any of the requests.
	const reply = `{"found":true,"api_keys":[],"tokens":{},"error_count":0,"username":"a"}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reply))}, nil
}

// FuzzRequests checks that any text stays one segment of a path, one value of a query, or one password.
func FuzzRequests(f *testing.F) {
	for _, seed := range []string{`a"b', c`, "a\r\nX-B: c", "größe 日本語", "../_all?a=b&owner=true#%2F+;"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || !utf8.ValidString(text) {
			t.Skip()
		}
		l := &recorder{}
		c := &Client{server: &server{http: &http.Client{Transport: l}, writingUsers: semaphore.NewWeighted(1), writingRoles: semaphore.NewWeighted(1)}, url: "https://a.test", login: Login{Username: "admin", Password: text}}
		check := func(err error, want received) {
			t.Helper()
			want.Login = text
			if diff := cmp.Diff(want, l.last, cmpopts.EquateEmpty()); diff != "" || err != nil {
				t.Fatalf("error %v; (-want +got):\n%s", err, diff)
			}
		}
		ctx := t.Context()
		check(Elastic{c}.PutUser(ctx, text, User{}, text), received{Path: []string{"_security", "user", text}, Password: text})
		check(Elastic{c}.DeleteRole(ctx, text), received{Path: []string{"_security", "role", text}})
		check(Elastic{c}.DeleteToken(ctx, "a/"+text, text), received{Path: []string{"_security", "service", "a", text, "credential", "token", text}})
		check(OpenSearch{c}.PutUser(ctx, text, User{}, text), received{Path: []string{"_plugins", "_security", "api", "internalusers", text}, Password: text})
		_, err := Elastic{c}.Keys(ctx, text)
		check(err, received{Path: []string{"_security", "api_key"}, Query: url.Values{"name": {text}}})
	})
}
