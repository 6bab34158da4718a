package controlplane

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

// mapKind adds a kind to e.kinds.
func (e *external) mapKind(ctx context.Context, kind schema.GroupVersionKind) error {
	if _, ok := e.kinds[kind.GroupKind()]; ok {
		return nil
	}
	mapping, err := e.cluster.Map(ctx, kind)
	if err == nil {
		e.kinds[kind.GroupKind()] = mapping
	}
	return err
}

// locate returns the namespace and the API resource of an object.
func (e *external) locate(ref install.Ref) (kube.Namespace, kube.Resource) {
	return e.cluster.In(ref.Namespace), e.kinds[ref.GroupKind()].Resource
}

// An objectCache saves reading the objects whose resourceVersion has not changed.
type objectCache struct {
	cluster *kube.Cluster
	objects map[install.Ref]*unstructured.Unstructured
	// ignored is the IgnoredDifferences of the live state.
	ignored map[install.Ref]string
}

// readCluster sets e.live. It also works without a target.
func (e *external) readCluster(ctx context.Context) error {
	cache := &e.state.cache
	if cache.cluster != e.cluster.Cluster {
		*cache = objectCache{cluster: e.cluster.Cluster, ignored: map[install.Ref]string{}}
	}
	e.live = &install.LiveState{Claim: e.claim, Objects: map[install.Ref]*unstructured.Unstructured{}, IgnoredDifferences: cache.ignored}
	for _, kind := range install.Kinds() {
		if err := ignoreNotServed(e.mapKind(ctx, kind)); err != nil {
			return err
		}
	}
	// The order is fixed so that the same fault gives the same message.
	for _, kind := range slices.SortedFunc(maps.Keys(e.kinds), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }) {
		if err := ignoreNotServed(e.readMarked(ctx, kind)); err != nil {
			return err
		}
	}
	cache.objects = e.live.Objects

	if err := e.readWebhooks(ctx); err != nil {
		return err
	}
	namespace, revision, _ := strings.Cut(meta.GetExternalName(e.mg), "/")
	if e.target != nil {
		namespace = e.target.Namespace
		revision = e.target.Revision
	}
	e.live.Revision = revision
	// The inventory is also read by name, because it may have lost its label.
	validNamespace := len(validation.IsDNS1123Label(namespace)) == 0
	if ref := e.live.InventoryRef(namespace); validNamespace && e.live.Objects[ref] == nil {
		if err := e.read(ctx, ref); err != nil {
			return err
		}
	}
	if validNamespace {
		if err := e.readTagServices(ctx, namespace); err != nil {
			return err
		}
	}
	if err := e.live.ReadInventories(namespace); err != nil {
		return err
	}
	return e.readUnmarked(ctx)
}

// ignoreNotServed drops the error for a kind that the cluster does not serve, because it has no objects.
func ignoreNotServed(err error) error {
	if errors.Is(err, kube.ErrNotServed) {
		return nil
	}
	return err
}

// readMarked reads the objects of one kind that carry any owner mark.
func (e *external) readMarked(ctx context.Context, kind schema.GroupKind) error {
	labelled, err := e.cluster.SelectMetadata(ctx, e.kinds[kind].Resource, install.Label)
	for i := range labelled {
		o := &labelled[i]
		ref := install.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.Namespace, Name: o.Name}
		if cached := e.state.cache.objects[ref]; cached != nil && cached.GetResourceVersion() == o.ResourceVersion {
			e.live.Objects[ref] = cached
		} else if install.Marked(o) {
			if err := e.read(ctx, ref); err != nil {
				return err
			}
		}
	}
	return err
}

func (e *external) read(ctx context.Context, ref install.Ref) error {
	ns, resource := e.locate(ref)
	o, err := ns.GetUnwatched(ctx, resource, ref.Name)
	if o != nil {
		e.live.Objects[ref] = o
	}
	return err
}

