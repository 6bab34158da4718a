package security

import (
	"crypto/tls"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

func TestTheChainIsAlwaysChecked(t *testing.T) {
	server := searchsim.Start(searchsim.Options{Names: []string{"logs.example.com"}})
	defer server.Close()
	ca, otherCA := server.CA(), searchsim.NewAuthority().CertPEM
	const untrusted, misnamed = "unknown authority", "not logs.svc"
	for name, tc := range map[string]struct {
		endpoint Endpoint
		want     string
	}{
		"OwnCA":                      {Endpoint{CA: ca, OwnCA: true}, ""},
		"AnotherServerOfTheOperator": {Endpoint{CA: ca, OwnCA: true, Names: "shop.example.com"}, misnamed},
		"AnotherOperatorsCA":         {Endpoint{CA: otherCA, OwnCA: true}, untrusted},
		"OwnCAThatIsMissing":         {Endpoint{OwnCA: true}, untrusted},
		"KnownName":                  {Endpoint{CA: ca, Names: "a.example.com logs.example.com"}, ""},
		"KnownNameOfAnotherCA":       {Endpoint{CA: otherCA, Names: "logs.example.com"}, untrusted},
		"KnownNameWithNoCA":          {Endpoint{Names: "logs.example.com"}, untrusted},
		"AnotherServerOfTheSameCA":   {Endpoint{CA: ca, Names: "shop.example.com"}, misnamed},
		"DescribedCluster":           {Endpoint{CA: ca}, misnamed},
	} {
		tc.endpoint.URL = "https://logs.svc:9200"
		dialer := tls.Dialer{Config: tc.endpoint.tls()}
		dialer.Config.ServerName = "logs.svc"
		connection, err := dialer.DialContext(t.Context(), "tcp", strings.TrimPrefix(server.URL, "https://"))
		switch {
		case err == nil && tc.want == "":
			_ = connection.Close()
		case err == nil || tc.want == "" || !strings.Contains(err.Error(), tc.want):
			t.Errorf("%s: want %q, got %v", name, tc.want, err)
		}
	}
}
