package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A credentialCase is a type of credential on an engine, with an index that it may read.
type credentialCase struct {
	operatorCase
	flavor            searchsim.Flavor
	credential, index string
	keys              []string
	// scope is the API that issuing writes to last, and left is how many objects one credential has.
	scope string
	left  int
}

var credentialCases = map[string]credentialCase{
	"ElasticsearchUser": {eck, searchsim.Elasticsearch, "credential: {" + ownIndices + "}", "$NS.orders", []string{"ca.crt", "password", "url", "username", "version"}, searchsim.Users, 2},
	"OpenSearchUser":    {openSearch, searchsim.OpenSearch, "credential: {" + ownIndices + "}", "$NS.orders", []string{"ca.crt", "password", "url", "username", "version"}, searchsim.Users, 2},
	"APIKey":            {eck, searchsim.Elasticsearch, "credential: {type: APIKey, " + ownIndices + "}", "$NS.orders", []string{"api-key", "ca.crt", "url", "version"}, searchsim.Keys, 1},
	"ServiceToken":      {eck, searchsim.Elasticsearch, "credential: {type: ServiceToken, serviceAccount: elastic/kibana}", ".kibana", []string{"ca.crt", "token", "url", "version"}, searchsim.Tokens, 1},
}

func (m credentialCase) issueCall() sim.Call {
	if m.scope == searchsim.Users {
		return sim.Call{Op: http.MethodPut, Scope: m.scope}
	}
	return sim.Call{Op: http.MethodPost, Scope: m.scope}
}

// useContinuously simulates an application that reads its Secret before each search, until stopped.
func (e *search) useContinuously(a *association, index string) (stop func() (credentials int)) {
	done := make(chan struct{})
	seen := map[string]bool{}
	watched := a.DeepCopy()
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
			l := e.login(watched)
			seen[l.secret()] = true
			// With no overlap, a credential may be revoked once the Secret holds the next.
			if status := e.try(l, http.MethodGet, "/"+index+"/_search"); status != 200 && e.Context().Err() == nil && e.login(watched).secret() == l.secret() {
				e.Errorf("the published credential got %d", status)
				return
			}
		}
	})
	stop = sync.OnceValue(func() int {
		close(done)
		running.Wait()
		return len(seen)
	})
	e.Cleanup(func() { stop() })
	return stop
}

func TestCredentialLifecycle(t *testing.T) {
	each(t, credentialCases, func(e *search, tc credentialCase) {
		e.start()
		a := e.associate("app", tc.credential+", rotation: {overlap: 1h}")
		e.Await(a, pending("waiting for SearchCluster"))
		_, server := e.logs(tc.operatorCase)
		e.Await(a, harness.Is(ready, "Established"))
		first, hash := e.login(a), a.Status.AtProvider.SecretHash
		e.Plant(first.secret())
		e.Check(harness.Diff("keys", tc.keys, first.keys()))
		e.Check(harness.Diff("ca.crt", server.CA(), first["ca.crt"]))
		e.awaitRead(first, tc.index, 200)
		e.awaitRead(first, "other.orders", 403)
		if strings.Contains(tc.credential, "createIndex") {
			e.Check(harness.Diff("create, write and delete", []int{200, 201, 403}, []int{e.try(first, "PUT", "/$NS.new"), e.try(first, "POST", "/$NS.new/_doc"), e.try(first, "DELETE", "/$NS.new")}))
		}

		stop := e.useContinuously(a, tc.index)
		e.Annotate(a, v1alpha1.AnnotationRotate, "1")
		second := e.awaitNew(a, first)
		e.awaitRead(first, tc.index, 200)
		e.patch(a, forProvider("rotation: {overlap: 1s}"))
		e.awaitRead(first, tc.index, 401)
		e.Check(harness.Diff("credentials used", 2, stop()))
		e.Await(a, harness.Is(v1alpha1.TypeRotated, "NewSecret"))
		e.Check(harness.Diff("the hash changed", true, a.Status.AtProvider.SecretHash != hash))

		e.patch(a, "{metadata: {annotations: {"+v1alpha1.AnnotationRevoke+": leak}}, spec: {forProvider: {rotation: {overlap: 1h}}}}")
		third := e.awaitNew(a, second)
		e.awaitRead(second, tc.index, 401)
		e.awaitRead(third, tc.index, 200)
		e.awaitLeft(server, tc.left)

		e.Delete(a)
		e.AwaitGone(a)
		e.Check(harness.Diff("left", nil, server.Left()))
		e.awaitRead(third, tc.index, 401)
		e.Check(harness.Diff("the Secret", nil, e.login(a)))
	})
}

