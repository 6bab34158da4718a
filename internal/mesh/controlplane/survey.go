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

// kinds are those that a pass deals with, each in the first version that it met.
type kinds map[schema.GroupKind]kube.Mapping

func (k kinds) add(ctx context.Context, cluster kube.Namespace, kind schema.GroupVersionKind) error {
	if _, ok := k[kind.GroupKind()]; ok {
		return nil
	}
	mapping, err := cluster.Map(ctx, kind)
	if err == nil {
		k[kind.GroupKind()] = mapping
	}
	return err
}

// at returns where an object is read and written.
func (e *external) at(ref install.Ref) (kube.Namespace, kube.Resource) {
	return e.cluster.In(ref.Namespace), e.kinds[ref.GroupKind()].Resource
}

// An objectCache saves reading the objects whose resourceVersion has not changed.
type objectCache struct {
	cluster *kube.Cluster
	objects map[install.Ref]*unstructured.Unstructured
	excused map[install.Ref]string
}

// survey reads the cluster into e.world. It does without a render, if there is none.
func (e *external) survey(ctx context.Context) error {
	seen := &e.state.cache
	if seen.cluster != e.cluster.Cluster {
		*seen = objectCache{cluster: e.cluster.Cluster, excused: map[install.Ref]string{}}
	}
	e.world = &install.LiveState{Claim: e.claim, Objects: map[install.Ref]*unstructured.Unstructured{}, IgnoredDifferences: seen.excused}
	for _, kind := range install.Kinds() {
		if err := served(e.kinds.add(ctx, e.cluster, kind)); err != nil {
			return err
		}
	}
	// The order is fixed so that the same fault gives the same message.
	for _, kind := range slices.SortedFunc(maps.Keys(e.kinds), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }) {
		if err := served(e.readMarked(ctx, kind, seen)); err != nil {
			return err
		}
	}
	seen.objects = e.world.Objects

	if err := e.readWebhooks(ctx); err != nil {
		return err
	}
	namespace, revision, _ := strings.Cut(meta.GetExternalName(e.mg), "/")
	if e.target != nil {
		namespace, revision = e.target.Namespace, e.target.Revision
	}
	e.world.Revision = revision
	// It may have lost its label.
	if ref := e.world.InventoryRef(namespace); e.world.Objects[ref] == nil && len(validation.IsDNS1123Label(namespace)) == 0 {
		if err := e.read(ctx, ref); err != nil {
			return err
		}
	}
	if err := e.world.ReadInventories(namespace); err != nil {
		return err
	}
	return e.readUnmarked(ctx)
}

// served ignores a kind that the cluster lacks, since it can have no objects.
func served(err error) error {
	if errors.Is(err, kube.ErrNotServed) {
		return nil
	}
	return err
}

func (e *external) readMarked(ctx context.Context, kind schema.GroupKind, seen *objectCache) error {
	labelled, err := e.cluster.SelectMetadata(ctx, e.kinds[kind].Resource, install.Label)
	for i := range labelled {
		o := &labelled[i]
		ref := install.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.Namespace, Name: o.Name}
		if known := seen.objects[ref]; known != nil && known.GetResourceVersion() == o.ResourceVersion {
			e.world.Objects[ref] = known
		} else if install.Marked(o) {
			if err := e.read(ctx, ref); err != nil {
				return err
			}
		}
	}
	return err
}

func (e *external) read(ctx context.Context, ref install.Ref) error {
	ns, resource := e.at(ref)
	o, err := ns.GetUnwatched(ctx, resource, ref.Name)
	if o != nil {
		e.world.Objects[ref] = o
	}
	return err
}

// readWebhooks finds those of istioctl and Helm, which may overlap ours or call our istiod.
func (e *external) readWebhooks(ctx context.Context) error {
	for _, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		all, err := e.cluster.Select(ctx, admissionv1.SchemeGroupVersion.WithResource(resource), render.LabelRevision+",!"+install.Label)
		if err != nil {
			return err
		}
		for i := range all {
			e.world.Objects[install.RefOf(&all[i])] = &all[i]
		}
	}
	return nil
}

// entries returns the objects that are rendered or in the inventory.
func (e *external) entries() []install.Entry {
	all := e.world.Inventory().Objects
	if e.target != nil {
		for _, d := range e.target.Objects {
			all = append(all, d.Entry)
		}
		if e.claim.Adopt != "" {
			all = append(all, e.target.TagService())
		}
	}
	return all
}

func (e *external) readUnmarked(ctx context.Context) error {
	tried := sets.KeySet(e.world.Objects)
	for _, entry := range e.entries() {
		if tried.Has(entry.Ref) {
			continue
		}
		tried.Insert(entry.Ref)
		err := e.kinds.add(ctx, e.cluster, entry.GroupVersionKind())
		if err == nil {
			err = e.read(ctx, entry.Ref)
		}
		if served(err) != nil {
			return err
		}
	}
	return nil
}

// readPods reads, and so watches, pods only while their workload is not ready.
func (e *external) readPods(ctx context.Context) error {
	e.world.Pods = map[install.Ref][]corev1.Pod{}
	for _, entry := range e.entries() {
		live := e.world.Objects[entry.Ref]
		if live == nil || install.RolloutProblem(live) == "" || e.world.Pods[entry.Ref] != nil {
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
			e.world.Pods[entry.Ref] = append(e.world.Pods[entry.Ref], *pod)
		}
	}
	return nil
}

// readNamespaces looks at those where something is missing.
func (e *external) readNamespaces(ctx context.Context) error {
	names := sets.New(e.target.Namespace)
	for _, d := range e.target.Objects {
		if d.Namespace != "" && e.world.Objects[d.Ref] == nil {
			names.Insert(d.Namespace)
		}
	}
	e.world.UnusableNamespaces = map[string]string{}
	for _, name := range sets.List(names) {
		switch ns, err := e.cluster.Get(ctx, core("namespaces"), name); {
		case err != nil:
			return err
		case ns == nil && name == e.target.Namespace:
			e.homeless = true
		case ns == nil:
			e.world.UnusableNamespaces[name] = "be created"
		case meta.WasDeleted(ns):
			e.world.UnusableNamespaces[name] = "finish terminating"
		}
	}
	return nil
}

// readAutoscalers finds anyone's HPAs, where the spec asks for a number of replicas.
func (e *external) readAutoscalers(ctx context.Context) error {
	namespaces := sets.New[string]()
	for _, d := range e.target.Objects {
		if tree.Get[any](d.Object.Object, "spec.replicas") != nil {
			namespaces.Insert(d.Namespace)
		}
	}
	e.world.Autoscaled = sets.New[install.Ref]()
	for _, name := range sets.List(namespaces) {
		all, err := e.cluster.In(name).Select(ctx, autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"), "")
		if err != nil {
			return err
		}
		for i := range all {
			e.world.Autoscaled.Insert(install.ScaleTarget(&all[i]))
		}
	}
	return nil
}
