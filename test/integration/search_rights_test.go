package integration

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// asAdmin sends a request as a person with the administrator's login would, and returns the reply.
func (e *search) asAdmin(server *searchsim.Server, method, path, body string) string {
	e.Helper()
	settings := &tls.Config{RootCAs: x509.NewCertPool()}
	settings.RootCAs.AppendCertsFromPEM([]byte(server.CA()))
	r, err := http.NewRequestWithContext(e.Context(), method, server.URL+path, strings.NewReader(strings.ReplaceAll(body, "$NS", e.Namespace)))
	e.Must(err)
	r.Header.Set("Content-Type", "application/json")
	r.SetBasicAuth(server.Admin())
	reply, err := (&http.Transport{TLSClientConfig: settings, DisableKeepAlives: true}).RoundTrip(r)
	e.Must(err)
	defer func() { _ = reply.Body.Close() }()
	content, err := io.ReadAll(reply.Body)
	e.Must(err)
	if reply.StatusCode/100 != 2 {
		e.Fatalf("%s %s: %d %s", method, path, reply.StatusCode, content)
	}
	return string(content)
}

// describe starts a server that no operator runs, and describes it in the Secret ext.
func (e *search) describe(options searchsim.Options) *searchsim.Server {
	e.Helper()
	server := searchsim.Start(options)
	e.Cleanup(server.Close)
	user, password := server.Admin()
	e.Secret("ext", map[string]string{"url": server.URL, "ca.crt": server.CA(), "username": user, "password": password})
	return server
}

// leastLogin describes a cluster with a user who may make keys, and has no rights on indices.
func (e *search) leastLogin() *searchsim.Server {
	e.Helper()
	server, ext := e.externalCluster(searchsim.Elasticsearch)
	server.AddUser("least", "a-long-password", "monitor", "manage_own_api_key")
	e.Edit(ext, func() {
		ext.Data["username"] = []byte("least")
		ext.Data["password"] = []byte("a-long-password")
	})
	return server
}

var testOfRights = sim.Call{Op: "POST", Scope: searchsim.Authenticate}

const (
	leastRole     = "/_security/role/least_privileges"
	withoutRights = `{"cluster": ["monitor", "manage_own_api_key"]}`
	withRights    = `{"cluster": ["monitor", "manage_own_api_key"], "indices": [{"names": ["$NS.*"], "privileges": ["read"]}]}`
)

func TestKeyIsNotIssuedWhileItsCreatorLacksTheRights(t *testing.T) {
	e := searchIn(oneNamespace(t))
	e.start(harness.Poll(fastPoll))
	server := e.leastLogin()
	a := e.associate("app", toExt+"credential: {type: APIKey, "+reading("$NS.*")+"}")
	e.Await(a, failed(`the user "least" lacks read on "`+e.Namespace+`.*"`, "give that user those rights"))
	e.Check(harness.Diff("keys", nil, server.APIKeys()))

	e.asAdmin(server, "PUT", leastRole, withRights)
	e.Await(a, harness.Is(ready, "Established"))
	first := e.login(a)
	e.awaitRead(first, "$NS.x", 200)

	// A key keeps its rights, and a rotation must not swap it for one without.
	e.asAdmin(server, "PUT", leastRole, withoutRights)
	e.Annotate(a, v1alpha1.AnnotationRotate, "1")
	e.Await(a, harness.Invalid("lacks read"), harness.Ready())
	e.Check(harness.Diff("the key", first.secret(), e.login(a).secret()))
}

func TestNewKeyIsTestedForItsRights(t *testing.T) {
	e := searchIn(oneNamespace(t))
	e.start()
	server := e.leastLogin()
	// The creator seems to have the rights when it is asked, and then has them no more.
	e.Cleanup(server.Inject(sim.Fault{On: testOfRights, Times: 1, Reply: func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"has_all_requested": true}`)
	}}))
	a := e.associate("app", toExt+"credential: {type: APIKey, "+reading("$NS.*")+"}")
	e.Await(a, harness.Not(ready, "", "lacks read"))
	e.Check(harness.Diff("keys that were made", 1, server.Count(sim.Call{Op: "POST", Scope: searchsim.Keys})))
	e.Check(harness.Diff("the Secret", nil, e.login(a)))
}

func TestPublishedKeyWithoutItsRightsIsReplaced(t *testing.T) {
	e := searchIn(oneNamespace(t))
	running := e.start()
	server := e.leastLogin()
	// Nothing tests this key's rights, as nothing did in the first release.
	stopLying := server.Inject(sim.Fault{On: testOfRights, Reply: func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"has_all_requested": true}`)
	}})
	a := e.established("app", toExt+"credential: {type: APIKey, "+reading("$NS.*")+"}")
	powerless := e.login(a)
	e.awaitRead(powerless, "$NS.x", 403)
	running.Stop()
	stopLying()

	e.start(harness.Poll(fastPoll))
	e.Await(a, failed("lacks read"))
	e.Check(harness.Diff("the Secret meanwhile", powerless, e.login(a)))
	e.asAdmin(server, "PUT", leastRole, withRights)
	e.awaitRead(e.awaitNew(a, powerless), "$NS.x", 200)
}

