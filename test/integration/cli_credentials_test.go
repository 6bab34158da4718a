package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	clicredentials "github.com/providerappstack/provider-appstack/internal/cli/credentials"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// auditorOf returns a user who may read the kinds with a credential, and neither Secrets nor pods.
func auditorOf(e *harness.Env) string {
	e.Helper()
	e.Must(e.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: auditor, namespace: $NS},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "provider-appstack:view"}, subjects: [{kind: User, name: auditor}]}`))
	return "auditor"
}

func awaitEventSaying(e *harness.Env, reason, phrase string) {
	e.Helper()
	e.Eventually(func() string {
		found := slices.ContainsFunc(e.Events(), func(event corev1.Event) bool {
			return event.Reason == reason && strings.Contains(event.Message, phrase)
		})
		return harness.Diff(fmt.Sprintf("an event %s says %q", reason, phrase), true, found)
	})
}

func statesIn(e *harness.Env, t transcript) map[string]clicredentials.State {
	e.Helper()
	states := map[string]clicredentials.State{}
	for _, result := range itemsIn[clicredentials.Result](e, t) {
		states[result.Name] = result.State
	}
	return states
}

func TestCredentialsCommandsForATenant(t *testing.T) {
	e := newBTP(t)
	e.Start()
	tenant, auditor := tenantOf(e.Env, e.Namespace), auditorOf(e.Env)
	run := func(user string, args ...string) transcript {
		e.Helper()
		return appstackAs(e.Env, user, append([]string{"credentials"}, args...)...)
	}
	_, app := e.bound(rotating("30d", "48h"))
	idle := e.binding("idle")
	e.AwaitSettled(idle)
	e.Annotate(idle, meta.AnnotationKeyReconciliationPaused, "true")
	e.Await(idle, harness.Not(xpv2.TypeSynced, "ReconcilePaused"))
	podWithSecret(e.Env, "shop", "app", map[string]string{v1alpha1.AnnotationReloadsSecrets: "true"})
	first := app.Status.AtProvider.ID

	// None of these changes anything.
	e.Check(run(tenant, "list").lacks(0, "ServiceBinding/app", "StatefulSet shop"))
	e.Check(run(auditor, "list").lacks(0, "ServiceBinding/app", "unknown", "you may not list pods in namespace "+e.Namespace))
	e.Check(run(tenant, "list", "-A").lacks(1, "you may not list servicebindings.btp.appstack.crossplane.io across the cluster"))
	e.Check(run(tenant, "revoke", "--yes").lacks(1, "nothing is selected"))
	e.Check(run(tenant, "revoke", "--yes", "--config", e.Namespace, "-l", "").lacks(1, "--selector is empty"))
	e.Check(run(tenant, "revoke", "--yes", "-l", "team=none").lacks(1, "no credential matches"))
	e.Check(run(tenant, "revoke", "app").lacks(1, "loses its credential at once", "give --yes"))
	e.Check(run(tenant, "revoke", "app", "--dry-run").lacks(0, "StatefulSet shop"))
	e.Check(run(auditor, "revoke", "app", "--yes").lacks(1, "you may not patch servicebindings.btp.appstack.crossplane.io in namespace "+e.Namespace))
	e.Must(e.Reload(app))
	e.Check(harness.Diff("revoke-before", "", app.Annotations[v1alpha1.AnnotationRevokeBefore]))

	// The tenant cannot annotate the shared config, so each resource takes the request.
	rotated := run(tenant, "rotate", "--config", e.Namespace, "--reason", "=audit\x1b\n\"Q1\"", "--yes", "--wait", "--timeout", "2m", "-o", "json")
	e.Check(rotated.lacks(1, "cannot rotate: it is paused", "failed for 1 of 2", "covers only namespace"))
	e.Check(harness.Diff("states", map[string]clicredentials.State{"app": clicredentials.Confirmed, "idle": clicredentials.Failed}, statesIn(e.Env, rotated)))
	awaitEventSaying(e.Env, "Issued", `(reason: =audit  "Q1")`)
	listed := itemsIn[clicredentials.Item](e.Env, run(tenant, "list", "app", "-o", "json"))
	if len(listed) != 1 || len(listed[0].Retired) != 1 || listed[0].Retired[0].ID != first || listed[0].ID != e.published(app) || listed[0].Next == nil {
		t.Errorf("after a rotation from %s, the list is %+v", first, listed)
	}
	e.Check(run(auditor, "list", "-o", "csv").lacks(0, first+" until ", `"'=audit  ""Q1"""`))

	// A deadline stays, and an outage is no success.
	e.Annotate(app, v1alpha1.AnnotationRevokeBefore, "2999-01-01")
	endOutage := e.inject(sim.Fault{On: deleteBinding, Reply: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }})
	e.Check(run(tenant, "revoke", "app", "--reason", "leak", "--yes", "--wait", "--timeout", "1s").lacks(1, "not confirmed after 1s"))
	e.Check(appstackAs(e.Env, tenant, "status", "servicebinding/app").lacks(1, "revocation pending"))
	endOutage()
	awaitEventSaying(e.Env, "Revoked", "(reason: leak)")
	e.AwaitSettled(app)
	e.Check(harness.Diff("the deadline", "2999-01-01", app.Annotations[v1alpha1.AnnotationRevokeBefore]))
	e.Check(harness.Diff("warnings", "", app.GetCondition(v1alpha1.TypeWarning).Message))

	// The target's annotation ends a paused resource's credential too.
	leaked := e.ids(smsim.Bindings)
	revoked := run(tenant, "revoke", "--target", "serviceinstance/db", "--yes", "--wait", "--timeout", "2m")
	e.Check(revoked.lacks(0, "gets no new one: it is paused", "[2/2]", "-n "+e.Namespace+" rollout restart statefulset/shop"))
	left := e.ids(smsim.Bindings)
	if len(left) != 1 || slices.Contains(leaked, left[0]) {
		t.Errorf("%v had leaked, and %v are left", leaked, left)
	}
}

func TestCredentialsRevokeReachesOtherNamespaces(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		e.start()
		e.createTarget()
		guest := holderOf(e.createConsumer("guest", noEdit))
		e.AwaitSettled(guest)
		target, _ := inventory.TargetOf(guest)
		byTarget := []string{"credentials", "revoke", "--target", target.Kind.Kind + "/" + target.Name, "-n", target.Namespace}

		// The target's owner learns of the guest from the target's status, and cannot confirm its revocation.
		owner := tenantOf(e.Env, target.Namespace)
		e.Eventually(func() string {
			return appstackAs(e.Env, owner, append(byTarget, "--dry-run")...).lacks(0, "/guest", "is covered too; you may not get")
		})
		qualified := target.Kind.Kind + "/" + target.Namespace + "/" + target.Name
		e.Check(appstackAs(e.Env, owner, "credentials", "list", "--target", qualified).lacks(0, "/guest also holds a credential"))
		first := guest.CredentialStatus().ID
		e.Check(appstackAs(e.Env, owner, append(byTarget, "--yes", "--wait")...).lacks(1, "Unconfirmed", "0 confirmed, 1 requested but not visible to you"))
		awaitSuccessor(e.Env, guest, first)

		leaked := e.credentials()
		done := appstackAs(e.Env, "", "credentials", "revoke", "--config", e.Namespace, "-A", "--yes", "--wait", "--timeout", "2m", "-o", "json")
		e.Check(done.lacks(0, "in all namespaces"))
		e.Check(harness.Diff("states", map[string]clicredentials.State{"guest": clicredentials.Confirmed}, statesIn(e.Env, done)))
		if left := e.credentials(); slices.ContainsFunc(left, func(id string) bool { return slices.Contains(leaked, id) }) {
			e.Errorf("%v had leaked, and %v are left", leaked, left)
		}
	})
}
