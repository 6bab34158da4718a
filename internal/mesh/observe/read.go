package observe

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

func core(resource string) kube.Resource { return corev1.SchemeGroupVersion.WithResource(resource) }

// mapKind adds a kind to ob.kinds.
func (ob *Observer) mapKind(ctx context.Context, kind schema.GroupVersionKind) error {
	if _, ok := ob.kinds[kind.GroupKind()]; ok {
		return nil
	}
	mapping, err := ob.Cluster.Map(ctx, kind)
	if err != nil {
		return err
	}
	if ob.kinds == nil {
		ob.kinds = map[schema.GroupKind]kube.Mapping{}
	}
	ob.kinds[kind.GroupKind()] = mapping
	return nil
}

// Locate returns the namespace and the API resource of an object.
func (ob *Observer) Locate(ref install.Ref) (kube.Namespace, kube.Resource) {
	return ob.Cluster.In(ref.Namespace), ob.kinds[ref.GroupKind()].Resource
}

// An objectCache holds on to the objects that were last read. That keeps them in Shared, so
// that they are not read again until their resourceVersion changes.
type objectCache struct {
	cluster *kube.Cluster
	objects map[install.Ref]*unstructured.Unstructured
	// ignored is the IgnoredDifferences of the live state.
	ignored map[install.Ref]string
}

// ReadCluster sets ob.Live. It also works without a target.
func (ob *Observer) ReadCluster(ctx context.Context) error {
	cache := &ob.Cache.objects
	if cache.cluster != ob.Cluster.Cluster {
		*cache = objectCache{cluster: ob.Cluster.Cluster, ignored: map[install.Ref]string{}}
	}
	ob.Live = &install.LiveState{Claim: ob.Claim, Objects: map[install.Ref]*unstructured.Unstructured{}, IgnoredDifferences: cache.ignored}
	for _, kind := range install.Kinds() {
		if err := ignoreNotServed(ob.mapKind(ctx, kind)); err != nil {
			return err
		}
	}
	// The order is fixed so that the same fault gives the same message.
	for _, kind := range slices.SortedFunc(maps.Keys(ob.kinds), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }) {
		if err := ignoreNotServed(ob.readMarked(ctx, kind)); err != nil {
			return err
		}
	}
	cache.objects = ob.Live.Objects

	if err := ob.readWebhooks(ctx); err != nil {
		return err
	}
	namespace, revision, _ := strings.Cut(meta.GetExternalName(ob.Resource), "/")
	if ob.Target != nil {
		namespace = ob.Target.Namespace
		revision = ob.Target.Revision
	}
	ob.Live.Revision = revision
	// The inventory is also read by name, because it may have lost its label.
	validNamespace := len(validation.IsDNS1123Label(namespace)) == 0
	if ref := ob.Live.InventoryRef(namespace); validNamespace && ob.Live.Objects[ref] == nil {
		if err := ob.read(ctx, ref); err != nil {
			return err
		}
	}
	if validNamespace {
		if err := ob.readTagServices(ctx, namespace); err != nil {
			return err
		}
	}
	if err := ob.Live.ReadInventories(namespace); err != nil {
		return err
	}
	return ob.readUnmarked(ctx)
}

// ignoreNotServed drops the error for a kind that the cluster does not serve, because it has no objects.
func ignoreNotServed(err error) error {
	if errors.Is(err, kube.ErrNotServed) {
		return nil
	}
	return err
}

// readMarked reads the objects of one kind that carry any owner mark.
func (ob *Observer) readMarked(ctx context.Context, kind schema.GroupKind) error {
	labelled, err := ob.Cluster.SelectMetadata(ctx, ob.kinds[kind].Resource, install.Label)
	for i := range labelled {
		o := &labelled[i]
		ref := install.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.Namespace, Name: o.Name}
		if !install.Marked(o) {
			continue
		}
		if cached := ob.Shared.live.Get(ob.keyOf(o)); cached != nil {
			ob.Live.Objects[ref] = cached
		} else if err := ob.read(ctx, ref); err != nil {
			return err
		}
	}
	return err
}

func (ob *Observer) read(ctx context.Context, ref install.Ref) error {
	ns, resource := ob.Locate(ref)
	o, err := ns.GetUnwatched(ctx, resource, ref.Name)
	if o != nil {
		ob.Live.Objects[ref] = ob.Shared.live.Share(ob.keyOf(o), o)
	}
	return err
}

