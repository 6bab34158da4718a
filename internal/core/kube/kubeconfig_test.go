package kube

import (
	"fmt"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/lib/text/texttest"
)

func TestParseKubeconfig(t *testing.T) {
	file := func(cluster, user string) string {
		return "apiVersion: v1\nkind: Config\nclusters: [{name: c, cluster: {" + cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\ncontexts: [{name: x, context: {cluster: c, user: u}}]\n"
	}
	const server, token = "server: 'https://api.example.com'", "token: hunter2"
	cases := map[string]struct{ file, want string }{
		"OnlyContext":  {file(server, token), ""},
		"Exec":         {file(server, "exec: {command: aws}"), "names a command"},
		"Plugin":       {file(server, "auth-provider: {name: gcp}"), "auth plugin"},
		"TokenFile":    {file(server, "tokenFile: /token"), "names a file"},
		"KeyFile":      {file(server, "client-key: /key"), "names a file"},
		"CAFile":       {file(server+", certificate-authority: /ca", token), "names a file"},
		"Proxy":        {file(server+", proxy-url: 'http://proxy'", token), "proxy-url"},
		"PlainHTTP":    {file("server: 'http://api.example.com'", token), "https URL"},
		"NoContext":    {file(server, token) + "current-context: other\n", "current-context"},
		"Empty":        {"", "it is empty"},
		"Tab":          {"kind: Config\nusers:\n\t- hunter2", "breaks at line 3"},
		"Latin1":       {"# f\xfcr\n" + file(server, token), "neither UTF-8"},
		"NoData":       {file(server+", certificate-authority-data: -----BEGIN", token), "not base64"},
		"Redacted":     {file(server, "token: REDACTED"), "--raw"},
		"WrappedToken": {file(server, `token: "hunter2\nx"`), "a line break"},
		"Garbage":      {"hunter2: [", "not a kubeconfig"},
	}
	for encoding, saved := range texttest.Saved("# für Größe\n" + file(server, token)) {
		cases[encoding] = struct{ file, want string }{file: saved}
	}
	for name, tc := range cases {
		cfg, err := ParseKubeconfig([]byte(tc.file))
		switch got := fmt.Sprint(err); {
		case tc.want == "" && (err != nil || cfg.Host != "https://api.example.com" || cfg.BearerToken != "hunter2"):
			t.Errorf("%s: got %v, %v", name, cfg, err)
		case !strings.Contains(got, tc.want) || strings.Contains(got, "hunter2"):
			t.Errorf("%s: want the error %q, got %v", name, tc.want, err)
		}
	}
}
