package lifecycle

import (
	"context"
	"reflect"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/feature"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
)

// reconcileManaged runs crossplane-runtime's managed reconciler. That resolves references,
// connects, observes, and then creates, updates or deletes.
func (r *Reconciler[T, S]) reconcileManaged(ctx context.Context, rec *reconciliation, state *S) {
	connect := func(ctx context.Context, _ T) (external managed.TypedExternalClient[T], err error) {
		err = rec.run(ctx, stepConnect, func(ctx context.Context) error {
			external, err = r.connectManaged(ctx, rec, state)
			return err
		})
		return external, err
	}
	rec.result, rec.crossplaneErr = r.crossplane.reconcile(ctx, rec,
		managed.WithTypedExternalConnector(managed.TypedExternalConnectorFn[T](connect)),
		managed.WithReferenceResolver(managed.ReferenceResolverFn(func(ctx context.Context, _ resource.Managed) error {
			return r.resolveReferences(ctx, rec)
		})),
		managed.WithCriticalAnnotationUpdater(managed.CriticalAnnotationUpdateFn(func(ctx context.Context, _ client.Object) error {
			return rec.saveCreation(ctx)
		})),
		managed.WithFinalizer(resource.FinalizerFns{
			// The next write saves the finalizer, and that write precedes any external change.
			AddFinalizerFn: func(_ context.Context, o resource.Object) error {
				meta.AddFinalizer(o, managed.FinalizerName)
				return nil
			},
			RemoveFinalizerFn: func(ctx context.Context, _ resource.Object) error {
				// The protection may have been set or lifted since the Secret was last written.
				if err := r.env.Writer.UpdateOwner(ctx, rec.mg); err != nil {
					return err
				}
				return rec.removeFinalizer(ctx)
			},
		}),
	)
}

// crossplane builds and runs the managed reconcilers of one kind. Each reconcile gets a new
// one, which is cheap, so that its client and its callbacks can refer to the reconciliation.
type crossplane struct {
	manager manager.Manager
	gvk     schema.GroupVersionKind
	// scheme has only the two types that a managed reconciler needs, because building one
	// visits every type.
	scheme  *runtime.Scheme
	options []managed.ReconcilerOption
	// metrics is only copied, and never records.
	metrics *managed.MRMetricRecorder
}

func newCrossplane(mgr manager.Manager, env *Env, gvk schema.GroupVersionKind, object Managed) *crossplane {
	c := &crossplane{manager: mgr, gvk: gvk, scheme: runtime.NewScheme()}
	c.metrics, _ = env.Runtime.MetricOptions.MRMetrics.(*managed.MRMetricRecorder)
	c.scheme.AddKnownTypeWithName(gvk, object)
	c.scheme.AddKnownTypes(v1alpha1.GroupVersion, &v1alpha1.ProviderConfigUsage{})

	c.options = []managed.ReconcilerOption{
		// Observe finds objects by their owner mark, so an interrupted Create needs no person.
		managed.WithDeterministicExternalName(true),
		// The default initializer copies metadata.name, which two namespaces can share.
		managed.WithInitializers(),
		managed.WithCreationGracePeriod(0),
		managed.WithReconcilerSupportedManagementPolicies(policy.Supported()),
		managed.WithLogger(env.Runtime.Logger.WithValues("controller", controllerName(gvk))),
	}
	if env.Runtime.Features.Enabled(feature.EnableBetaManagementPolicies) {
		c.options = append(c.options, managed.WithManagementPolicies())
	}
	if logs := env.Runtime.ChangeLogOptions; logs != nil {
		c.options = append(c.options, managed.WithChangeLogger(logs.ChangeLogger))
	}
	return c
}

func (c *crossplane) reconcile(ctx context.Context, rec *reconciliation, options ...managed.ReconcilerOption) (reconcile.Result, error) {
	mgr := managerWith{Manager: c.manager, client: crossplaneClient{Client: c.manager.GetClient(), rec: rec}, scheme: c.scheme}
	options = append(options, managed.WithMetricRecorder(c.recorderOf(rec.state)))
	reconciler := managed.NewReconciler(mgr, resource.ManagedKind(c.gvk), slices.Concat(c.options, options)...)
	return reconciler.Reconcile(ctx, requestFor(rec.mg))
}

// recorderOf returns a resource's own recorder of Crossplane's metrics. A recorder keeps each name
// that it sees for good, so a shared one would grow without bound. The copies share its histograms.
func (c *crossplane) recorderOf(state *resourceState) *managed.MRMetricRecorder {
	if state.recorder == nil {
		state.recorder = &managed.MRMetricRecorder{}
		// go vet refuses to copy a sync.Map, which is safe for one that has never been used.
		reflect.ValueOf(state.recorder).Elem().Set(reflect.ValueOf(c.metrics).Elem())
	}
	return state.recorder
}

// recordDeletion releases the config's usage and feeds the deletion metric, for a resource
// whose finalizer we have removed ourselves. Crossplane does not export that metric, so it
// is given an orphaned stub with the resource's identity. The stub is never saved.
func (c *crossplane) recordDeletion(ctx context.Context, mg Managed) error {
	stub := copyOf(mg)
	stub.SetAnnotations(nil)
	stub.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
	_, err := c.reconcile(ctx, &reconciliation{mg: stub, state: &resourceState{}}, managed.WithManagementPolicies(), managed.WithFinalizer(resource.NewNopFinalizer()))
	return err
}

// WithClient returns mgr with another client. Crossplane's reconcilers take theirs from a manager.
func WithClient(mgr manager.Manager, c client.Client) manager.Manager {
	return managerWith{Manager: mgr, client: c, scheme: mgr.GetScheme()}
}

type managerWith struct {
	manager.Manager

	client client.Client
	scheme *runtime.Scheme
}

func (m managerWith) GetClient() client.Client   { return m.client }
func (m managerWith) GetScheme() *runtime.Scheme { return m.scheme }
