package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	changelogs "github.com/crossplane/crossplane-runtime/v2/apis/changelogs/proto/v1alpha1"
	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/feature"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/fake"
	"github.com/crossplane/crossplane-runtime/v2/pkg/test"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

type instance = btpv1alpha1.ServiceInstance

// A callRecorder stands in for all that Crossplane's managed reconciler calls.
type callRecorder struct {
	t *testing.T

	stored      *instance
	observation managed.ExternalObservation
	// failures has the error that a call returns, by the call's name.
	failures map[string]error

	calls []string
	// object is the one that Crossplane read the resource into.
	object client.Object
}

func (r *callRecorder) record(name string, mg client.Object) error {
	// crossplaneClient relies on this: it saves rec.mg, whatever object it is handed.
	if mg != nil && mg != r.object {
		r.t.Errorf("%s got another object than the one that was read", name)
	}
	r.calls = append(r.calls, name)
	return r.failures[name]
}

func (r *callRecorder) client() client.Client {
	return &test.MockClient{
		MockGet: func(_ context.Context, _ client.ObjectKey, obj client.Object) error {
			switch obj := obj.(type) {
			case *instance:
				r.stored.DeepCopyInto(obj)
				r.object = obj
				return r.record("Get", obj)
			case *v1alpha1.ProviderConfigUsage:
				obj.Finalizers = []string{resource.ProviderConfigUsageFinalizer}
				return nil
			default:
				return kerrors.NewNotFound(schema.GroupResource{}, obj.GetName())
			}
		},
		MockCreate: func(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
			if _, ok := obj.(*corev1.Secret); !ok {
				r.t.Errorf("Crossplane created a %T", obj)
			}
			return r.record("Publish", nil)
		},
		MockUpdate: func(_ context.Context, obj client.Object, _ ...client.UpdateOption) error {
			if _, ok := obj.(*v1alpha1.ProviderConfigUsage); ok {
				return r.record("ReleaseUsage", nil)
			}
			return r.record("Save", obj)
		},
		MockStatusUpdate: func(_ context.Context, obj client.Object, _ ...client.SubResourceUpdateOption) error {
			return r.record("SaveStatus", obj)
		},
	}
}

func (r *callRecorder) options() []managed.ReconcilerOption {
	step := func(name string) func(context.Context, resource.Object) error {
		return func(_ context.Context, mg resource.Object) error { return r.record(name, mg) }
	}
	external := managed.ExternalClientFns{
		ObserveFn: func(_ context.Context, mg resource.Managed) (managed.ExternalObservation, error) {
			return r.observation, r.record("Observe", mg)
		},
		CreateFn: func(_ context.Context, mg resource.Managed) (managed.ExternalCreation, error) {
			return managed.ExternalCreation{}, r.record("Create", mg)
		},
		UpdateFn: func(_ context.Context, mg resource.Managed) (managed.ExternalUpdate, error) {
			return managed.ExternalUpdate{}, r.record("Update", mg)
		},
		DeleteFn: func(_ context.Context, mg resource.Managed) (managed.ExternalDelete, error) {
			return managed.ExternalDelete{}, r.record("Delete", mg)
		},
		DisconnectFn: func(context.Context) error { return r.record("Disconnect", nil) },
	}
	return []managed.ReconcilerOption{
		managed.WithExternalConnector(managed.ExternalConnectorFn(func(_ context.Context, mg resource.Managed) (managed.ExternalClient, error) {
			return external, r.record("Connect", mg)
		})),
		managed.WithReferenceResolver(managed.ReferenceResolverFn(func(_ context.Context, mg resource.Managed) error {
			return r.record("Resolve", mg)
		})),
		managed.WithCriticalAnnotationUpdater(managed.CriticalAnnotationUpdateFn(func(_ context.Context, mg client.Object) error {
			return r.record("SaveCreation", mg)
		})),
		managed.WithFinalizer(resource.FinalizerFns{AddFinalizerFn: step("AddFinalizer"), RemoveFinalizerFn: step("RemoveFinalizer")}),
		managed.WithChangeLogger(r),
	}
}

