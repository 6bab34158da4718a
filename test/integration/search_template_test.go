package integration

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const beatTemplate = `stringData:
  ES_HOST: {{ .credentials.url | quote }}
  ES_API_KEY: {{ .credentials.apiKeyPair | quote }}
  ES_CA: {{ index .credentials "ca.crt" | quote }}
  ABOUT: {{ printf "%s %s %s" .credentials.host .credentials.port .credentials.version }}
`

func withTemplate(template string) func(*association) {
	return func(a *association) { a.Spec.ForProvider.SecretTemplate = template }
}

// asBeat returns the login that a Beat makes of the Secret from beatTemplate.
func (l login) asBeat() login {
	return login{"url": l["ES_HOST"], "ca.crt": l["ES_CA"], "api-key": base64.StdEncoding.EncodeToString([]byte(l["ES_API_KEY"]))}
}

func TestAssociationTemplate(t *testing.T) {
	e := newSearch(t)
	running := e.start()
	c, server := e.logs(eck)
	windows := "\ufeff" + strings.ReplaceAll(beatTemplate, "\n", "\r\n")
	a := e.established("app", "credential: {type: APIKey, "+ownIndices+"}", withTemplate(windows))
	first, hash := e.login(a), a.Status.AtProvider.SecretHash
	e.Check(harness.Diff("keys", []string{"ABOUT", "ES_API_KEY", "ES_CA", "ES_HOST"}, first.keys()))
	about := "logs-es-http." + e.Namespace + ".svc 9200 "
	e.Check(harness.Diff("ABOUT", about+"9.1.0", first["ABOUT"]))
	e.awaitRead(first.asBeat(), "$NS.x", 200)
	annotations := fmt.Sprint(e.secretOf(a).Annotations)
	for _, form := range []string{first["ES_API_KEY"], first.asBeat().secret()} {
		e.Check(harness.Diff("the key is in an annotation", false, strings.Contains(annotations, form)))
	}

	// The cluster shows a key only once, so a new process has only the Secret to render it from.
	running.Stop()
	running = e.start(harness.Poll(fastPoll))
	e.patch(c, forProvider("version: 9.2.0"))
	e.awaitKey(a, "ABOUT", about+"9.2.0")
	e.Check(harness.Diff("the key after a restart", first["ES_API_KEY"], e.login(a)["ES_API_KEY"]))
	e.Check(harness.Diff("the hash after an upgrade", hash, a.Status.AtProvider.SecretHash))
	e.checkNoWrites(running, "app")

	e.patch(a, forProvider("secretTemplate: null"))
	e.awaitKey(a, "api-key", first.asBeat().secret())
	e.Check(harness.Diff("keys without a template", []string{"api-key", "ca.crt", "url", "version"}, e.login(a).keys()))
	e.Check(harness.Diff("a sealed copy is left", false, strings.Contains(fmt.Sprint(e.secretOf(a).Annotations), "sealed")))

	e.Edit(a, func() { withTemplate(beatTemplate)(a) })
	e.awaitKey(a, "ES_API_KEY", first["ES_API_KEY"])
	e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
	e.awaitRead(first.asBeat(), "$NS.x", 401)
	e.Eventually(func() string {
		return harness.Diff("a search", 200, e.try(e.login(a).asBeat(), "GET", "/$NS.x/_search"))
	})
	e.awaitLeft(server, 1)
}

func TestTemplatedUserGetsItsPasswordBack(t *testing.T) {
	e := newSearch(t)
	running := e.start()
	_, server := e.logs(openSearch)
	a := e.established("app", "credential: {"+ownIndices+"}", withTemplate(`stringData: {header: '{{ printf "%s:%s" .credentials.username .credentials.password | b64enc }}'}`))
	pair, err := base64.StdEncoding.DecodeString(e.login(a)["header"])
	e.Must(err)
	user, password, _ := strings.Cut(string(pair), ":")
	running.Stop()
	server.ForgetUsers()
	e.start()
	e.awaitRead(login{"username": user, "password": password}.at(server), "$NS.x", 200)
}

func TestTemplateWithOnlyMetadataKeepsTheDefaultKeys(t *testing.T) {
	e := newSearch(t)
	e.start()
	e.logs(eck)
	a := e.established("app", "")
	before, hash := e.login(a), a.Status.AtProvider.SecretHash
	e.Edit(a, func() { withTemplate("metadata: {labels: {team: a}}")(a) })
	e.Eventually(func() string { return harness.Diff("the label", "a", e.secretOf(a).Labels["team"]) })
	e.AwaitSettled(a)
	e.Check(harness.Diff("the data", before, e.login(a)))
	e.Check(harness.Diff("the hash", hash, a.Status.AtProvider.SecretHash))
}

func TestBadTemplateIssuesAndLosesNothing(t *testing.T) {
	e := newSearch(t)
	e.start()
	_, server := e.logs(eck)
	working := e.established("working", "credential: {type: APIKey}")
	before := e.login(working)
	for name, tc := range map[string]struct{ template, says string }{
		"syntax":        {"stringData: {a: {{ .credentials.url }", "correct secretTemplate"},
		"no-such-key":   {"stringData: {a: '{{ .credentials.password }}'}", ".credentials has api-key, apiKeyID, apiKeyPair, ca.crt, host, port, url, version"},
		"no-credential": {"stringData: {a: '{{ .credentials.apiKeyID }}'}", "leaves the credential's api-key out"},
		"not-a-secret":  {"spec: {a: b}", "other fields"},
	} {
		a := e.associate(name, "credential: {type: APIKey}", withTemplate(tc.template))
		e.Await(a, failed(tc.says))
		e.Edit(working, func() { withTemplate(tc.template)(working) })
		e.Await(working, harness.Invalid(tc.says), harness.Ready())
		e.Check(harness.Diff("the Secret after the edit "+name, before, e.login(working)))
	}
	e.awaitLeft(server, 1)
}

func TestTemplateOfAUserNeedsItsName(t *testing.T) {
	e := searchIn(oneNamespace(t))
	e.start()
	e.externalCluster(searchsim.Elasticsearch)
	a := e.associate("app", toExt, withTemplate("stringData: {password: {{ .credentials.password | quote }}}"))
	e.Await(a, failed("leaves the credential's username out"))
}
