package status

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

var now = time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)

// A chain is a config, an instance and a binding, all healthy until a case edits them.
type chain struct {
	config   *v1alpha1.ClusterProviderConfig
	instance *btpv1alpha1.ServiceInstance
	binding  *btpv1alpha1.ServiceBinding

	configNode, instanceNode, bindingNode *node
}

func newChain() *chain {
	c := &chain{
		config:   &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: "shared", Generation: 1}},
		instance: &btpv1alpha1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "db", Generation: 1}},
		binding:  &btpv1alpha1.ServiceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "app", Generation: 1}},
	}
	c.config.Status.ObservedGeneration = 1
	c.config.SetConditions(xpv2.ReconcileSuccess(), xpv2.Available())
	for _, mg := range []live.Managed{c.instance, c.binding} {
		mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionAll})
		mg.ManagedStatus().ObservedGeneration = 1
		mg.SetConditions(xpv2.ReconcileSuccess(), xpv2.Available())
	}
	c.binding.Status.AtProvider.Rotation = &v1alpha1.RotationStatus{Issued: new(metav1.NewTime(now.Add(-time.Hour)))}
	c.configNode = &node{key: live.KeyOf(c.config), object: c.config}
	c.instanceNode = &node{key: live.KeyOf(c.instance), object: c.instance, config: c.configNode}
	c.bindingNode = &node{key: live.KeyOf(c.binding), object: c.binding, config: c.configNode, target: c.instanceNode}
	return c
}

func (c *chain) report() *Report {
	return newReport([]*node{c.bindingNode, c.instanceNode, c.configNode}, now)
}

func is(t xpv2.ConditionType, reason xpv2.ConditionReason, message string) xpv2.Condition {
	return xpv2.Condition{Type: t, Status: corev1.ConditionTrue, Reason: reason, Message: message}
}

