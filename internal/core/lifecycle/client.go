package lifecycle

import (
	"context"
	"maps"
	"reflect"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// A passClient is the client that the managed reconciler gets. It never reads
// anything older than its own last write, and sends only what has changed.
type passClient struct {
	client.Client

	live client.Reader
	env  *Env
	gvk  schema.GroupVersionKind
	// target is nil for a kind that has none.
	target    func(Managed) *Target
	reasons   *Reasons
	newcomers *newcomers
}

func (c *passClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	switch obj := obj.(type) {
	case Managed:
		return c.getManaged(ctx, key, obj)
	case *corev1.Secret:
		secret, err := c.env.Secrets.Get(ctx, key)
		if err != nil {
			return err
		}
		// The runtime sets the owner only when the data differs. A restore drops the owner,
		// and the Secret would then outlive its resource.
		if *obj = *secret; metav1.GetControllerOf(obj) == nil {
			obj.Data = nil
		}
		return nil
	default:
		return c.Client.Get(ctx, key, obj, opts...)
	}
}

func (c *passClient) getManaged(ctx context.Context, key client.ObjectKey, mg Managed) error {
	n := noteOf(ctx)
	cached := copyOf(mg)
	if err := c.Client.Get(ctx, key, cached, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var reader client.Reader = c.Client
	if n.memory.stale || n.memory.written != "" && kube.Older(cached.GetResourceVersion(), n.memory.written) {
		reader = c.live
	}
	if err := reader.Get(ctx, key, mg); err != nil {
		return err
	}
	n.memory.stale = false
	// A direct read leaves the kind out, and the usage tracker needs it.
	mg.GetObjectKind().SetGroupVersionKind(c.gvk)
	if c.env.ObserveOnly && len(mg.GetManagementPolicies()) > 0 {
		mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
	}
	if c.target != nil {
		n.verdict = review(ctx, c.env, mg, c.target(mg))
	}
	n.before = copyOf(mg)
	return nil
}

// Update saves a managed resource's metadata and spec as a merge patch. Unlike
// a whole-object write, that keeps the status that the pass has gathered, and
// does not rewrite the user's spec in Go's spelling.
func (c *passClient) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	if _, ok := obj.(Managed); !ok {
		return c.Client.Update(ctx, obj, opts...)
	}
	return c.save(ctx, obj, []string{"metadata", "spec"}, client.MergeFromWithOptimisticLock{})
}

func (c *passClient) saveMetadata(ctx context.Context, obj client.Object) error {
	return c.save(ctx, obj, []string{"metadata"}, client.MergeFromWithOptimisticLock{})
}

// saveAnnotations records a Create, which has happened whatever else has changed.
// What Create has late-initialized goes with it, unless the resource has been edited.
func (c *passClient) saveAnnotations(ctx context.Context, obj client.Object) error {
	if want, _ := noteOf(ctx).withChanges(obj, "spec"); want != nil && c.Update(ctx, obj) == nil {
		return nil
	}
	return c.save(ctx, obj, []string{"metadata"})
}

func (c *passClient) save(ctx context.Context, obj client.Object, parts []string, lock ...client.MergeFromOption) error {
	n := noteOf(ctx)
	want, err := n.withChanges(obj, parts...)
	if want == nil {
		return err
	}
	patch, err := client.MergeFromWithOptions(n.stored, lock...).Data(want)
	if err != nil {
		return errors.Wrap(err, "cannot compute a patch")
	}
	reply := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName()}}
	reply.SetGroupVersionKind(c.gvk)
	if err := n.wrote(reply, c.Client.Patch(ctx, reply, client.RawPatch(types.MergePatchType, patch))); err != nil {
		return err
	}
	for _, o := range []metav1.Object{obj, want} {
		o.SetResourceVersion(reply.ResourceVersion)
		// Without the lock, a new generation is someone else's, and was not observed.
		if len(lock) > 0 {
			o.SetGeneration(reply.Generation)
		}
	}
	n.stored = want
	return nil
}

