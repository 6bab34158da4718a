package operator

import (
	"bytes"
	"net/http"
	"strings"
	"testing"
)

// FuzzParseDescribed builds the request that an accepted Secret would lead to.
func FuzzParseDescribed(f *testing.F) {
	const block = "-----BEGIN X-----\r\nYQ==\r\n-----END X-----\r\n"
	f.Add("https://a.test:9200/x/\n", "größe", " \"a\", b:\n", "YQ==", strings.ReplaceAll(block, "X", "CERTIFICATE")+strings.ReplaceAll(block, "X", "PRIVATE KEY"))
	f.Add("http://a.test", "a:b", "", "", "")
	f.Fuzz(func(t *testing.T, address, username, password, key, ca string) {
		d, err := ParseDescribed(map[string][]byte{
			KeyURL: []byte(address), KeyUsername: []byte(username), KeyPassword: []byte("hunter2" + password), KeyAPIKey: []byte(key), KeyCA: []byte(ca),
		})
		if err != nil {
			if strings.Contains(err.Error(), "hunter") {
				t.Fatalf("the error quotes a value: %v", err)
			}
			return
		}
		r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, d.URL+"/_security", nil)
		if err != nil || !strings.HasSuffix(r.URL.Path, "/_security") || r.URL.User != nil {
			t.Fatalf("accepted the URL %q: %v", d.URL, err)
		}
		r.SetBasicAuth(d.Username, d.Password)
		if username, password, _ := r.BasicAuth(); username != d.Username || password != d.Password {
			t.Fatalf("a server would read %q and %q as %q and %q", d.Username, d.Password, username, password)
		}
		if bytes.Contains(d.CA, []byte("PRIVATE KEY")) || !bytes.Equal(Certificates(d.CA), d.CA) {
			t.Fatalf("would publish %q", d.CA)
		}
	})
}