func not(t xpv2.ConditionType, reason xpv2.ConditionReason, message string) xpv2.Condition {
	return xpv2.Condition{Type: t, Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

func stall(mg live.Managed, message string) {
	mg.SetConditions(not(xpv2.TypeSynced, "Invalid", message), is(v1alpha1.TypeStalled, "Invalid", message))
}

func (c *chain) awaitInstance(state string) {
	c.binding.SetConditions(is(xpv2.TypeSynced, "Waiting", "waiting for ServiceInstance a/db to "+state), xpv2.Unavailable())
}

func (c *chain) failSection(section **v1alpha1.SectionStatus, state v1alpha1.SectionState) {
	*section = &v1alpha1.SectionStatus{State: state}
	c.config.SetConditions(not(xpv2.TypeReady, xpv2.ConditionReason(state), "it fails"))
}

func hide(n *node) {
	n.object = nil
	n.hidden = true
}

const deadKey = `ClusterProviderConfig "shared", with Secret x/key: the login is refused`

func TestRootCauses(t *testing.T) {
	// Each want has the config, the instance and the binding: a state, or the name of the root.
	cases := map[string]struct {
		edit func(*chain)
		want string
	}{
		"Healthy": {func(*chain) {}, "ok, ok, ok"},
		"DeadKey": {func(c *chain) {
			c.failSection(&c.config.Status.ServiceManager, v1alpha1.SectionInvalid)
			stall(c.instance, deadKey)
			stall(c.binding, deadKey)
		}, "credentials fail, shared, shared"},
		"DeadKeyOfAHiddenConfig": {func(c *chain) {
			hide(c.configNode)
			stall(c.instance, deadKey)
			c.awaitInstance("be Ready")
		}, "credentials fail, shared, shared"},
		"OwnMistakeOutlastsADeadKey": {func(c *chain) {
			c.failSection(&c.config.Status.ServiceManager, v1alpha1.SectionInvalid)
			stall(c.binding, "the template does not parse")
		}, "credentials fail, ok, invalid"},
		"Outage": {func(c *chain) {
			c.failSection(&c.config.Status.ServiceManager, v1alpha1.SectionUnreachable)
			c.binding.SetConditions(not(xpv2.TypeSynced, xpv2.ReasonReconcileError, "timeout"))
		}, "failing, ok, shared"},
		"OutageOfAnotherSection": {func(c *chain) {
			c.failSection(&c.config.Status.AWS, v1alpha1.SectionUnreachable)
			c.binding.SetConditions(not(xpv2.TypeSynced, xpv2.ReasonReconcileError, "timeout"))
		}, "failing, ok, failing"},
		"MissingConfig": {func(c *chain) {
			c.configNode.object = nil
			stall(c.instance, `ClusterProviderConfig "shared" does not exist; create it`)
		}, "missing, shared, ok"},
		"MissingHiddenConfig": {func(c *chain) {
			hide(c.configNode)
			stall(c.instance, `ClusterProviderConfig "shared" does not exist; create it`)
		}, "missing, shared, ok"},
		"LimitOfAHiddenConfigIsNotItsFault": {func(c *chain) {
			hide(c.configNode)
			stall(c.instance, `namespace "a" may not use ClusterProviderConfig "shared"; ask`)
		}, "ok, invalid, ok"},
		"MissingTarget": {func(c *chain) {
			c.instanceNode.object = nil
			c.awaitInstance("exist")
		}, "ok, missing, db"},
		"MissingHiddenTarget": {func(c *chain) {
			hide(c.instanceNode)
			c.awaitInstance("exist")
		}, "ok, missing, db"},
		"FailedTarget": {func(c *chain) {
			stall(c.instance, "there is no such plan")
			c.awaitInstance("be Ready")
		}, "ok, invalid, db"},
		"PausedTarget": {func(c *chain) {
			c.instance.SetManagementPolicies(nil)
			c.awaitInstance("be Ready")
		}, "ok, paused, db"},
		"MissingGrant": {func(c *chain) {
			stall(c.instance, "there is no such plan")
			c.binding.SetConditions(not(v1alpha1.TypeAuthorized, "Refused", "may not use"), xpv2.Unavailable())
		}, "ok, invalid, denied"},
		"EditNotSeen":       {func(c *chain) { c.binding.Generation++ }, "ok, ok, not reconciled"},
		"ConfigEditNotSeen": {func(c *chain) { c.config.Generation++ }, "not reconciled, ok, ok"},
		"Updating":          {func(c *chain) { c.binding.SetConditions(is(v1alpha1.TypeReconciling, "Updating", "")) }, "ok, ok, waiting"},
		"Deleting":          {func(c *chain) { c.binding.DeletionTimestamp = new(metav1.NewTime(now)) }, "ok, ok, deleting"},
		"ExpiredWithNoProvider": {func(c *chain) {
			c.binding.Status.AtProvider.Rotation.Expires = new(metav1.NewTime(now))
		}, "ok, ok, expired"},
		"RevocationWithNoProvider": {func(c *chain) {
			meta.AddAnnotations(c.config, map[string]string{v1alpha1.AnnotationRevokeBefore: now.Format(time.RFC3339)})
		}, "ok, ok, revocation pending"},
		"RevocationToCome": {func(c *chain) {
			meta.AddAnnotations(c.binding, map[string]string{v1alpha1.AnnotationRevokeBefore: "2999-01-01"})
		}, "ok, ok, ok"},
		"RevocationIsNotFoldedAway": {func(c *chain) {
			c.failSection(&c.config.Status.ServiceManager, v1alpha1.SectionInvalid)
			stall(c.binding, deadKey)
			c.binding.SetConditions(is(v1alpha1.TypeRevocationPending, "Rejected", deadKey))
		}, "credentials fail, ok, revocation pending"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			c := newChain()
			tc.edit(c)
			report := c.report()
			var got []string
			for _, n := range report.nodes {
				word := string(cmp.Or(n.problem, &problem{state: "ok"}).state)
				if n.root != nil {
					word = n.root.key.Name
				}
				got = append(got, word)
				checkAgainstFlux(t, n)
			}
			if diff := gocmp.Diff(tc.want, strings.Join(got, ", ")); diff != "" {
				t.Error(diff)
			}
			if report.Healthy() != (tc.want == "ok, ok, ok") {
				t.Errorf("Healthy is %t", report.Healthy())
			}
			for _, item := range report.Items("") {
				if item.Healthy != (item.Cause == "") || item.Healthy != (item.Fix == "") {
					t.Errorf("a cause and a fix go with each failure, and with nothing else: %+v", item)
				}
			}
		})
	}
}

func checkAgainstFlux(t *testing.T, n *node) {
	t.Helper()
	if n.object == nil || n.problem != nil {
		return
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(n.object)
	if err != nil {
		t.Fatal(err)
	}
	if result, err := kstatus.Compute(&unstructured.Unstructured{Object: fields}); err != nil || result.Status != kstatus.CurrentStatus {
		t.Errorf("%s is healthy, but kstatus says %+v, %v", n.key, result, err)
	}
}

func TestWrite(t *testing.T) {
	c := newChain()
	stall(c.instance, "there is no plan \x1b[2J\nhuge")
	c.awaitInstance("be Ready")
	c.binding.SetConditions(is(v1alpha1.TypeWarning, "ConfigurationWarning", "a\rb"))
	c.bindingNode.workloads = []string{"Deployment shop", "Pod debug"}
	var got strings.Builder
	if err := c.report().Write(&got, ""); err != nil {
		t.Fatal(err)
	}
	want := `ClusterProviderConfig shared: healthy
└─ ServiceInstance a/db: invalid
   └─ ServiceBinding a/app: blocked by ServiceInstance a/db
      │  ! Warning: a b
      ├─ Deployment shop
      └─ Pod debug

1. ServiceInstance a/db
   Cause:  there is no plan  [2J huge
   Blocks: ServiceBinding a/app
   Fix:    Make the change that the message asks for. An edit is tried at once.

1 healthy, 2 not, with 1 root cause.
`
	if diff := gocmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestNoProviderIsOneCause(t *testing.T) {
	c := newChain()
	c.config.Status.ObservedGeneration = -1
	c.instance.Status.ObservedGeneration = -1
	c.binding.Status.ObservedGeneration = -1
	if causes := c.report().causes(""); len(causes) != 1 || causes[0].reach() != 3 {
		t.Errorf("got %+v", causes)
	}
}

func TestMissingTargetGetsANearName(t *testing.T) {
	c := newChain()
	c.instanceNode.key.Name = "orders"
	typo := &node{key: live.Key{Kind: live.ServiceInstance, Namespace: "a", Name: "ordres"}}
	newReport([]*node{c.instanceNode, typo}, now)
	if want := "ServiceInstance a/ordres does not exist; did you mean orders?"; typo.problem.cause != want {
		t.Errorf("got %q", typo.problem.cause)
	}
}
