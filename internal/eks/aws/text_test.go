package aws

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
)

func TestSpecialCharactersAreEscaped(t *testing.T) {
	const text = "a\"b', c/../d?e=f&g+h#%41\r\ngröße <日本語>"
	received := map[string]string{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		segments := strings.Split(r.URL.EscapedPath(), "/")
		switch {
		case r.URL.Path == "/":
			received["session tag"] = r.PostFormValue("Tags.member.1.Value")
			received["external ID"] = r.PostFormValue("ExternalId")
			_, _ = io.WriteString(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey>`+
				`<SessionToken>c</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`)
			return
		case r.Method == http.MethodPost:
			var body struct{ Tags map[string]string }
			_ = json.NewDecoder(r.Body).Decode(&body)
			received["tag"] = body.Tags[text]
		case segments[1] == "tags":
			received["tag key"] = strings.Join(r.URL.Query()["tagKeys"], "|")
		default:
			received["profile"], _ = url.PathUnescape(segments[len(segments)-1])
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()

	access := Access{Endpoint: server.URL, Keys: &Keys{AccessKeyID: id, SecretAccessKey: secret}, Chain: []v1alpha1.AssumeRole{{
		RoleARN: "arn:aws:iam::111122223333:role/a", ExternalID: text, Tags: []v1alpha1.SessionTag{{Key: "a", Value: text}},
	}}}
	c, err := NewCache(outbound.New(true, prometheus.NewRegistry(), noop.NewTracerProvider())).Client(t.Context(), access, "eu-west-1")
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{
		c.Tag(t.Context(), "arn", map[string]string{text: text}), c.Untag(t.Context(), "arn", []string{text}), c.DeleteProfile(t.Context(), "a", text),
	} {
		if err != nil {
			t.Error(err)
		}
	}
	if diff := cmp.Diff(map[string]string{"session tag": text, "external ID": text, "tag": text, "tag key": text, "profile": text}, received); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