func TestAssociationsWriteNothingInSteadyState(t *testing.T) {
	e := newSearch(t)
	running := e.start(harness.Poll(fastPoll))
	_, server := e.logs(eck)
	e.established("user", credentialCases["ElasticsearchUser"].credential)
	e.established("key", credentialCases["APIKey"].credential)
	e.established("none", "credential: {type: None}")
	e.Await(e.associate("below-min-version", `minVersion: "10"`), pending("version 10"))
	e.checkNoWrites(running, "user", "key", "none", "below-min-version")
	e.Check(harness.Diff("writes to the cluster", 3, server.Count(sim.Call{Op: http.MethodPut})+server.Count(sim.Call{Op: http.MethodPost, Scope: searchsim.Keys})))
	e.Check(harness.Diff("tests of the creator's and the key's rights", 2, server.Count(sim.Call{Op: http.MethodPost, Scope: searchsim.Authenticate})))
}

func TestScheduledRotationOfAnAssociation(t *testing.T) {
	e := newSearch(t)
	e.start()
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	a := e.established("app", toExt+credentialCases["APIKey"].credential+", rotation: {every: 10s, overlap: 1s}")
	first := e.login(a)
	e.useContinuously(a, "$NS.x")
	e.awaitNew(a, first)
	e.awaitRead(first, "$NS.x", 401)
	e.awaitLeft(server, 1)
}

func TestSearchCredentialSurvivesKills(t *testing.T) {
	each(t, credentialCases, func(e *search, tc credentialCase) {
		const rotations = 5
		server, _ := e.externalCluster(tc.flavor)
		server.SetLatency(15 * time.Millisecond)
		running := e.StartBinary("--allow-loopback")
		a := e.established("app", toExt+tc.credential+`, rotation: {overlap: "0"}`)
		stop, random := e.useContinuously(a, tc.index), rand.New(rand.NewPCG(3, 4))
		for n := range rotations {
			old, issued := e.login(a), server.Count(tc.issueCall())
			e.Annotate(a, v1alpha1.AnnotationRotate, fmt.Sprint(n))
			e.Eventually(func() string { return harness.Diff("issuing began", true, server.Count(tc.issueCall()) > issued) })
			time.Sleep(time.Duration(random.IntN(n*n*15+1)) * time.Millisecond)
			running.Stop(syscall.SIGKILL)
			running = e.StartBinary("--allow-loopback")
			e.awaitNew(a, old)
		}
		e.awaitLeft(server, tc.left)
		if seen := stop(); seen < rotations {
			e.Errorf("the application saw only %d credentials", seen)
		}
	})
}

func TestLostReplyToAnIssueLeavesNoOrphan(t *testing.T) {
	each(t, credentialCases, func(e *search, tc credentialCase) {
		server, _ := e.externalCluster(tc.flavor)
		e.Cleanup(server.Inject(sim.Fault{On: tc.issueCall(), Times: 1, LoseReply: true}))
		e.start()
		a := e.established("app", toExt+tc.credential)
		e.awaitLeft(server, tc.left)
		e.awaitRead(e.login(a), tc.index, 200)
	})
}

