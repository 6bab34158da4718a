package expiry

import (
	"encoding/base64"
	"testing"
	"time"
)

func TestOfToken(t *testing.T) {
	token := func(claims string) string {
		return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	}
	for name, tc := range map[string]struct {
		token string
		want  time.Time
	}{
		"Expires":        {token(`{"exp": 1577836800.5}`), time.Unix(1577836800, 0)},
		"NeverExpires":   {token(`{"sub": "a"}`), time.Time{}},
		"BeyondRFC3339":  {token(`{"exp": 1e30}`), time.Time{}},
		"OfAnotherType":  {token(`{"exp": "soon"}`), time.Time{}},
		"NotAJSONToken":  {"a-static-token", time.Time{}},
		"NotEvenEncoded": {"a.!.c", time.Time{}},
	} {
		if got := OfToken(tc.token); !got.Equal(tc.want) {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
