package operator

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// removingNodes is the same for every step of a removal, so that Ready does not change in between.
const removingNodes = "nodes are being removed; a data node goes only while the health is green and every index has a replica"

// nodeSuffix matches what the operator adds to a cluster's name for a workload: the letters of
// the roles, the pool's ID, and a data node's number.
var nodeSuffix = regexp.MustCompile(`^-c?d?m?-[^-]+(-[0-9]+)?$`)

type openShiftStatus struct {
	Cluster struct {
		Status    string `json:"status"`
		DataNodes int32  `json:"numDataNodes"`
	} `json:"cluster"`
	Conditions []condition     `json:"conditions"`
	Nodes      []openShiftNode `json:"nodes"`
	// Pods has the pods' names by role and state.
	Pods map[string]map[string][]string `json:"pods"`
}

type openShiftNode struct {
	Deployment  string      `json:"deploymentName"`
	StatefulSet string      `json:"statefulSetName"`
	Conditions  []condition `json:"conditions"`
	Upgrade     struct {
		Scheduled       metav1.ConditionStatus `json:"scheduledUpgrade"`
		NewCertificates metav1.ConditionStatus `json:"scheduledCertRedeploy"`
		Running         metav1.ConditionStatus `json:"underUpgrade"`
	} `json:"upgradeStatus"`
}

// describe adds the status to a view that has the spec.
func (s openShiftStatus) describe(v *View) {
	v.Health = s.Cluster.Status
	if v.Health == "red" {
		v.Pending = unhealthy(v.Health)
	} else if unhealthy(v.Health) != "" {
		// The operator reports an unknown health as a whole sentence.
		v.Health = "unknown"
	}
	for _, c := range s.Conditions {
		// While the operator refuses to remove data nodes, it turns this condition off and on in
		// every pass. CountNodes reports those nodes instead.
		flaps := c.Type == "InvalidRedundancy" && v.hasNodesForRedundancy()
		if strings.HasPrefix(c.Type, "Invalid") && c.Status == metav1.ConditionTrue && !flaps {
			v.Rejection = fmt.Sprintf("%s reports %s (%s); correct the spec", openShift{}.Traits().Title, c.Type, cmp.Or(c.Message, c.Reason, "with no message"))
		}
	}
	for _, node := range s.Nodes {
		states := []metav1.ConditionStatus{node.Upgrade.Scheduled, node.Upgrade.NewCertificates, node.Upgrade.Running}
		if slices.Contains(states, metav1.ConditionTrue) {
			v.noteChange("the nodes are being restarted")
		}
		for _, c := range node.Conditions {
			if c.Status == metav1.ConditionTrue {
				v.noteCause(fmt.Sprintf("node %s has %s (%s)", node.Deployment+node.StatefulSet, c.Type, cmp.Or(c.Message, c.Reason, "with no message")))
			}
		}
	}
}

// dataNodes returns how many data nodes the operator has made for a pool.
func (s openShiftStatus) dataNodes(cluster, id string) int32 {
	var n int32
	for _, node := range s.Nodes {
		if ofPool(strings.TrimPrefix(node.Deployment, cluster), id) {
			n++
		}
	}
	return n
}

// statefulSet returns the StatefulSet of a pool without data, or nil if there is none yet.
func (s openShiftStatus) statefulSet(cluster, id string) *statefulSet {
	i := slices.IndexFunc(s.Nodes, func(node openShiftNode) bool { return ofPool(strings.TrimPrefix(node.StatefulSet, cluster), id) })
	if i < 0 {
		return nil
	}
	set := &statefulSet{name: s.Nodes[i].StatefulSet}
	for pod := range s.pods("client").Union(s.pods(roleMaster)) {
		if strings.HasPrefix(pod, set.name+"-") {
			set.pods++
		}
	}
	return set
}

// pods returns the names of the pods with a role, in any state.
func (s openShiftStatus) pods(role string) sets.Set[string] {
	all := sets.New[string]()
	for _, names := range s.Pods[role] {
		all.Insert(names...)
	}
	return all
}

// CountNodes sets Available from the objects that have the label Workloads: a Deployment for
// each data node, and a StatefulSet for each other pool. It notes those that should be gone.
func (v *View) CountNodes(workloads []unstructured.Unstructured) {
	byPool := map[string][]unstructured.Unstructured{}
	for _, u := range workloads {
		suffix := strings.TrimPrefix(u.GetName(), v.Name)
		i := slices.IndexFunc(v.Pools, func(p Pool) bool { return ofPool(suffix, p.id) })
		switch {
		case u.GetDeletionTimestamp() != nil:
		case i >= 0:
			byPool[v.Pools[i].id] = append(byPool[v.Pools[i].id], u)
		case nodeSuffix.MatchString(suffix):
			// The operator forgets what it has to remove when it restarts.
			v.Warnings = append(v.Warnings, fmt.Sprintf("%s %q belongs to no pool; delete it if it stays", u.GetKind(), u.GetName()))
		}
	}
	v.Available = 0
	for _, p := range v.Pools {
		v.countPool(p, byPool[p.id])
	}
}

func (v *View) countPool(p Pool, workloads []unstructured.Unstructured) {
	var running int64
	for _, u := range workloads {
		field := "availableReplicas"
		if u.GetKind() == "StatefulSet" {
			field = "readyReplicas"
		}
		n, _, _ := unstructured.NestedInt64(u.Object, "status", field)
		running += n
		replicas, found, _ := unstructured.NestedInt64(u.Object, "spec", "replicas")
		// The operator itself scales to 0 while it restarts the whole cluster.
		if found && !p.has(roleData) && replicas > 0 && replicas != int64(p.Count) {
			v.Warnings = append(v.Warnings, fmt.Sprintf("pool %q has %d nodes, since the operator never scales a pool without data; set count to that, or scale StatefulSet %q", p.Name, replicas, u.GetName()))
		}
	}
	if p.has(roleData) && len(workloads) > int(p.Count) {
		v.Change = removingNodes
	}
	// Surplus nodes that are being removed must not make up for another pool's missing ones.
	v.Available += int32(min(running, int64(p.Count))) //nolint:gosec // At most Count.
}