// readWebhooks reads the webhooks of istioctl and Helm, which may overlap ours or call our istiod.
func (e *external) readWebhooks(ctx context.Context) error {
	for _, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		all, err := e.cluster.Select(ctx, admissionv1.SchemeGroupVersion.WithResource(resource), render.LabelRevision+",!"+install.Label)
		if err != nil {
			return err
		}
		for i := range all {
			e.live.Objects[install.RefOf(&all[i])] = &all[i]
		}
	}
	return nil
}

// readTagServices reads the Services of the tags that istioctl and Helm have made.
func (e *external) readTagServices(ctx context.Context, namespace string) error {
	all, err := e.cluster.In(namespace).Select(ctx, core("services"), render.LabelTag+",!"+install.Label)
	for i := range all {
		e.live.Objects[install.RefOf(&all[i])] = &all[i]
	}
	return err
}

// entries returns the objects that are rendered or in the inventory.
func (e *external) entries() []install.Entry {
	all := e.live.Inventory().Objects
	if e.target != nil {
		for _, d := range e.target.Objects {
			all = append(all, d.Entry)
		}
	}
	return all
}

// readUnmarked reads by name the entries that readMarked did not find.
func (e *external) readUnmarked(ctx context.Context) error {
	tried := sets.KeySet(e.live.Objects)
	for _, entry := range e.entries() {
		if tried.Has(entry.Ref) {
			continue
		}
		tried.Insert(entry.Ref)
		err := e.mapKind(ctx, entry.GroupVersionKind())
		if err == nil {
			err = e.read(ctx, entry.Ref)
		}
		if ignoreNotServed(err) != nil {
			return err
		}
	}
	return nil
}

// readPods reads only the pods of workloads that are not ready, because each read starts a watch.
func (e *external) readPods(ctx context.Context) error {
	e.live.Pods = map[install.Ref][]corev1.Pod{}
	for _, entry := range e.entries() {
		live := e.live.Objects[entry.Ref]
		if live == nil || install.RolloutProblem(live) == "" || e.live.Pods[entry.Ref] != nil {
			continue
		}
		all, err := e.cluster.In(entry.Namespace).Select(ctx, core("pods"), install.Selector(live).String())
		if err != nil {
			return err
		}
		for i := range all {
			pod, err := kube.As[corev1.Pod](&all[i])
			if err != nil {
				return err
			}
			e.live.Pods[entry.Ref] = append(e.live.Pods[entry.Ref], *pod)
		}
	}
	return nil
}

// readNamespaces reads Istio's namespace, and each namespace in which an object is missing.
func (e *external) readNamespaces(ctx context.Context) error {
	names := sets.New(e.target.Namespace)
	for _, d := range e.target.Objects {
		if d.Namespace != "" && e.live.Objects[d.Ref] == nil {
			names.Insert(d.Namespace)
		}
	}
	e.live.UnusableNamespaces = map[string]string{}
	for _, name := range sets.List(names) {
		switch ns, err := e.cluster.Get(ctx, core("namespaces"), name); {
		case err != nil:
			return err
		case ns == nil && name == e.target.Namespace:
			e.namespaceMissing = true
		case ns == nil:
			e.live.UnusableNamespaces[name] = "be created"
		case meta.WasDeleted(ns):
			e.live.UnusableNamespaces[name] = "finish terminating"
		}
	}
	return nil
}

// readAutoscalers reads all HPAs in the namespaces where a rendered workload sets its replicas.
func (e *external) readAutoscalers(ctx context.Context) error {
	namespaces := sets.New[string]()
	for _, d := range e.target.Objects {
		if tree.Get[any](d.Object.Object, "spec.replicas") != nil {
			namespaces.Insert(d.Namespace)
		}
	}
	e.live.Autoscaled = sets.New[install.Ref]()
	for _, name := range sets.List(namespaces) {
		all, err := e.cluster.In(name).Select(ctx, autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"), "")
		if err != nil {
			return err
		}
		for i := range all {
			e.live.Autoscaled.Insert(install.ScaleTarget(&all[i]))
		}
	}
	return nil
}
