package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// awaitWarning waits for a warning with some words, in the status and as an event.
func (e *search) awaitWarning(a *association, says ...string) {
	e.Helper()
	saysAll := func(message string) bool {
		return !slices.ContainsFunc(says, func(words string) bool { return !strings.Contains(message, words) })
	}
	e.Eventually(func() string {
		e.Must(e.Reload(a))
		hasEvent := slices.ContainsFunc(e.Events(), func(event corev1.Event) bool {
			return event.InvolvedObject.Name == a.Name && event.Type == corev1.EventTypeWarning && saysAll(event.Message)
		})
		if !hasEvent || !slices.ContainsFunc(a.Warnings(), saysAll) {
			return fmt.Sprintf("want a warning and an event with %q, have %q", says, a.Warnings())
		}
		return ""
	})
}

func TestGeneratedCertificateWithoutTheServicesName(t *testing.T) {
	e := newSearch(t)
	e.start(harness.Poll(fastPoll))
	c := e.cluster("logs", "{operator: OpenSearch, version: 2.19.0, nodePools: [{name: all, count: 3}], overrides: {general: {serviceName: search-api}}}")
	e.AwaitSettled(c)
	a := e.established("app", "credential: {"+ownIndices+"}")
	server := e.operators.Server(e.Namespace, "logs")
	e.awaitRead(e.login(a).at(server), "$NS.x", 200)
	e.awaitWarning(a, "logs."+e.Namespace+".svc", "not search-api."+e.Namespace+".svc", "customFQDN")

	e.patch(c, forProvider("url: '"+server.URL+"'"))
	e.awaitKey(a, "url", server.URL)
	// The status is written after the Secret.
	e.Eventually(func() string {
		e.Must(e.Reload(a))
		return harness.Diff("warnings for a URL that is in the certificate", nil, a.Warnings())
	})
}

func TestOwnersCertificateForAPublicName(t *testing.T) {
	e := newSearch(t)
	e.start(harness.Poll(fastPoll))
	authority := searchsim.NewAuthority()
	certificate, key := authority.Issue("public", "logs.example.com")
	e.Secret("public", map[string]string{"tls.crt": certificate, "tls.key": key, "ca.crt": authority.CertPEM})
	c := e.cluster("logs", "{operator: ECK, version: 9.1.0, nodePools: [{name: all, count: 1}], overrides: {http: {tls: {certificate: {secretName: public}}}}}")
	e.AwaitSettled(c)
	e.awaitWarning(e.established("app", ""), "[logs.example.com]", "not logs-es-http.")
}

func TestClusterOfECKThatDemandsAClientCertificate(t *testing.T) {
	e := newSearch(t)
	e.start()
	server := e.elasticsearch(e.Namespace, "logs")
	clients := searchsim.NewAuthority()
	server.DemandClientCertificates(clients)
	a := e.associate("app", "targetRef: {kind: Elasticsearch, name: logs}, credential: {"+ownIndices+"}")
	e.Annotate(e.object(eck, "logs"), "eck.k8s.elastic.co/client-authentication-required", "true")
	e.Await(a, pending("logs-es-internal-client-cert"))

	certificate, key := clients.Issue("elastic-internal")
	e.Secret("logs-es-internal-client-cert", map[string]string{"tls.crt": certificate, "tls.key": key})
	e.awaitWarning(a, "is set up for client certificates")
	e.Await(a, harness.Is(ready, "Established"))
	l := e.login(a)
	e.Check(harness.Diff("keys", []string{"ca.crt", "password", "url", "username", "version"}, l.keys()))
	l["tls.crt"], l["tls.key"] = clients.Issue("application")
	e.awaitRead(l, "$NS.x", 200)
	e.Delete(a)
	e.awaitLeft(server, 0)
}

func TestDescribedClusterThatDemandsAClientCertificate(t *testing.T) {
	e := searchIn(oneNamespace(t))
	e.start()
	server, ext := e.externalCluster(searchsim.OpenSearch)
	clients := searchsim.NewAuthority()
	server.DemandClientCertificates(clients)
	a := e.associate("app", toExt)
	e.Await(a, pending("demands a client certificate"))

	certificate, key := clients.Issue("provider")
	_, otherKey := clients.Issue("other")
	present := func(key string) {
		e.Edit(ext, func() {
			ext.Data["tls.crt"] = []byte("\ufeff" + strings.ReplaceAll(certificate, "\n", "\r\n"))
			ext.Data["tls.key"] = []byte(key)
		})
	}
	present(otherKey)
	e.Await(a, pending("demands a client certificate", "tls.crt and tls.key"))
	present(key)
	e.Await(a, harness.Is(ready, "Established"))
	passed := e.established("passed", toExt+"credential: {type: PassThrough}")
	e.Check(harness.Diff("keys", []string{"ca.crt", "password", "url", "username", "version"}, e.login(passed).keys()))
}

func TestStrayKeyInATargetsSecretIsIgnored(t *testing.T) {
	e := searchIn(oneNamespace(t))
	e.start()
	_, ext := e.externalCluster(searchsim.Elasticsearch)
	e.Edit(ext, func() { ext.Data["tls.key"] = []byte("for something else") })
	e.Check(harness.Diff("warnings", nil, e.established("app", toExt).Warnings()))
}
