package operatorsim

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// openShiftRoles is in the order of their letters in a workload's name.
var openShiftRoles = []string{"client", "data", "master"}

// workloads names one Deployment for each data node, or else the pool's StatefulSet.
func (pool openShiftPool) workloads(cluster string) []string {
	var letters []byte
	for _, role := range openShiftRoles {
		if slices.Contains(pool.Roles, role) {
			letters = append(letters, role[0])
		}
	}
	name := cluster + "-" + string(letters) + "-" + pool.GenUUID
	if !slices.Contains(pool.Roles, "data") {
		return []string{name}
	}
	var names []string
	for i := range pool.NodeCount {
		names = append(names, fmt.Sprintf("%s-%d", name, i+1))
	}
	return names
}

func (rec *reconciliation) workloadLabels() map[string]string {
	return map[string]string{"cluster-name": rec.Name, "component": "elasticsearch"}
}

func (rec *reconciliation) openShiftWorkloads(ctx context.Context, spec openShiftSpec) error {
	var wanted []string
	for _, pool := range spec.Nodes {
		for _, name := range pool.workloads(rec.Name) {
			wanted = append(wanted, name)
			if err := rec.applyWorkload(ctx, name, pool); err != nil {
				return err
			}
		}
	}
	var deployments appsv1.DeploymentList
	if err := rec.List(ctx, &deployments, client.InNamespace(rec.Namespace), client.MatchingLabels(rec.workloadLabels())); err != nil {
		return err
	}
	rec.shards.remove(int32(len(deployments.Items)) - spec.count("data")) //nolint:gosec // There are few.
	rec.shards.replicas = spec.replicas()
	return errors.Join(
		rec.prune(ctx, &appsv1.DeploymentList{}, rec.workloadLabels(), wanted),
		rec.prune(ctx, &appsv1.StatefulSetList{}, rec.workloadLabels(), wanted),
	)
}

func (rec *reconciliation) applyWorkload(ctx context.Context, name string, pool openShiftPool) error {
	labels := rec.workloadLabels()
	labels["node-name"] = name
	for _, role := range openShiftRoles {
		labels["es-node-"+role] = strconv.FormatBool(slices.Contains(pool.Roles, role))
	}
	meta, selector := rec.meta(name), &metav1.LabelSelector{MatchLabels: labels}
	meta.Labels = labels
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "elasticsearch", Image: "simulated.invalid/elasticsearch"}}},
	}
	set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &pool.NodeCount, Selector: selector, Template: template}}
	var workload client.Object = set
	if slices.Contains(pool.Roles, "data") {
		workload = &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}}
	}
	// A StatefulSet keeps the size that it was made with.
	_, err := controllerutil.CreateOrUpdate(ctx, rec, workload, func() error {
		workload.SetOwnerReferences(rec.owner())
		return nil
	})
	return err
}

// runWorkloads writes the workloads' status, because no controller does so in the sandbox,
// and returns the cluster's status.
func (rec *reconciliation) runWorkloads(ctx context.Context, startable bool) (openShiftStatus, error) {
	status := openShiftStatus{Pods: map[string]map[string][]string{}}
	for _, role := range openShiftRoles {
		status.Pods[role] = map[string][]string{"ready": {}, "notReady": {}, "failed": {}}
	}
	var deployments appsv1.DeploymentList
	var sets appsv1.StatefulSetList
	mine := []client.ListOption{client.InNamespace(rec.Namespace), client.MatchingLabels(rec.workloadLabels())}
	if err := errors.Join(rec.List(ctx, &deployments, mine...), rec.List(ctx, &sets, mine...)); err != nil {
		return status, err
	}

	var up int32
	status.Cluster.Status = "cluster health unknown"
	if rec.run(startable && len(deployments.Items) > 0, openShiftVersion) {
		up, status.Cluster.Status = 1, rec.shardHealth()
	}
	var failures []error
	for _, d := range deployments.Items {
		status.add(openShiftNode{DeploymentName: d.Name}, d.Labels, up)
		want := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: up, UpdatedReplicas: up, ReadyReplicas: up, AvailableReplicas: up}
		if !reflect.DeepEqual(d.Status, want) {
			d.Status = want
			failures = append(failures, rec.Status().Update(ctx, &d))
		}
	}
	for _, s := range sets.Items {
		n := up * *s.Spec.Replicas
		status.add(openShiftNode{StatefulSetName: s.Name}, s.Labels, n)
		want := appsv1.StatefulSetStatus{ObservedGeneration: s.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n}
		if !reflect.DeepEqual(s.Status, want) {
			s.Status = want
			failures = append(failures, rec.Status().Update(ctx, &s))
		}
	}
	return status, errors.Join(failures...)
}

func (s *openShiftStatus) add(node openShiftNode, labels map[string]string, ready int32) {
	s.Nodes = append(s.Nodes, node)
	s.Cluster.NumNodes += ready
	if node.DeploymentName != "" {
		s.Cluster.NumDataNodes += ready
	}
	for role, pods := range s.Pods {
		for i := range ready {
			if labels["es-node-"+role] == "true" {
				pods["ready"] = append(pods["ready"], fmt.Sprintf("%s-%d", labels["node-name"], i))
			}
		}
	}
}
