package mesh

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	istioSystem      = "istio-system"
	ingress          = "istio-ingressgateway"
	defaultTag       = "istio-revision-tag-default"
	recordAnnotation = "mesh.appstack.crossplane.io/record"

	ready    = xpv2.TypeReady
	upToDate = xpv2.TypeUpToDate
)

func in(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: istioSystem, Name: name} }

func deployment(name string) *appsv1.Deployment { return &appsv1.Deployment{ObjectMeta: in(name)} }
func service(name string) *corev1.Service       { return &corev1.Service{ObjectMeta: in(name)} }
func configMap(name string) *corev1.ConfigMap   { return &corev1.ConfigMap{ObjectMeta: in(name)} }

func injector(name string) *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func defaultValidator() *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "istiod-default-validator"}}
}

func image(d *appsv1.Deployment) string   { return d.Spec.Template.Spec.Containers[0].Image }
func replicas(d *appsv1.Deployment) int32 { return *d.Spec.Replicas }

// holders returns the names of the ControlPlanes that hold o.
func holders(o metav1.Object) []string {
	var r struct{ Holders []struct{ Mark string } }
	_ = json.Unmarshal([]byte(o.GetAnnotations()[recordAnnotation]), &r)
	var names []string
	for _, h := range r.Holders {
		names = append(names, path.Base(h.Mark))
	}
	return names
}

// get reads an object that must exist.
func get[T client.Object](f *fixture, o T) T {
	f.Helper()
	f.Must(f.Reload(o))
	return o
}

// await waits until o exists, and read gives want.
func await[T client.Object, V any](f *fixture, o T, want V, read func(T) V) {
	f.Helper()
	f.Eventually(func() string {
		if err := f.Reload(o); err != nil {
			return err.Error()
		}
		return harness.Diff(fmt.Sprintf("%T %s", o, o.GetName()), want, read(o))
	})
}

func (f *fixture) checkAbsent(objects ...client.Object) {
	f.Helper()
	for _, o := range objects {
		if err := f.Reload(o); !kerrors.IsNotFound(err) {
			f.Errorf("want no %T %s, got the error %v", o, o.GetName(), err)
		}
	}
}

// meshObjects returns the metadata of every object that has the provider's label.
func (f *fixture) meshObjects() map[install.Ref]metav1.Object {
	f.Helper()
	all := map[install.Ref]metav1.Object{}
	for _, kind := range install.Kinds() {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		if err := f.Client.List(f.Context(), list, client.HasLabels{install.Label}); !apimeta.IsNoMatchError(err) {
			f.Must(err)
		}
		for _, item := range list.Items {
			all[install.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: item.Namespace, Name: item.Name}] = &item
		}
	}
	return all
}

// checkRemoved expects only CRDs to be left, with no holder.
func (f *fixture) checkRemoved() {
	f.Helper()
	for ref, o := range f.meshObjects() {
		if ref.Kind != "CustomResourceDefinition" || len(holders(o)) > 0 {
			f.Errorf("%s is left, with the holders %v", ref, holders(o))
		}
	}
}

// pods returns the names of all pods in the cluster.
func (f *fixture) pods() []string {
	f.Helper()
	list := &corev1.PodList{}
	f.Must(f.Client.List(f.Context(), list))
	var names []string
	for _, pod := range list.Items {
		names = append(names, pod.Name)
	}
	return names
}

// checkNoWrites expects no write and no render during two polls of settled ControlPlanes.
func (f *fixture) checkNoWrites(all ...*v1alpha1.ControlPlane) {
	f.Helper()
	var names []string
	for _, cp := range all {
		names = append(names, cp.Name)
	}
	f.provider.AwaitRest(names...)
	for _, cp := range all {
		f.AwaitSettled(cp)
	}
	writes := len(f.provider.Writes())
	renders := f.provider.Spans("Render")
	f.provider.AwaitReconciles(2, names...)
	f.Check(harness.Diff("writes at rest", nil, f.provider.Writes()[writes:]))
	f.Check(harness.Diff("renders at rest", renders, f.provider.Spans("Render")))
}

// checkOrder expects the provider to have sent these writes in this order. Each is a method
// and part of a path, in which $ stands for the path's end.
func (f *fixture) checkOrder(wants ...string) {
	f.Helper()
	writes := f.provider.Writes()
	last := -1
	for _, want := range wants {
		method, part, _ := strings.Cut(want, " ")
		at := slices.IndexFunc(writes, func(w string) bool { return strings.HasPrefix(w, method) && strings.Contains(w+"$", part) })
		if at <= last {
			f.Errorf("%q is missing or early in:\n%s", want, strings.Join(writes, "\n"))
		}
		last = at
	}
}
