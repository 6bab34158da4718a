//go:build real

package searchoperators_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// stackVersion is one of the last that has Enterprise Search.
const stackVersion = "8.19.0"

// eckObject returns the manifest of one of ECK's kinds. spec holds the fields besides the version.
func eckObject(kind, name, spec string) string {
	apiVersion := map[string]string{
		"Agent":             "agent.k8s.elastic.co/v1alpha1",
		"ApmServer":         "apm.k8s.elastic.co/v1",
		"Beat":              "beat.k8s.elastic.co/v1beta1",
		"ElasticMapsServer": "maps.k8s.elastic.co/v1alpha1",
		"EnterpriseSearch":  "enterprisesearch.k8s.elastic.co/v1",
		"Kibana":            "kibana.k8s.elastic.co/v1",
		"PackageRegistry":   "packageregistry.k8s.elastic.co/v1alpha1",
	}[kind]
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {version: %s, %s}}", apiVersion, kind, name, stackVersion, spec)
}

// A consumer is one of ECK's kinds that can refer to a target.
type consumer struct {
	kind string
	// spec has a place for the target's name.
	spec string
	// annotation is where ECK records what it found.
	annotation string
}

func TestWeFindTargetsAsECKDoes(t *testing.T) {
	consumers := map[string]consumer{
		"Kibana":           {"Beat", "type: filebeat, deployment: {replicas: 0}, kibanaRef: {name: %s}", "kb-conf"},
		"Agent":            {"Agent", "mode: fleet, policyID: agents, deployment: {replicas: 0}, fleetServerRef: {name: %s}", "fs-conf"},
		"EnterpriseSearch": {"Kibana", "enterpriseSearchRef: {name: %s}", "ent-conf"},
		"PackageRegistry":  {"Kibana", "packageRegistryRef: {name: %s}", "epr-conf"},
	}
	const (
		// ECK gives a Kibana's consumers nothing until it has an Elasticsearch.
		onLogs      = "count: 1, elasticsearchRef: {name: logs}, "
		fleetServer = "mode: fleet, fleetServerEnabled: true, policyID: fleet, deployment: {replicas: 1}, "
		noTLS       = "http: {tls: {selfSignedCertificate: {disabled: true}}}"
		pathConfig  = "config: {server.basePath: /config, server.rewriteBasePath: true}, "
	)
	pathVariables := func(rewrite string) string {
		return "podTemplate: {spec: {containers: [{name: kibana, env: [{name: SERVER_BASEPATH, value: /logs}, {name: SERVER_REWRITEBASEPATH, value: '" + rewrite + "'}]}]}}"
	}
	targets := map[string]struct{ kind, spec, url string }{
		"ui":          {"Kibana", onLogs + pathVariables("true"), "https://ui-kb-http.$NS.svc:5601/logs"},
		"both":        {"Kibana", onLogs + pathConfig + pathVariables("1"), "https://both-kb-http.$NS.svc:5601/logs"},
		"config":      {"Kibana", onLogs + pathConfig + pathVariables("false"), "https://config-kb-http.$NS.svc:5601/config"},
		"port":        {"Kibana", onLogs + "http: {service: {spec: {ports: [{name: https, port: 443, targetPort: 5601}]}}}", "https://port-kb-http.$NS.svc:443"},
		"fleet":       {"Agent", fleetServer, "https://fleet-agent-http.$NS.svc:8220"},
		"plain-fleet": {"Agent", fleetServer + noTLS, "http://plain-fleet-agent-http.$NS.svc:8220"},
		"search":      {"EnterpriseSearch", onLogs, "https://search-ent-http.$NS.svc:3002"},
		"registry":    {"PackageRegistry", "count: 1", "https://registry-epr-http.$NS.svc:8080"},
	}

	f := newFixture(t, eck)
	f.runCluster(f.newCluster(stackVersion))
	var names []string
	for name, target := range targets {
		names = append(names, name)
		f.add(eckObject(target.kind, name, target.spec))
		a := f.associate(name, fmt.Sprintf("{targetRef: {kind: %s, name: %s}, credential: {type: None}}", target.kind, name))
		ours := f.awaitEstablished(a)
		f.Check(harness.Diff("the URL of "+name, strings.ReplaceAll(target.url, "$NS", f.Namespace), ours["url"]))
		f.Check(harness.Diff("what ECK and we say of "+name, f.askECK(consumers[target.kind], name), ours))
	}
	f.checkRest(names...)
}

// askECK returns what ECK gives a consumer of a target, under the keys of an Association's Secret.
func (f *fixture) askECK(c consumer, target string) map[string]string {
	f.Helper()
	object := f.add(eckObject(c.kind, "uses-"+target, fmt.Sprintf(c.spec, target)))
	var found struct {
		URL, Version, CASecretName string
		CACertProvided             bool
	}
	f.Eventually(func() string {
		f.Must(f.Reload(object))
		err := json.Unmarshal([]byte(object.GetAnnotations()["association.k8s.elastic.co/"+c.annotation]), &found)
		if err != nil || found.Version == "" {
			return fmt.Sprintf("ECK has not found %s: %v", target, object)
		}
		return ""
	})
	data := map[string]string{"url": found.URL, "version": found.Version}
	if found.CACertProvided {
		data["ca.crt"] = f.secret(found.CASecretName)["ca.crt"]
	}
	return data
}

// None of ECK's kinds refers to an APM Server.
func TestAPMServer(t *testing.T) {
	f := newFixture(t, eck)
	server := f.add(eckObject("ApmServer", "traces", "count: 1"))
	none := f.awaitEstablished(f.associate("none", "{targetRef: {kind: ApmServer, name: traces}, credential: {type: None}}"))
	token := f.awaitEstablished(f.associate("token", "{targetRef: {kind: ApmServer, name: traces}, credential: {type: PassThrough}}"))

	service := f.field(server, "status.service")
	want := map[string]string{
		"url":     "https://" + service + "." + f.Namespace + ".svc:8200",
		"version": stackVersion,
		"ca.crt":  f.secret(service + "-certs-public")["ca.crt"],
	}
	f.Check(harness.Diff("the Secret for None", want, none))
	tokenSecret := &corev1.Secret{ObjectMeta: f.Meta(f.field(server, "status.secretTokenSecret"))}
	want["token"] = f.secret(tokenSecret.Name)["secret-token"]
	f.Check(harness.Diff("the Secret for PassThrough", want, token))

	// ECK replaces a token that is deleted.
	f.Delete(tokenSecret)
	f.Eventually(func() string {
		if err := f.Reload(tokenSecret); err != nil {
			return err.Error()
		}
		return harness.Diff("the token is new", true, string(tokenSecret.Data["secret-token"]) != token["token"])
	})
	want["token"] = string(tokenSecret.Data["secret-token"])
	f.AwaitSecret("token", want)
}

// ECK runs Maps only under an enterprise licence, which the tests do not have.
func TestMapsWithoutALicenceStaysPending(t *testing.T) {
	f := newFixture(t, eck)
	f.add(eckObject("ElasticMapsServer", "maps", "count: 1"))
	f.Eventually(func() string {
		return harness.Diff("ECK has asked for a licence", true, strings.Contains(fmt.Sprint(f.Events()), "Enterprise features are disabled"))
	})
	a := f.associate("maps", "{targetRef: {kind: ElasticMapsServer, name: maps}, credential: {type: None}}")
	f.Await(a, harness.Not(xpv2.TypeReady, v1alpha1.ReasonPending, "ElasticMapsServer", "to run"))
	f.Log(a.GetCondition(xpv2.TypeReady).Message)
}