func TestRunningKeyWithAPartOfItsRightsGoesOn(t *testing.T) {
	e := searchIn(oneNamespace(t))
	running := e.start()
	server := e.leastLogin()
	e.asAdmin(server, "PUT", leastRole, withRights)
	stopRefusing := server.Inject(sim.Fault{On: testOfRights, Reply: searchsim.Error(http.StatusBadRequest, "illegal_argument_exception", "no")})
	a := e.established("app", toExt+`credential: {type: APIKey, indices: [{patterns: ["$NS.*", unused], privileges: [read]}]}`)
	first := e.login(a)
	running.Stop()
	stopRefusing()

	e.start()
	e.awaitWarning(a, `the API key lacks read on "unused"`)
	e.AwaitSettled(a)
	e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
	e.awaitRead(e.awaitNew(a, first), "$NS.x", 200)
}

func TestFailingTestOfRightsStopsNoRevocation(t *testing.T) {
	e := searchIn(oneNamespace(t))
	running := e.start()
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	a := e.established("app", toExt+"credential: {type: APIKey, "+ownIndices+"}")
	leaked := e.login(a)
	running.Stop()
	e.Cleanup(server.Inject(sim.Fault{On: testOfRights, Reply: searchsim.Error(http.StatusInternalServerError, "exception", "no")}))
	e.start()
	e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
	e.awaitRead(leaked, "$NS.x", 401)
}

func TestUnknownRoleIsNamed(t *testing.T) {
	for _, flavor := range []searchsim.Flavor{searchsim.Elasticsearch, searchsim.OpenSearch} {
		t.Run(string(flavor), func(t *testing.T) {
			e := searchIn(oneNamespace(t))
			e.start(harness.Poll(fastPoll))
			server, _ := e.externalCluster(flavor)
			server.AddRole("known", "known-*")
			a := e.associate("app", toExt+"credential: {roles: [known, reporting]}")
			e.Await(a, failed("reporting"))
			server.AddRole("reporting", "reports-*")
			e.AwaitSettled(a)
			e.awaitRead(e.login(a), "reports-1", 200)
		})
	}
}

func TestRoleOfAFileIsNotUnknown(t *testing.T) {
	e := searchIn(oneNamespace(t))
	e.start(harness.Poll(fastPoll))
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	server.AddFileRole("from_file", "files-*")
	a := e.established("app", toExt+"credential: {roles: [from_file]}")
	first := e.login(a)
	e.awaitRead(first, "files-1", 200)

	// An unknown role is no reason to keep a credential that is due.
	e.patch(a, forProvider("credential: {roles: [viewer, 'mis,spelt']}"))
	e.Await(a, failed("mis,spelt"))
	e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
	e.awaitRead(first, "files-1", 401)
	e.Eventually(func() string { return harness.Diff("a search", 200, e.try(e.login(a), "GET", "/files-1/_search")) })
}

// widen applies a JSON patch to a user or a role.
func (e *search) widen(server *searchsim.Server, collection, name, patch string) {
	e.Helper()
	var all map[string]json.RawMessage
	e.Must(json.Unmarshal([]byte(e.asAdmin(server, "GET", collection+name, "")), &all))
	// OpenSearch adds these to what it shows, and refuses them in a write.
	entity, err := jsonpatch.MergePatch(all[name], []byte(`{"reserved": null, "hidden": null, "static": null}`))
	e.Must(err)
	operations, err := jsonpatch.DecodePatch([]byte(patch))
	e.Must(err)
	entity, err = operations.Apply(entity)
	e.Must(err)
	e.asAdmin(server, "PUT", collection+name, string(entity))
}