func (r *callRecorder) Log(context.Context, resource.Managed, changelogs.OperationType, error, managed.AdditionalDetails) error {
	return r.record("ChangeLog", nil)
}

func newInstance() *instance {
	mg := &instance{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "uid"}}
	mg.SetGroupVersionKind(btpv1alpha1.GroupVersion.WithKind(btpv1alpha1.ServiceInstanceKind))
	mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionAll})
	mg.SetWriteConnectionSecretToReference(&xpv2.LocalSecretReference{Name: "db"})
	return mg
}

func newTestCrossplane(c client.Client) (*crossplane, *managed.MRMetricRecorder) {
	metrics, features := managed.NewMRMetricRecorder(), &feature.Flags{}
	features.Enable(feature.EnableBetaManagementPolicies)
	env := &Env{Runtime: controller.Options{Logger: logging.NewNopLogger(), Features: features, MetricOptions: &controller.MetricOptions{MRMetrics: metrics}}}
	return newCrossplane(&fake.Manager{Client: c}, env, newInstance().GroupVersionKind(), &instance{}), metrics
}

func describe(result reconcile.Result) string {
	switch {
	case result.IsZero():
		return "none"
	case result.RequeueAfter > 0:
		return "poll"
	default:
		return "retry"
	}
}

// This package relies on the order in which Crossplane's managed reconciler makes its calls,
// and on the results that it returns. If an upgrade of crossplane-runtime fails this test,
// correct the code that the case's reason names before you change the case.
func TestCrossplaneCallsInTheOrderThatWeAssume(t *testing.T) {
	var (
		boom     = errors.New("boom")
		conflict = kerrors.NewConflict(schema.GroupResource{}, "db", boom)
		drifted  = managed.ExternalObservation{ResourceExists: true}
		upToDate = managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}
		deleted  = func(mg *instance) { mg.SetDeletionTimestamp(new(metav1.Now())) }
		observe  = func(mg *instance) { mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve}) }
	)
	cases := map[string]struct {
		reason      string
		edits       []func(*instance)
		observation managed.ExternalObservation
		failures    map[string]error
		calls       string
		requeue     string
	}{
		"Create": {
			reason:  "AddFinalizer saves nothing, so a Save must follow it before Create (managed.go).",
			calls:   "[Get Resolve Connect Observe Publish AddFinalizer Save Create ChangeLog SaveCreation Publish SaveStatus Disconnect]",
			requeue: "retry",
		},
		"CreateFails": {
			reason:   "A failed Create is recorded in annotations, which createInFlight reads (inflight.go).",
			failures: map[string]error{"Create": boom},
			calls:    "[Get Resolve Connect Observe Publish AddFinalizer Save Create SaveCreation ChangeLog SaveStatus Disconnect]",
			requeue:  "retry",
		},
		"CreateWasInterrupted": {
			reason:      "A pending Create does not stop the reconcile (managed.go).",
			edits:       []func(*instance){func(mg *instance) { meta.SetExternalCreatePending(mg, metav1.Now().Time) }},
			observation: upToDate,
			calls:       "[Get Resolve Connect Observe Publish AddFinalizer SaveStatus Disconnect]",
			requeue:     "poll",
		},
		"UpToDate": {
			reason:      "A blocked update is reported as up to date, and must still be published (external.go).",
			observation: upToDate,
			calls:       "[Get Resolve Connect Observe Publish AddFinalizer SaveStatus Disconnect]",
			requeue:     "poll",
		},
		"LateInitialized": {
			reason:      "The spec is saved through the client's Update (client.go).",
			observation: managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true, ResourceLateInitialized: true},
			calls:       "[Get Resolve Connect Observe Publish AddFinalizer Save SaveStatus Disconnect]",
			requeue:     "poll",
		},
		"Update": {
			reason:      "Nothing is saved before Update, so externalClient saves the finalizer (external.go).",
			observation: drifted,
			calls:       "[Get Resolve Connect Observe Publish AddFinalizer Update ChangeLog Publish SaveStatus Disconnect]",
			requeue:     "poll",
		},
		"UpdateFails": {
			reason:      "A failed Update has a change log entry, so logRevocations adds none (events.go).",
			observation: drifted,
			failures:    map[string]error{"Update": boom},
			calls:       "[Get Resolve Connect Observe Publish AddFinalizer Update ChangeLog SaveStatus Disconnect]",
			requeue:     "retry",
		},
		"ObserveFails": {
			reason:   "An error from Observe stops all writes, and finish is still told to save the status (client.go).",
			failures: map[string]error{"Observe": boom},
			calls:    "[Get Resolve Connect Observe SaveStatus Disconnect]",
			requeue:  "retry",
		},
		"PublishFails": {
			reason:      "Crossplane's own failure sets no RequeueAfter, which is how outcome knows it (requeue.go).",
			observation: upToDate,
			failures:    map[string]error{"Publish": boom},
			calls:       "[Get Resolve Connect Observe Publish SaveStatus Disconnect]",
			requeue:     "retry",
		},
		"Conflict": {
			reason:   "A conflict creates nothing, and saves no status (save.go).",
			failures: map[string]error{"Save": conflict},
			calls:    "[Get Resolve Connect Observe Publish AddFinalizer Save Disconnect]",
			requeue:  "retry",
		},
		"OnlyObserved": {
			reason:  "A missing resource that is only observed is polled, though Synced is False (requeue.go).",
			edits:   []func(*instance){observe},
			calls:   "[Get Resolve Connect Observe SaveStatus Disconnect]",
			requeue: "poll",
		},
		"Paused": {
			reason: "A paused resource is not connected, so authorize runs first (reconciler.go).",
			edits: []func(*instance){func(mg *instance) {
				meta.AddAnnotations(mg, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
			}},
			calls:   "[Get SaveStatus]",
			requeue: "none",
		},
		"Delete": {
			reason:      "References are not resolved for a deletion, and the finalizer stays (references.go).",
			edits:       []func(*instance){deleted},
			observation: drifted,
			calls:       "[Get Connect Observe Delete ChangeLog SaveStatus Disconnect]",
			requeue:     "retry",
		},
		"Deleted": {
			reason:  "The finalizer goes before the config's usage, and no status follows (denied.go).",
			edits:   []func(*instance){deleted},
			calls:   "[Get Connect Observe RemoveFinalizer ReleaseUsage Disconnect]",
			requeue: "none",
		},
		"Orphaned": {
			reason:  "An orphaned resource is not connected, so reconcileDenied must take it first (reconciler.go).",
			edits:   []func(*instance){deleted, observe},
			calls:   "[Get RemoveFinalizer ReleaseUsage]",
			requeue: "none",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := &callRecorder{t: t, stored: newInstance(), observation: tc.observation, failures: tc.failures}
			for _, edit := range tc.edits {
				edit(r.stored)
			}
			c, _ := newTestCrossplane(r.client())
			mgr := &fake.Manager{Client: r.client(), Scheme: c.scheme}
			reconciler := managed.NewReconciler(mgr, resource.ManagedKind(c.gvk), slices.Concat(c.options, r.options())...)

			result, err := reconciler.Reconcile(t.Context(), requestFor(r.stored))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.calls+" "+tc.requeue, fmt.Sprint(r.calls, " ", describe(result))); diff != "" {
				t.Errorf("%s\nCalls and requeue (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestRecordDeletionReleasesTheUsageOfAPausedResource(t *testing.T) {
	r := &callRecorder{t: t}
	c, metrics := newTestCrossplane(r.client())
	mg := newInstance()
	mg.SetDeletionTimestamp(new(metav1.Now()))
	meta.AddAnnotations(mg, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
	before := mg.DeepCopy()

	if err := c.recordDeletion(t.Context(), mg); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"ReleaseUsage"}, r.calls); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics)
	if gathered, _ := registry.Gather(); !strings.Contains(fmt.Sprint(gathered), "crossplane_managed_resource_deletion_seconds") {
		t.Error("the deletion metric was not fed")
	}
	if diff := cmp.Diff(before, mg); diff != "" {
		t.Errorf("the resource was changed:\n%s", diff)
	}
}
