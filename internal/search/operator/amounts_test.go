package operator

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTinyAmountsAreRefused(t *testing.T) {
	pool := func(fields string) string { return "nodePools: [{name: hot, count: 3, " + fields + "}]" }
	for name, tc := range map[string]struct{ spec, edit, want string }{
		"Memory":          {eckSpec, pool("resources: {limits: {memory: 2048m}}"), "containers[elasticsearch].resources.limits.memory is 2048m, where m means thousandths of a byte; write 2048Mi"},
		"NoUnit":          {openSearchSpec, pool("resources: {requests: {memory: 2048}}"), "is 2048 bytes; add a unit"},
		"Scratch":         {openShiftSpec, pool("resources: {limits: {ephemeral-storage: 500m}}"), "write 500Mi"},
		"Claim":           {eckSpec, pool("storage: {size: 500m}"), "requests.storage is 500m"},
		"Disk":            {openSearchSpec, pool("storage: {size: 10}"), "diskSize is 10 bytes"},
		"OpenShiftVolume": {openShiftSpec, pool("storage: {size: 500m}"), "storage.size is 500m"},
		"Proxy":           {openShiftSpec, "overrides: {nodeSpec: {proxyResources: {limits: {memory: 64m}}}}", "write 64Mi"},
		"EmptyDir":        {eckSpec, pool("overrides: {podTemplate: {spec: {volumes: [{name: a, emptyDir: {sizeLimit: 100m}}]}}}"), "write 100Mi"},
		"CPU":             {eckSpec, pool("resources: {limits: {cpu: 500m}}"), ""},
		"Fraction":        {eckSpec, pool("resources: {limits: {memory: 1181116006400m}}"), ""},
		"Bytes":           {eckSpec, pool("resources: {limits: {memory: 2147483648}}"), ""},
		"Zero":            {openSearchSpec, pool("overrides: {diskSize: '0'}"), ""},
		"EngineSetting":   {eckSpec, pool("config: {cache.storage.size: 512m}"), ""},
	} {
		t.Run(name, func(t *testing.T) { checkError(t, request(t, tc.spec, tc.edit).created().Blocked, tc.want) })
	}
}

func TestTinyAmountThatRunsOnlyWarns(t *testing.T) {
	spec := func(count, memory string) Request {
		return request(t, openSearchSpec, "nodePools: [{name: hot, count: "+count+", resources: {requests: {memory: "+memory+"}}}]")
	}
	// The operator has rewritten 2000m.
	object := live(t, spec("3", "2Gi"), "spec: {nodePools: [{component: hot, replicas: 3, roles: [cluster_manager, data, ingest], resources: {requests: {memory: '2'}}}]}")
	checkError(t, spec("4", "2000m").Update(object).Blocked, "")
	checkError(t, spec("3", "4000m").Update(object).Blocked, "write 4000Mi")
	want := []string{"spec.nodePools[hot].resources.requests.memory is 2 bytes; add a unit, such as Mi or Gi"}
	if diff := cmp.Diff(want, AmountWarnings(object)); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
}