// readWebhooks reads the webhooks of istioctl and Helm, which may overlap ours or call our istiod.
func (ob *Observer) readWebhooks(ctx context.Context) error {
	for _, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		all, err := ob.Cluster.Select(ctx, admissionv1.SchemeGroupVersion.WithResource(resource), render.LabelRevision+",!"+install.Label)
		if err != nil {
			return err
		}
		for i := range all {
			ob.Live.Objects[install.RefOf(&all[i])] = &all[i]
		}
	}
	return nil
}

// readTagServices reads the Services of the tags that istioctl and Helm have made.
func (ob *Observer) readTagServices(ctx context.Context, namespace string) error {
	all, err := ob.Cluster.In(namespace).Select(ctx, core("services"), render.LabelTag+",!"+install.Label)
	for i := range all {
		ob.Live.Objects[install.RefOf(&all[i])] = &all[i]
	}
	return err
}

// entries returns the objects that are rendered or in the inventory.
func (ob *Observer) entries() []install.Entry {
	all := ob.Live.Inventory().Objects
	if ob.Target != nil {
		for _, d := range ob.Target.Objects {
			all = append(all, d.Entry)
		}
	}
	return all
}

// readUnmarked reads by name the entries that readMarked did not find.
func (ob *Observer) readUnmarked(ctx context.Context) error {
	tried := sets.KeySet(ob.Live.Objects)
	for _, entry := range ob.entries() {
		if tried.Has(entry.Ref) {
			continue
		}
		tried.Insert(entry.Ref)
		err := ob.mapKind(ctx, entry.GroupVersionKind())
		if err == nil {
			err = ob.read(ctx, entry.Ref)
		}
		if ignoreNotServed(err) != nil {
			return err
		}
	}
	return nil
}

// ReadPods reads only the pods of workloads that are not ready, because each read starts a watch.
func (ob *Observer) ReadPods(ctx context.Context) error {
	ob.Live.Pods = map[install.Ref][]corev1.Pod{}
	for _, entry := range ob.entries() {
		live := ob.Live.Objects[entry.Ref]
		if live == nil || install.RolloutProblem(live) == "" || ob.Live.Pods[entry.Ref] != nil {
			continue
		}
		all, err := ob.Cluster.In(entry.Namespace).Select(ctx, core("pods"), install.Selector(live).String())
		if err != nil {
			return err
		}
		for i := range all {
			pod, err := kube.As[corev1.Pod](&all[i])
			if err != nil {
				return err
			}
			ob.Live.Pods[entry.Ref] = append(ob.Live.Pods[entry.Ref], *pod)
		}
	}
	return nil
}

// readNamespaces reads Istio's namespace, and each namespace in which an object is missing.
func (ob *Observer) readNamespaces(ctx context.Context) error {
	names := sets.New(ob.Target.Namespace)
	for _, d := range ob.Target.Objects {
		if d.Namespace != "" && ob.Live.Objects[d.Ref] == nil {
			names.Insert(d.Namespace)
		}
	}
	ob.Live.UnusableNamespaces = map[string]string{}
	for _, name := range sets.List(names) {
		switch ns, err := ob.Cluster.Get(ctx, core("namespaces"), name); {
		case err != nil:
			return err
		case ns == nil && name == ob.Target.Namespace:
			ob.NamespaceMissing = true
		case ns == nil:
			ob.Live.UnusableNamespaces[name] = "be created"
		case meta.WasDeleted(ns):
			ob.Live.UnusableNamespaces[name] = "finish terminating"
		}
	}
	return nil
}

// readAutoscalers reads all HPAs in the namespaces where a rendered workload sets its replicas.
func (ob *Observer) readAutoscalers(ctx context.Context) error {
	namespaces := sets.New[string]()
	for _, d := range ob.Target.Objects {
		if tree.Get[any](d.Object.Object, "spec.replicas") != nil {
			namespaces.Insert(d.Namespace)
		}
	}
	ob.Live.Autoscaled = sets.New[install.Ref]()
	for _, name := range sets.List(namespaces) {
		all, err := ob.Cluster.In(name).Select(ctx, autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"), "")
		if err != nil {
			return err
		}
		for i := range all {
			ob.Live.Autoscaled.Insert(install.ScaleTarget(&all[i]))
		}
	}
	return nil
}
