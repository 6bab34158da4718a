package conformance

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// A resource is a managed resource of a stack.
type resource struct {
	name string
	// spec is the fields of forProvider, in YAML's flow style. $NS stands for the targets' namespace.
	spec string
	// changes returns its edits for a pass through all phases. Passes count from 1.
	changes func(pass int) []change
	// consumer puts it in another namespace than its target.
	consumer bool
	// inCluster says that its config needs a Kubernetes cluster, and trusted that a tenant's will not do.
	inCluster, trusted bool
	// feature is what it stands for, if anything.
	feature feature
	// externalName and adoptedID are those of the object that it is to adopt.
	externalName, adoptedID string
	// works, if set, stands in for its kind's.
	works func(env *environment, secret map[string]string) error
	// worksUntilExpiry says that revoking its credential cannot stop a copy from working.
	worksUntilExpiry bool
	// publishesEarly says that its Secret, which has no login, may appear before its server first runs.
	publishesEarly bool

	kind  *kind
	stack *stack
	key   client.ObjectKey
	// owner is the digest of its mark.
	owner string
	// application is nil unless pods use its Secret.
	application *application

	mu sync.Mutex
	expectation
}

// An expectation is what the checks hold a resource to.
type expectation struct {
	// deleted says that it must disappear. refused says that it may be rejected in favour of another owner.
	deleted, refused bool
	// baseline has its objects by slot in the last steady state, and pending has the edits since then.
	baseline map[string]object
	pending  []change
	lastEdit sentEdit
	// renewable allows a credential to be replaced without a request.
	renewable bool
	// made are all its objects so far, and renewals how many were asked for after the first.
	made     map[string]bool
	renewals int
	// scheduledAt is when it was told to rotate on a schedule, if that was since the last steady state.
	scheduledAt time.Time
	// stripped has the IDs of the objects that have lost their marks since then.
	stripped []string

	// leaked has all that each value of the revoke annotation must end. revoking says that the latest is under way.
	leaked   []leakedCredentials
	revoking bool

	// published says that its Secret has been seen, and so must stay.
	published bool
	// skipSecretCheck says that the scenario itself has removed the Secret or its access.
	skipSecretCheck bool
	// restoredSecret is what an old backup put in the Secret. It need not work.
	restoredSecret map[string]string
}

// A sentEdit is an edit of the spec that the API server has taken, with what is to show in the external system.
type sentEdit struct {
	uid        types.UID
	generation int64
	shows      string
}

// allowedRenewals includes those that a schedule may have brought so far.
func (e expectation) allowedRenewals() int {
	if e.scheduledAt.IsZero() {
		return e.renewals
	}
	return e.renewals + int(time.Since(e.scheduledAt)/rotationPeriod)
}

func (r *resource) String() string {
	return fmt.Sprintf("%s %s of %s", r.kind.name, r.key, r.stack.ownerID)
}

// secretName is part of no other resource's, since the proxy looks for it in requests.
func (r *resource) secretName() string { return "secret-of-" + r.name + "-connection" }

func (r *resource) expect(change func(*expectation)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.expectation)
}

func (r *resource) expected() expectation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.expectation
}

// blank returns an object with the resource's kind and name.
func (r *resource) blank() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvks[r.kind.name])
	u.SetNamespace(r.key.Namespace)
	u.SetName(r.key.Name)
	return u
}

func (r *resource) get() (stored, error) {
	u := r.blank()
	return stored{u}, r.stack.cluster.Client.Get(r.stack.ctx(), r.key, u)
}

func (r *resource) secret() (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	return secret, r.stack.cluster.Client.Get(r.stack.ctx(), client.ObjectKey{Namespace: r.key.Namespace, Name: r.secretName()}, secret)
}

// stored is a resource as the API server has it.
type stored struct{ *unstructured.Unstructured }

func (s stored) status() xpv2.ManagedResourceStatus {
	var status xpv2.ManagedResourceStatus
	_ = fieldpath.Pave(s.Object).GetValueInto("status", &status)
	return status
}

// condition is empty unless it is about the latest generation.
func (s stored) condition(t xpv2.ConditionType) xpv2.Condition {
	status := s.status()
	if c := status.GetCondition(t); c.ObservedGeneration == s.GetGeneration() {
		return c
	}
	return xpv2.Condition{}
}

func (s stored) synced() bool {
	return s.condition(xpv2.TypeSynced).Reason == xpv2.ReasonReconcileSuccess
}

func (s stored) settled() bool {
	return s.synced() && s.condition(xpv2.TypeReady).Status == corev1.ConditionTrue && s.condition(xpv2.TypeUpToDate).Status == corev1.ConditionTrue
}

// handledRevoke returns the value of the revoke annotation if the status says that it was carried out, or "".
func (s stored) handledRevoke() string {
	handled, _, _ := unstructured.NestedString(s.Object, "status", "atProvider", "rotation", "handledRevoke")
	if handled != s.GetAnnotations()[v1alpha1.AnnotationRevoke] {
		return ""
	}
	return handled
}

// hasHandled reports whether the status says that a value of revoke or of revoke-before was carried out.
func (s stored) hasHandled(value string) bool {
	cutoff, _, _ := unstructured.NestedString(s.Object, "status", "atProvider", "rotation", "handledRevokeBefore")
	return value == s.handledRevoke() || value == cutoff
}

func (s stored) String() string {
	parts := []string{fmt.Sprintf("generation %d, finalizers %v", s.GetGeneration(), s.GetFinalizers())}
	for _, c := range s.status().Conditions {
		parts = append(parts, fmt.Sprintf("%s is %s at %d (%s) %s", c.Type, c.Status, c.ObservedGeneration, c.Reason, c.Message))
	}
	return strings.Join(parts, "; ")
}