// withChanges returns what is stored with some parts taken from obj, or nil if that
// changes nothing.
func (n *note) withChanges(obj client.Object, parts ...string) (*unstructured.Unstructured, error) {
	// At rest this spares the conversions, which would be much of a pass's work.
	if n.stored == nil && reflect.DeepEqual(obj, n.before) {
		return nil, nil
	}
	current, err := toUnstructured(obj)
	if err == nil && n.stored == nil {
		n.stored, err = toUnstructured(n.before)
	}
	if err != nil {
		return nil, err
	}
	want := &unstructured.Unstructured{Object: maps.Clone(n.stored.Object)}
	for _, part := range parts {
		want.Object[part] = current.Object[part]
	}
	if equality.Semantic.DeepEqual(want, n.stored) {
		return nil, nil
	}
	return want, nil
}

// wrote remembers the outcome of a write to the managed resource.
func (n *note) wrote(reply metav1.Object, err error) error {
	if err == nil {
		n.memory.written = reply.GetResourceVersion()
		n.memory.echoes.wrote(n.memory.written)
	}
	if kerrors.IsConflict(err) {
		n.memory.stale = true
	}
	return err
}

func (c *passClient) Status() client.SubResourceWriter {
	return statusWriter{SubResourceWriter: c.Client.Status(), kube: c}
}

type statusWriter struct {
	client.SubResourceWriter

	kube *passClient
}

// Update ends a pass: it completes the status, and writes it if it has changed.
func (w statusWriter) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	mg, ok := obj.(Managed)
	if !ok {
		return w.SubResourceWriter.Update(ctx, obj, opts...)
	}
	n := noteOf(ctx)
	if n.memory.stale {
		// The pass saw an old resource, and the next will say what holds for the new one.
		return nil
	}
	completeStatus(mg, n)
	w.kube.reasons.apply(mg, n)
	held := w.kube.newcomers.holdBack(ctx, mg)
	var err error
	if !held || !Unbound(mg) {
		err = w.kube.saveMetadata(ctx, mg)
	}
	if refused := err != nil && !kerrors.IsConflict(err) && !kerrors.IsNotFound(err); refused {
		return w.reportRefusal(ctx, mg, opts, errors.Wrap(err, "cannot save the resource's annotations and finalizer"))
	}
	if err == nil && !held {
		err = w.saveStatus(ctx, mg, opts)
	}
	if err == nil {
		n.after = mg
	}
	return client.IgnoreNotFound(err)
}

// reportRefusal puts a refused write of the metadata in Synced, and returns it.
func (w statusWriter) reportRefusal(ctx context.Context, mg Managed, opts []client.SubResourceUpdateOption, refusal error) error {
	n := noteOf(ctx)
	synced := xpv2.ReconcileError(refusal).WithObservedGeneration(mg.GetGeneration())
	mg.SetConditions(synced.WithMessage(text.Shorten(synced.Message, maxMessage)))
	keepTransitionTimes(mg.ManagedStatus(), n.before)
	if w.saveStatus(ctx, mg, opts) == nil {
		n.after = mg
	}
	return refusal
}

func (w statusWriter) saveStatus(ctx context.Context, mg Managed, opts []client.SubResourceUpdateOption) error {
	n := noteOf(ctx)
	if want, err := n.withChanges(mg, "status"); want == nil {
		return err
	}
	reply := copyOf(mg)
	return n.wrote(reply, w.SubResourceWriter.Update(ctx, reply, opts...))
}

func toUnstructured(obj client.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	return &unstructured.Unstructured{Object: content}, errors.Wrap(err, "cannot convert the managed resource")
}

func copyOf(mg Managed) Managed {
	return mg.DeepCopyObject().(Managed) //nolint:forcetypeassert // A copy has its original's type.
}
