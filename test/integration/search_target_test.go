package integration

import (
	"net/http"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

var kibana = operatorCase{apiVersion: "kibana.k8s.elastic.co/v1", kind: "Kibana"}

// elasticsearch creates one of ECK's own, and returns its server.
func (e *search) elasticsearch(namespace, name string) *searchsim.Server {
	e.Helper()
	e.Must(e.Apply("{apiVersion: " + eck.apiVersion + ", kind: Elasticsearch, metadata: {namespace: " + namespace + ", name: " + name + "}, spec: {version: 9.1.0, nodeSets: [{name: all, count: 1}]}}"))
	e.Eventually(func() string { return harness.Diff("a server", true, e.operators.Server(namespace, name) != nil) })
	return e.operators.Server(namespace, name)
}

func (e *search) kibana(namespace, spec string) {
	e.Helper()
	e.Must(e.Apply("{apiVersion: " + kibana.apiVersion + ", kind: Kibana, metadata: {namespace: " + namespace + ", name: kb}, spec: {version: 9.0.5, count: 1, " + spec + "}}"))
}

// at returns the same credential for another server.
func (l login) at(server *searchsim.Server) login {
	return login{"url": server.URL, "ca.crt": server.CA(), "username": l["username"], "password": l["password"], "api-key": l["api-key"], "token": l["token"]}
}

func (e *search) awaitKey(a *association, key, want string) {
	e.Helper()
	e.Eventually(func() string { return harness.Diff(key, want, e.login(a)[key]) })
	e.AwaitSettled(a)
}

func TestSecretFollowsItsTarget(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, server := e.logs(eck, func(c *searchCluster) {
		c.Spec.ForProvider.SharedSecrets = []searchv1alpha1.SharedSecret{{Name: "extra", Keys: []string{"proxy-ca.crt"}}}
	})
	a := e.associate("app", "targetSelector: {matchLabels: {test: $NS}}, credential: {"+ownIndices+"}")
	e.Await(a, pending("Secret "+e.Namespace+"/extra"))
	e.Check(harness.Diff("issued meanwhile", nil, server.Left()))
	extra := e.Secret("extra", map[string]string{"proxy-ca.crt": "one", "unnamed": "x"})
	e.awaitKey(a, "proxy-ca.crt", "one")
	first := e.login(a)
	e.Check(harness.Diff("keys", []string{"ca.crt", "password", "proxy-ca.crt", "url", "username", "version"}, first.keys()))

	belowMinVersion := e.associate("below-min-version", `minVersion: "9.2", credential: {type: None}`)
	e.Await(belowMinVersion, pending("to reach version 9.2; it runs 9.1.0"))
	e.Check(harness.Diff("the Secret while Pending", nil, e.login(belowMinVersion)))
	hash := a.Status.AtProvider.SecretHash
	e.patch(c, forProvider("version: 9.2.1"))
	e.awaitKey(belowMinVersion, "version", "9.2.1")
	e.awaitKey(a, "version", "9.2.1")
	e.Check(harness.Diff("the hash after an upgrade", hash, a.Status.AtProvider.SecretHash))

	e.Edit(extra, func() { extra.Data["proxy-ca.crt"] = []byte("two") })
	e.awaitKey(a, "proxy-ca.crt", "two")
	server.RotateCA()
	e.operators.Sync(e.Namespace, "logs")
	e.awaitKey(a, "ca.crt", server.CA())
	e.patch(c, forProvider("url: '"+server.URL+"/', sharedSecrets: null"))
	e.awaitKey(a, "url", server.URL)
	e.awaitKey(a, "proxy-ca.crt", "")
	e.Check(harness.Diff("the password", first.secret(), e.login(a).secret()))
	e.awaitRead(e.login(a), "$NS.x", 200)

	secret := e.secretOf(a)
	e.Edit(secret, func() { secret.Data["password"], secret.Data["stray"] = []byte("edited"), []byte("x") })
	e.awaitKey(a, "stray", "")
	e.Check(harness.Diff("the password after an edit", first.secret(), e.login(a).secret()))
}

func TestKibanaTarget(t *testing.T) {
	e := newSearch(t)
	e.start()
	first, second := e.elasticsearch(e.Namespace, "first"), e.elasticsearch(e.Namespace, "second")
	e.kibana(e.Namespace, "elasticsearchRef: {name: first}, config: {server: {basePath: /kb, rewriteBasePath: true}}")
	a := e.established("app", "targetRef: {kind: Kibana, name: kb}, credential: {applications: [{privileges: [feature_discover.read]}], "+ownIndices+"}")
	ca := &corev1.Secret{ObjectMeta: e.Meta("kb-kb-http-certs-public")}
	e.Must(e.Reload(ca))
	l := e.login(a)
	e.Check(harness.Diff("what is Kibana's", []string{"https://kb-kb-http." + e.Namespace + ".svc:5601/kb", string(ca.Data["ca.crt"]), "9.0.5"}, []string{l["url"], l["ca.crt"], l["version"]}))
	e.awaitRead(l.at(first), "$NS.x", 200)

	e.kibana(e.Namespace, "elasticsearchRef: {name: second}")
	e.awaitRead(e.awaitNew(a, l).at(second), "$NS.x", 200)
	e.Check(harness.Diff("left where Kibana was", nil, first.Left()))

	e.Delete(e.object(kibana, "kb"))
	e.Await(a, pending("Kibana "+e.Namespace+"/kb to exist"))
	e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
	e.awaitRead(e.login(a).at(second), "$NS.x", 401)
	e.Delete(a)
	e.AwaitGone(a)
	e.Check(harness.Diff("left after Kibana", nil, second.Left()))
}

func TestSupportedCredentialTypes(t *testing.T) {
	e := newSearch(t)
	e.start()
	e.AwaitSettled(e.cluster("os", openSearch.spec), e.cluster("shift", openShift.spec), e.cluster("eck", eck.spec))
	server, _ := e.externalCluster(searchsim.Serverless)
	e.kibana(e.Namespace, "elasticsearchRef: {secretName: ext}")
	for name, tc := range map[string][2]string{
		"key":         {"targetRef: {name: os}, credential: {type: APIKey}", "OpenSearch has no APIKey; set credential.type to one of User, None"},
		"application": {"targetRef: {name: os}, credential: {applications: [{privileges: [all]}]}", "no application privileges"},
		"user":        {"targetRef: {name: shift}", "one of ClientCertificate, None"},
		"certificate": {"targetRef: {name: eck}, credential: {type: ClientCertificate}", "one of User, APIKey, ServiceToken, None"},
		"admin":       {"targetRef: {name: eck}, credential: {type: PassThrough}", "never hands on an operator's login"},
		"serverless":  {toExt, "serverless has no User; set credential.type to one of PassThrough, None"},
		"derived":     {toExt + "credential: {type: APIKey}", "an API key cannot make an APIKey"},
		"unmanaged":   {"targetRef: {kind: Kibana, name: kb}", "one of PassThrough, None"},
		"role":        {"targetRef: {name: os}, credential: {roles: [absent]}", "absent"},
		"account":     {"targetRef: {name: eck}, credential: {type: ServiceToken, serviceAccount: elastic/absent}", "elastic/absent"},
	} {
		a := e.associate(name, tc[0])
		e.Await(a, failed(tc[1]))
		e.Check(harness.Diff("the Secret of "+name, nil, e.login(a)))
		e.Delete(a)
		e.AwaitGone(a)
	}
	e.Check(harness.Diff("left by what failed", nil, e.operators.Server(e.Namespace, "os").Left()))

	a := e.established("through", toExt+`minVersion: "99", credential: {type: PassThrough}`)
	e.Check(harness.Diff("serverless", true, a.Status.AtProvider.Serverless))
	e.awaitRead(e.login(a), "any", 200)
	e.awaitKey(e.established("kibana", "targetRef: {kind: Kibana, name: kb}, credential: {type: PassThrough}"), "api-key", server.AdminAPIKey())
	e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
	e.Await(a, harness.Invalid("cannot be rotated or revoked here"))
}

func TestExternalCluster(t *testing.T) {
	e := newSearch(t)
	e.start()
	server, ext := e.externalCluster(searchsim.Elasticsearch)
	server.AddUser("limited", searchsim.SecretPrefix+"limited", "monitor", "manage_own_api_key")
	set := func(data map[string]string) {
		e.Edit(ext, func() {
			ext.Data = map[string][]byte{}
			for key, value := range data {
				ext.Data[key] = []byte(value)
			}
		})
	}
	saved := func(url string) map[string]string {
		return map[string]string{
			"URL": "\ufeff" + url + "/\r\n", "username": "limited\n", "password": searchsim.SecretPrefix + "limited\r\n",
			"ca.crt": strings.ReplaceAll(server.CA()+server.CAKey(), "\n", "\r\n"),
		}
	}
	set(saved(server.URL))
	a := e.established("app", toExt+"credential: {type: APIKey}")
	e.awaitKey(a, "ca.crt", server.CA())
	user := e.associate("user", toExt)
	e.Await(user, failed("may not read the role"))
	e.Delete(user)
	e.AwaitGone(user)

	other := searchsim.Start(searchsim.Options{})
	t.Cleanup(other.Close)
	name, password := other.Admin()
	set(map[string]string{"url": other.URL, "ca.crt": other.CA(), "username": name, "password": password})
	e.Await(a, harness.Invalid("belongs to account", "abandon"))
	e.Check(harness.Diff("issued on the other cluster", nil, other.Left()))
	set(map[string]string{"url": server.URL, "ca.crt": server.CA(), "username": "limited", "password": "wrong"})
	e.Await(a, harness.Invalid("does not accept the administrator's login"), harness.Is(ready, "Established"))

	set(saved(server.URL))
	e.Delete(a)
	e.AwaitGone(a)
	e.Check(harness.Diff("left", nil, server.Left()))
	e.NeedGarbageCollection()
	e.Eventually(func() string {
		e.Must(e.Reload(ext))
		return harness.Diff("the finalizers of the target's Secret", nil, ext.Finalizers)
	})
}

func TestOnlyTheEngineProvesAbsence(t *testing.T) {
	e := newSearch(t)
	e.start()
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	a := e.established("app", toExt)
	removeFault := server.Inject(sim.Fault{On: sim.Call{Scope: searchsim.Roles}, Reply: http.NotFound})
	e.Delete(a)
	e.Await(a, harness.Not(synced, xpv2.ReasonReconcileError, "HTTP 404"))
	removeFault()
	e.AwaitGone(a)
	e.Check(harness.Diff("left", nil, server.Left()))
}

func TestVanishedTarget(t *testing.T) {
	e := newSearch(t)
	const delay = 3 * time.Second
	e.start(revokingAfter(delay))
	e.elasticsearch(e.Namespace, "logs")
	a := e.established("app", "targetRef: {kind: Elasticsearch, name: logs}, credential: {"+ownIndices+"}")
	old, secret, start := e.login(a), e.secretOf(a), time.Now()
	e.Delete(e.object(eck, "logs"))
	e.Await(a, pending("Elasticsearch "+e.Namespace+"/logs to exist"))
	e.AwaitGone(secret)
	if time.Since(start) < delay {
		t.Error("the Secret went before the delay had passed")
	}
	e.elasticsearch(e.Namespace, "logs")
	e.awaitRead(e.awaitNew(a, old), "$NS.x", 200)
}

func TestOrphanedClusterLosesItsCredentials(t *testing.T) {
	e := newSearch(t)
	e.start(revokingAfter(time.Second))
	c, server := e.logs(openSearch)
	a := e.established("app", "")
	e.Edit(c, func() { c.Spec.ManagementPolicies = policies("Observe", "Create", "Update") })
	e.Delete(c)
	e.Await(a, pending("SearchCluster"))
	e.awaitLeft(server, 0)
	e.Check(harness.Diff("the Secret", nil, e.login(a)))
}

func TestWholeNamespaceWithAnExternalCluster(t *testing.T) {
	e := newSearch(t)
	e.NeedGarbageCollection()
	e.start()
	server, _ := e.externalCluster(searchsim.OpenSearch)
	server.SetLatency(300 * time.Millisecond)
	e.established("app", toExt)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.Delete(namespace)
	e.AwaitGone(namespace)
	e.Check(harness.Diff("left", nil, server.Left()))
}