func TestFailedRotationKeepsTheCredential(t *testing.T) {
	each(t, credentialCases, func(e *search, tc credentialCase) {
		server, _ := e.externalCluster(tc.flavor)
		e.start()
		a := e.established("app", toExt+tc.credential+`, rotation: {overlap: "0"}`)
		old := e.login(a)
		removeFault := server.Inject(sim.Fault{On: tc.issueCall(), Reply: searchsim.Error(503, "unavailable_shards_exception", "no primary")})
		e.Annotate(a, v1alpha1.AnnotationRotate, "1")
		e.Await(a, harness.Not(synced, "", "no primary"), harness.Is(ready, "Established"))
		e.awaitRead(old, tc.index, 200)
		removeFault()
		e.awaitNew(a, old)
		e.awaitLeft(server, tc.left)
	})
}

func TestRestoredAssociation(t *testing.T) {
	each(t, credentialCases, func(e *search, tc credentialCase) {
		server, _ := e.externalCluster(tc.flavor)
		running := e.start()
		a := e.established("app", toExt+tc.credential+`, rotation: {overlap: "0"}`)
		restore := func(backup *association, secret *corev1.Secret) {
			running.Stop()
			e.Edit(a, func() { a.Finalizers = nil })
			e.Delete(a)
			_ = e.Client.Delete(e.Context(), e.secretOf(a))
			e.AwaitGone(a)
			a = &association{ObjectMeta: e.Meta("app"), Spec: backup.Spec}
			a.Annotations = backup.Annotations
			e.Create(a)
			restored := &corev1.Secret{ObjectMeta: e.Meta("app"), Data: secret.Data, Type: secret.Type}
			restored.Annotations = secret.Annotations
			e.Create(restored)
			running = e.start()
			e.AwaitSettled(a)
		}
		backup, secret, first := a.DeepCopy(), e.secretOf(a), e.login(a)
		restore(backup, secret)
		e.Check(harness.Diff("the Secret", first, e.login(a)))
		e.Check(harness.Diff("the hash", backup.Status.AtProvider.SecretHash, a.Status.AtProvider.SecretHash))

		// The older backup holds a credential that has since been revoked.
		e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
		e.awaitNew(a, first)
		restore(backup, secret)
		e.awaitRead(e.awaitNew(a, first), tc.index, 200)
		e.awaitRead(first, tc.index, 401)
		e.awaitLeft(server, tc.left)
	})
}

func TestOldSecretDoesNotReviveADeletedUser(t *testing.T) {
	e := newSearch(t)
	e.start()
	e.externalCluster(searchsim.OpenSearch)
	const fields = toExt + "credential: {" + ownIndices + "}"
	a := e.established("app", fields)
	secret, old := e.secretOf(a), e.login(a)
	e.Delete(a)
	e.AwaitGone(a)
	secret.ResourceVersion, secret.OwnerReferences = "", nil
	e.Create(secret)
	e.awaitRead(e.awaitNew(e.associate("app", fields), old), "$NS.x", 200)
	e.awaitRead(old, "$NS.x", 401)
}

func TestEditingACredential(t *testing.T) {
	e := newSearch(t)
	e.start()
	_, server := e.logs(eck)
	server.AddRole("auditor", "audit.*")
	a := e.established("app", "credential: {"+ownIndices+`}, rotation: {overlap: "0"}`)
	user := e.login(a)

	e.patch(a, forProvider(`credential: {roles: [auditor], indices: [{patterns: ["other.*"], privileges: [read]}]}`))
	e.awaitRead(user, "audit.x", 200)
	e.awaitRead(user, "other.x", 200)
	e.awaitRead(user, "$NS.x", 403)
	e.AwaitSettled(a)
	e.Check(harness.Diff("a user's Secret after an edit of its rights", user, e.login(a)))

	e.patch(a, forProvider("credential: {type: APIKey, roles: null}"))
	key := e.awaitNew(a, user)
	e.Check(harness.Diff("keys", credentialCases["APIKey"].keys, key.keys()))
	e.awaitLeft(server, 1)
	e.patch(a, forProvider("credential: {indices: null}"))
	idle := e.awaitNew(a, key)
	e.awaitRead(key, "other.x", 401)
	e.awaitRead(idle, "other.x", 403)
	e.Check(harness.Diff("monitoring with a key that asks for nothing", 200, e.try(idle, "GET", "/")))

	e.patch(a, forProvider("credential: {type: None}, rotation: null"))
	e.AwaitSecret("app", map[string]string{"url": key["url"], "ca.crt": key["ca.crt"], "version": "9.1.0"})
	e.awaitRead(idle, "other.x", 403)
	e.Delete(a)
	e.AwaitGone(a)
	e.Check(harness.Diff("left", nil, server.Left()))
}

