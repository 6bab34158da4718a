package rollout

import (
	"context"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func TestArgoRolloutIsRestartedByItsOwnField(t *testing.T) {
	argo := &unstructured.Unstructured{}
	argo.SetAPIVersion("argoproj.io/v1alpha1")
	argo.SetKind("Rollout")
	argo.SetNamespace("team")
	argo.SetName("web")
	argo.SetUID("rollout")
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "web-1", UID: "set"}}
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(argo, argo.GroupVersionKind())}
	pod := Pod{name: "web-1-a", controller: metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	api := fake.NewClientBuilder().WithObjects(argo, set).Build()
	c := New(api, api)
	read := func() Workload {
		workloads, err := c.Workloads(t.Context(), "team", []Pod{pod})
		if err != nil || len(workloads) != 1 {
			t.Fatalf("want one workload, got %v and %v", workloads, err)
		}
		return workloads[0]
	}

	to := Switch{At: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	before := read()
	if before.String() != "Rollout web" || !before.NeedsRestart(to) {
		t.Fatalf("want Rollout web to need a restart, got %s", before)
	}
	if err := c.Restart(t.Context(), before, to.At.Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	after := read()
	if at, _, _ := unstructured.NestedString(after.object.Object, "spec", "restartAt"); at != "2030-01-01T00:01:00Z" || after.NeedsRestart(to) {
		t.Errorf("want one restart, at a minute past, got %q", at)
	}
	if err := c.Restart(t.Context(), before, to.At.Add(time.Hour)); !kerrors.IsConflict(err) {
		t.Errorf("want a conflict for a second restart from the same read, got %v", err)
	}
}

func TestMissingRightsNameTheirFile(t *testing.T) {
	forbid := func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
		return kerrors.NewForbidden(corev1.Resource("pods"), "", nil)
	}
	api := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{List: forbid}).Build()
	_, err := New(api, api).Pods(t.Context(), "team", time.Now())
	if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "cluster/rbac-consumers.yaml") {
		t.Errorf("want an Invalid fault that names the file, got %v", err)
	}
}
