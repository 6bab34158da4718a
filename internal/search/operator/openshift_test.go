package operator

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// openShiftWith has three nodes that do everything, and the given pools.
func openShiftWith(t *testing.T, edit string, pools ...string) Request {
	t.Helper()
	return request(t, "{operator: OpenShift, nodePools: [{name: a, count: 3, overrides: {genUUID: a}}, "+strings.Join(pools, ", ")+"]}", edit)
}

func dataNodes(name string, count int) string {
	return fmt.Sprintf("{name: %s, count: %d, roles: [data], overrides: {genUUID: %[1]s, nodeSelector: {disk: ssd}}}", name, count)
}

// openShiftStatusOf has the nodes of pool a, some of pool b, and further nodes.
func openShiftStatusOf(health string, joined, inB int, more ...string) string {
	nodes := slices.Concat(more, []string{"{deploymentName: logs-cdm-a-1}, {deploymentName: logs-cdm-a-2}, {deploymentName: logs-cdm-a-3}"})
	for i := range inB {
		nodes = append(nodes, fmt.Sprintf("{deploymentName: logs-d-b-%d}", i+1))
	}
	return fmt.Sprintf("status: {cluster: {status: %s, numDataNodes: %d}, nodes: [%s], pods: {client: {ready: [logs-c-b-0, logs-c-b-1]}}}", health, joined, strings.Join(nodes, ", "))
}

func TestDataNodesGoOneAtATime(t *testing.T) {
	const waits = "waiting for the last data node"
	with := func(count int) Request { return openShiftWith(t, "", dataNodes("b", count)) }
	for name, tc := range map[string]struct {
		before, after Request
		status, err   string
		want          []int32
	}{
		"First":          {with(3), with(0), openShiftStatusOf("green", 6, 3), "", []int32{3, 2}},
		"StillThere":     {with(2), with(0), openShiftStatusOf("green", 6, 3), waits, nil},
		"StaleHealth":    {with(2), with(0), openShiftStatusOf("green", 6, 2), waits, nil},
		"Rebuilding":     {with(2), with(0), openShiftStatusOf("yellow", 5, 2), waits, nil},
		"Second":         {with(2), with(0), openShiftStatusOf("green", 5, 2), "", []int32{3, 1}},
		"NeverJoined":    {with(3), with(0), openShiftStatusOf("green", 3, 3), "", []int32{3, 2}},
		"NeverMade":      {with(3), with(0), openShiftStatusOf("yellow", 3, 0), "", []int32{3, 0}},
		"AlreadyTooFast": {with(0), with(0), openShiftStatusOf("green", 6, 3), "", []int32{3, 2}},
		"RemovedPool":    {with(3), openShiftWith(t, ""), openShiftStatusOf("green", 6, 3), "", []int32{3, 2}},
		"NewNodesFirst":  {with(2), openShiftWith(t, "", dataNodes("c", 2)), openShiftStatusOf("green", 5, 2), "", []int32{3, 2, 2}},
		"NoReplicas":     {openShiftWith(t, "redundancy: Zero", dataNodes("b", 2)), with(1), openShiftStatusOf("green", 5, 2), "set redundancy to Single", nil},
		"FourMasters": {
			openShiftWith(t, ""), openShiftWith(t, "nodePools: [{name: a, count: 1, overrides: {genUUID: a}}, {name: c, count: 2}]"),
			openShiftStatusOf("green", 3, 0), "remove the old masters first", nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := tc.after.Update(live(t, tc.before, tc.status))
			checkError(t, p.Blocked, tc.err)
			if p.Blocked != nil {
				return
			}
			if len(p.Drift) == 0 {
				t.Error("without drift the step is never written")
			}
			var counts []int32
			for _, pool := range read(t, tc.after, p.Object).Pools {
				counts = append(counts, pool.Count)
			}
			if diff := cmp.Diff(tc.want, counts); diff != "" {
				t.Errorf("counts (-want +got):\n%s", diff)
			}
			if poolsOf(p.Object)[1]["nodeSelector"] == nil {
				t.Errorf("the pool has lost its overrides: %v", poolsOf(p.Object)[1])
			}
		})
	}
}

func TestReplicasStayUntilTheLastNodeGoes(t *testing.T) {
	one := openShiftWith(t, "nodePools: [{name: a, count: 1, overrides: {genUUID: a}}]")
	p := one.Update(live(t, openShiftWith(t, ""), openShiftStatusOf("green", 3, 0)))
	checkError(t, p.Blocked, "")
	if v := read(t, one, p.Object); v.redundancy != singleRedundancy || v.Desired() != 2 {
		t.Errorf("want 2 nodes with one replica, got %d with %s", v.Desired(), v.redundancy)
	}
}

func TestPoolWithoutData(t *testing.T) {
	with := func(count int) Request {
		return openShiftWith(t, "", fmt.Sprintf("{name: b, count: %d, roles: [client], overrides: {genUUID: b}}", count))
	}
	status := openShiftStatusOf("green", 3, 0, "{statefulSetName: logs-c-b}")
	checkError(t, with(3).Update(live(t, with(2), status)).Blocked, `never scales pool "b"`)
	checkError(t, with(0).Update(live(t, with(2), status)).Blocked, `never scales pool "b"`)
	checkError(t, with(2).Update(live(t, with(5), status)).Blocked, "")

	for _, count := range []int{2, 0} {
		p := openShiftWith(t, "").Update(live(t, with(count), status))
		checkError(t, p.Blocked, "")
		if got, want := asText(poolsOf(p.Object)[1]), `{"genUUID":"b","nodeCount":0,"roles":["data"]}`; got != want {
			t.Errorf("want the removed pool as %s, got %s", want, got)
		}
		checkError(t, with(2).Update(p.Object).Blocked, "")
	}
}

func TestWorkloadsThatTheOperatorLeaves(t *testing.T) {
	set := func(name string) unstructured.Unstructured {
		return unstructured.Unstructured{Object: tree{"kind": "StatefulSet", "metadata": tree{"name": name}, "spec": tree{"replicas": int64(2)}}}
	}
	v := &View{Name: "logs", Pools: []Pool{{Name: "front", id: "b", Count: 1, Roles: []string{"client"}}}}
	v.CountNodes([]unstructured.Unstructured{set("logs-c-b"), set("logs-c-gone"), set("kibana")})
	checkWarnings(t, v.Warnings, `"logs-c-gone" belongs to no pool`, `pool "front" has 2 nodes`)
}
