//go:build real

package searchoperators_test

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// clusterName is the name of each test's search cluster, and poolName that of its pool.
const clusterName, poolName = "logs", "all"

// newCluster returns a SearchCluster that is not yet created. Its pool has three nodes.
func (f *fixture) newCluster(version string) *v1alpha1.SearchCluster {
	c := &v1alpha1.SearchCluster{ObjectMeta: f.Meta(clusterName)}
	c.Spec.ProviderConfigReference = f.config()
	c.Spec.ForProvider = v1alpha1.SearchClusterParameters{
		Operator:  v1alpha1.Operator(f.operator.name),
		Version:   version,
		NodePools: []v1alpha1.NodePool{{Name: poolName, Count: 3}},
	}
	return c
}

// runCluster creates a SearchCluster, and waits until it runs.
func (f *fixture) runCluster(c *v1alpha1.SearchCluster) *v1alpha1.SearchCluster {
	f.Helper()
	f.Create(c)
	f.awaitRunning(c)
	return c
}

// awaitRunning waits until the pods are those that c asks for, and its status says so.
func (f *fixture) awaitRunning(c *v1alpha1.SearchCluster) {
	f.Helper()
	spec := c.Spec.ForProvider
	want := map[string]string{}
	for i := range spec.NodePools[0].Count {
		want[f.nodeName(i)] = spec.Version
	}
	f.Eventually(func() string {
		have := map[string]string{}
		for _, pod := range f.server().members(f.Context()) {
			have[pod.Name] = imageTag(&pod)
		}
		return harness.Diff("the versions of the running nodes", want, have)
	})
	f.Eventually(func() string {
		f.AwaitSettled(c)
		status := c.Status.AtProvider
		return cmp.Or(
			harness.Diff("the nodes that need no restart", spec.NodePools[0].Count, f.statefulSet().Status.UpdatedReplicas),
			harness.Diff("the version", spec.Version, status.Version),
			harness.Diff("the health", "green", status.Health),
			harness.Diff("the available nodes", spec.NodePools[0].Count, status.AvailableNodes),
		)
	})
}

func (f *fixture) setName() string { return clusterName + f.operator.poolInfix + poolName }

func (f *fixture) nodeName(ordinal int32) string { return fmt.Sprintf("%s-%d", f.setName(), ordinal) }

// statefulSet returns the pool's. It waits for one that the operator is making anew.
func (f *fixture) statefulSet() *appsv1.StatefulSet {
	f.Helper()
	set := &appsv1.StatefulSet{ObjectMeta: f.Meta(f.setName())}
	f.Eventually(func() string {
		if err := f.Reload(set); err != nil {
			return err.Error()
		}
		return harness.Diff("the StatefulSet's observed generation", set.Generation, set.Status.ObservedGeneration)
	})
	return set
}

func (f *fixture) server() *server {
	return shared.nodes.server(f.operator, client.ObjectKey{Namespace: f.Namespace, Name: clusterName})
}

// object returns the operator's object for the cluster, with nothing but its type and name.
func (f *fixture) object() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(f.operator.kind)
	u.SetNamespace(f.Namespace)
	u.SetName(clusterName)
	return u
}

func (f *fixture) scale(c *v1alpha1.SearchCluster, count int32) {
	f.Helper()
	f.Edit(c, func() { c.Spec.ForProvider.NodePools[0].Count = count })
	f.awaitRunning(c)
}

// grow waits for the claims, and for the StatefulSet that the operator makes anew with the new size.
func (f *fixture) grow(c *v1alpha1.SearchCluster, size v1alpha1.Quantity) {
	f.Helper()
	f.Edit(c, func() { c.Spec.ForProvider.NodePools[0].Storage = &v1alpha1.Storage{Size: size} })
	f.awaitClaims(c.Spec.ForProvider.NodePools[0].Count, string(size))
	f.Eventually(func() string {
		template := f.statefulSet().Spec.VolumeClaimTemplates[0]
		return harness.Diff("the size of new claims", string(size), template.Spec.Resources.Requests.Storage().String())
	})
	f.awaitRunning(c)
}

// awaitClaims waits until each of the first nodes has a claim of a size, which is not being deleted.
func (f *fixture) awaitClaims(nodes int32, size string) {
	f.Helper()
	for i := range nodes {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta(f.operator.claimPrefix + f.nodeName(i))}
		f.Eventually(func() string {
			if err := f.Reload(claim); err != nil {
				return err.Error()
			}
			return harness.Diff("the size of "+claim.Name, size, claim.Status.Capacity.Storage().String())
		})
		f.Check(harness.Diff("the deletion of "+claim.Name, nil, claim.DeletionTimestamp))
	}
}