func TestRoleOfAFormerUserIsDeletedAfterFailures(t *testing.T) {
	e := newSearch(t)
	e.start(harness.Poll(fastPoll))
	_, server := e.logs(eck)
	a := e.established("app", "credential: {"+ownIndices+`}, rotation: {overlap: "0"}`)
	user := e.login(a)

	deleteRole := sim.Call{Op: http.MethodDelete, Scope: searchsim.Roles}
	e.Cleanup(server.Inject(sim.Fault{On: deleteRole, Times: 3, Reply: searchsim.Error(http.StatusInternalServerError, "exception", "Not now.")}))
	e.patch(a, forProvider("credential: {type: APIKey}"))
	e.awaitNew(a, user)
	e.awaitLeft(server, 1)
	e.AwaitSettled(a)
	e.Check(harness.Diff("retired credentials", nil, a.Status.AtProvider.Rotation.Retired))
}

func TestClientCertificate(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, _ := e.logs(openShift)
	a := e.established("app", `credential: {type: ClientCertificate}, rotation: {overlap: "0"}`)
	first := e.login(a)
	e.Check(harness.Diff("keys", []string{"ca.crt", "tls.crt", "tls.key", "url", "version"}, first.keys()))
	e.awaitRead(first, "jaeger-span", 200)
	e.awaitRead(first, "infra", 403)
	e.Annotate(a, v1alpha1.AnnotationRotate, "1")
	e.awaitRead(e.awaitNew(a, first), "jaeger-span", 200)

	e.Delete(a)
	e.AwaitGone(a)
	e.AwaitSettled(c)
	secrets := &corev1.SecretList{}
	e.Must(e.Client.List(t.Context(), secrets, client.InNamespace(e.Namespace)))
	left := []string{fmt.Sprint(e.object(openShift, "logs").GetAnnotations())}
	for _, secret := range secrets.Items {
		left = append(left, secret.Name)
	}
	if strings.Contains(fmt.Sprint(left), "as-") {
		t.Errorf("a certificate is left: %s", left)
	}
}

func TestWritesToOpenSearchTakeTurns(t *testing.T) {
	e := newSearch(t)
	server, _ := e.externalCluster(searchsim.OpenSearch)
	var all []*association
	for n := range 12 {
		all = append(all, e.associate(fmt.Sprint("app-", n), toExt+"credential: {"+ownIndices+"}"))
	}
	e.start()
	for _, a := range all {
		e.AwaitSettled(a)
	}
	e.Check(harness.Diff("conflicts", 0, server.Conflicts()))
}

func TestTakingOverAnAssociation(t *testing.T) {
	e := newSearch(t)
	e.start()
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	const fields = toExt + "credential: {" + ownIndices + `}, rotation: {overlap: "0"}`
	former := e.established("former", fields)
	old := e.login(former)
	e.Annotate(former, meta.AnnotationKeyReconciliationPaused, "true")
	e.Await(former, harness.Not(synced, ""))
	a := e.established("app", fields, withAnnotation[*association](v1alpha1.AnnotationTakeOverFrom, "test/"+e.Namespace+"/former"))
	e.awaitRead(old, "$NS.x", 401)
	e.awaitLeft(server, 2)
	e.awaitRead(e.login(a), "$NS.x", 200)
	e.Await(e.associate("adopter", fields, withAnnotation[*association](meta.AnnotationKeyExternalName, "elastic")), failed("adopts nothing"))
}