func TestAddedRightsAreTakenOut(t *testing.T) {
	const (
		roles     = "/_security/role/"
		openRoles = "/_plugins/_security/api/roles/"
		openUsers = "/_plugins/_security/api/internalusers/"
	)
	type addition struct{ collection, path, value string }
	for flavor, additions := range map[searchsim.Flavor][]addition{
		searchsim.Elasticsearch: {
			{roles, "/run_as", `["elastic"]`},
			{roles, "/indices/0/allow_restricted_indices", `true`},
			{roles, "/indices/0/query", `"{\"match_all\": {}}"`},
			{roles, "/indices/0/field_security", `{"grant": ["title"]}`},
			{roles, "/remote_indices", `[{"clusters": ["*"], "names": ["*"], "privileges": ["read"]}]`},
			{roles, "/global", `{"application": {"manage": {"applications": ["*"]}}}`},
		},
		searchsim.OpenSearch: {
			{openUsers, "/backend_roles", `["admin"]`},
			{openRoles, "/index_permissions/0/dls", `"{\"match_all\": {}}"`},
			{openRoles, "/index_permissions/0/fls", `["title"]`},
			{openRoles, "/index_permissions/0/masked_fields", `["title"]`},
			{openRoles, "/tenant_permissions", `[{"tenant_patterns": ["*"], "allowed_actions": ["kibana_all_write"]}]`},
		},
	} {
		t.Run(string(flavor), func(t *testing.T) {
			e := searchIn(oneNamespace(t))
			running := e.start(harness.Poll(fastPoll))
			server := e.describe(searchsim.Options{Flavor: flavor, Licensed: true})
			a := e.established("app", toExt+"credential: {"+ownIndices+"}")
			l := e.login(a)
			for _, added := range additions {
				name := server.Roles()[0]
				if added.collection == openUsers {
					name = l["username"]
				}
				before := e.asAdmin(server, "GET", added.collection+name, "")
				e.widen(server, added.collection, name, `[{"op": "add", "path": "`+added.path+`", "value": `+added.value+`}]`)
				e.Eventually(func() string {
					return harness.Diff("after adding "+added.path, before, e.asAdmin(server, "GET", added.collection+name, ""))
				})
			}
			e.awaitRead(l, "$NS.x", 200)
			running.AwaitRest("app")
			writes := server.Count(sim.Call{Op: "PUT"})
			running.AwaitReconciles(5, "app")
			e.Check(harness.Diff("writes at rest", writes, server.Count(sim.Call{Op: "PUT"})))
		})
	}
}

func TestWidenedKeyIsPutBack(t *testing.T) {
	e := searchIn(oneNamespace(t))
	running := e.start()
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	a := e.established("app", toExt+"credential: {type: APIKey, "+ownIndices+"}")
	l := e.login(a)
	for _, descriptors := range []string{`{}`, `{"appstack": {"indices": [{"names": ["*"], "privileges": ["read"]}]}}`} {
		running.Stop()
		e.asAdmin(server, "PUT", "/_security/api_key/"+server.APIKeys()[0], `{"role_descriptors": `+descriptors+`}`)
		e.awaitRead(l, "other", 200)
		running = e.start()
		e.awaitRead(l, "other", 403)
		e.awaitRead(l, "$NS.x", 200)
	}
	e.AwaitSettled(a)
	e.Check(harness.Diff("the key", l.secret(), e.login(a).secret()))
}

func TestKeysOnOldElasticsearch(t *testing.T) {
	for _, version := range []string{"7.9.3", "7.10.2", "7.15.2"} {
		t.Run(version, func(t *testing.T) {
			e := searchIn(oneNamespace(t))
			running := e.start()
			server := e.describe(searchsim.Options{Version: version})
			a := e.established("app", toExt+"credential: {type: APIKey, "+ownIndices+"}, rotation: {overlap: 1h}")
			first := e.login(a)
			e.awaitRead(first, "$NS.x", 200)
			e.Annotate(a, v1alpha1.AnnotationRotate, "1")
			second := e.awaitNew(a, first)
			e.awaitRead(first, "$NS.x", 200)
			e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
			third := e.awaitNew(a, second)
			e.awaitLeft(server, 1)

			running.Stop()
			server.SetVersion("8.18.0")
			e.start(harness.Poll(fastPoll)).AwaitReconciles(5, "app")
			e.Check(harness.Diff("the key after a restart and an upgrade", third.secret(), e.login(a).secret()))
			e.awaitRead(third, "$NS.x", 200)
			e.Delete(a)
			e.awaitLeft(server, 0)
		})
	}
}
