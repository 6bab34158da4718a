package operator

import (
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

const (
	eckSpec        = "{operator: ECK, version: 8.17.0, nodePools: [{name: hot, count: 3, storage: {size: 10Gi, className: fast}}]}"
	openSearchSpec = "{operator: OpenSearch, version: 2.19.0, nodePools: [{name: hot, count: 3}]}"
	openShiftSpec  = "{operator: OpenShift, nodePools: [{name: hot, count: 3, storage: {size: 10Gi}}]}"
)

// patched returns a YAML document with a merge patch applied, as JSON.
func patched(t *testing.T, document, patch string) []byte {
	t.Helper()
	base, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	edit, err := yaml.YAMLToJSON([]byte("{" + patch + "}"))
	if err == nil {
		base, err = jsonpatch.MergePatch(base, edit)
	}
	if err != nil {
		t.Fatal(err)
	}
	return base
}

func request(t *testing.T, spec, edit string) Request {
	t.Helper()
	r := Request{Mark: "prod/team-a/logs"}
	if err := yaml.UnmarshalStrict(patched(t, spec, edit), &r.Spec); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r Request) created() Plan {
	return r.Create(For(r.Spec.Operator).Traits().Resources[0], "team-a", "logs")
}

// live returns the object of a spec, after someone else's merge patch.
func live(t *testing.T, r Request, theirs string) *unstructured.Unstructured {
	t.Helper()
	p := r.created()
	if p.Blocked != nil {
		t.Fatal(p.Blocked)
	}
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(patched(t, asText(p.Object.Object), theirs)); err != nil {
		t.Fatal(err)
	}
	return u
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("want the error %q, got %v", want, err)
	}
}

func TestInvalidCreates(t *testing.T) {
	for name, tc := range map[string]struct{ spec, edit, want string }{
		"UnknownRole":       {eckSpec, "nodePools: [{name: a, count: 1, roles: [master, search]}]", `the role "search", which ECK does not know`},
		"RoleByOverrides":   {openSearchSpec, "overrides: {nodePools: [{component: hot, roles: [master, voting_only]}]}", `"voting_only"`},
		"IngestOnOpenShift": {openShiftSpec, "nodePools: [{name: a, count: 1, roles: [master, data, ingest]}]", "use master, client, data"},
		"NoMaster":          {openSearchSpec, "nodePools: [{name: a, count: 0}, {name: b, count: 1, roles: [data]}]", "no node is a master"},
		"OnlyVoters":        {eckSpec, "nodePools: [{name: a, count: 1, roles: [master, voting_only]}]", "no node is a master"},
		"RolesInConfig":     {eckSpec, "nodePools: [{name: a, count: 1, config: {node: {roles: [data]}}}]", "no node is a master"},
		"RolesTwice":        {eckSpec, "nodePools: [{name: a, count: 1, roles: [master], config: {node.master: true}}]", "keep only roles"},
		"LongestPool":       {eckSpec, "nodePools: [{name: " + strings.Repeat("a", 23) + ", count: 1}]", ""},
		"LongPool":          {eckSpec, "nodePools: [{name: " + strings.Repeat("a", 24) + ", count: 1}]", "room for 23"},
		"OldVersion":        {eckSpec, "version: 6.8.0", "version 7 or later"},
		"FourMasters":       {openShiftSpec, "nodePools: [{name: a, count: 4}]", "at most 3"},
		"NoData":            {openShiftSpec, "nodePools: [{name: a, count: 1, roles: [master]}]", "no node holds data"},
		"DashInID":          {openShiftSpec, "nodePools: [{name: a, count: 1, overrides: {genUUID: a-b}}]", "has a dash"},
		"OpenShiftConfig":   {openShiftSpec, "nodePools: [{name: a, count: 1, config: {a: b}}]", "does not take"},
		"ForgedMark":        {eckSpec, "objectMetadata: {annotations: {AppStack.crossplane.io/owner: x}}", "reserved"},
		"BadLabel":          {eckSpec, "objectMetadata: {labels: {a: b c}}", "objectMetadata.labels"},
		"OtherNamespace":    {eckSpec, "overrides: {remoteClusters: [{name: x, elasticsearchRef: {name: logs, namespace: team-b}}]}", "trustedNamespaces"},
		"OwnNamespace":      {eckSpec, "overrides: {monitoring: {logs: {elasticsearchRefs: [{name: x, namespace: team-a}]}}}", ""},
		"WrongType":         {eckSpec, "overrides: {nodeSets: [{name: hot, count: many}]}", "wrong type"},
		"TooDeep":           {eckSpec, "overrides: " + strings.Repeat("{a: ", 101) + "1" + strings.Repeat("}", 101), "limit of 100"},
	} {
		t.Run(name, func(t *testing.T) { checkError(t, request(t, tc.spec, tc.edit).created().Blocked, tc.want) })
	}
}

func TestInvalidUpdates(t *testing.T) {
	pool := func(fields string) string { return "nodePools: [{name: hot, count: 3, " + fields + "}]" }
	for name, tc := range map[string]struct{ spec, theirs, edit, want string }{
		"Downgrade":           {eckSpec, "", "version: 8.16.9", "cannot fall from 8.17.0"},
		"WaivedDowngrade":     {eckSpec, "", "version: 8.16.9, allowDowngrade: true", ""},
		"MinorByNumber":       {openSearchSpec, "", "version: 2.100.0", ""},
		"OneMajor":            {openSearchSpec, "", "version: 3.0.0", ""},
		"TwoMajors":           {openSearchSpec, "", "version: 4.0.0", "last 3.x first"},
		"TwoMajorsInSteps":    {openSearchSpec, "spec: {general: {version: 3.0.0}}, status: {initialized: true, version: 2.19.0}", "version: 4.0.0", "from 2.19.0"},
		"SkipsLastMinor":      {eckSpec, "", "version: 9.0.0", "go to 8.18 first"},
		"LastMinorNotRunning": {eckSpec, "spec: {version: 8.18.0}, status: {version: 8.17.0}", "version: 9.0.0", "go to 8.18 first"},
		"LastMinorRunning":    {eckSpec, "spec: {version: 8.18.0}, status: {version: 8.18.0}", "version: 9.0.0", ""},
		"Growth":              {eckSpec, "", pool("storage: {size: 11G, className: fast}"), ""},
		"ShrinkByUnit":        {eckSpec, "", pool("storage: {size: 10G, className: fast}"), "from 10Gi to 10G"},
		"ShrinkToDefault":     {eckSpec, "", pool(""), "from 10Gi to 1Gi"},
		"ShrinkFromDefault":   {openSearchSpec, "", pool("storage: {size: 10Gi}"), "from 30Gi to 10Gi"},
		"Class":               {eckSpec, "", pool("storage: {size: 10Gi}"), "from fast to none"},
		"NewPool":             {eckSpec, "", "nodePools: [{name: small, count: 3, storage: {size: 1Gi}}]", ""},
		"RenamedPool":         {openSearchSpec, "", "nodePools: [{name: warm, count: 3}]", "every master node would go at once"},
		"RenamedDataPool":     {openShiftSpec, "", "nodePools: [{name: hot, count: 0, storage: {size: 10Gi}}, {name: b, count: 3}]", "would go at once"},
		"ToEmptyDir":          {openSearchSpec, "", pool("overrides: {persistence: {emptyDir: {}}}"), "from none to an emptyDir"},
		"OpenShiftGrowth":     {openShiftSpec, "", pool("storage: {size: 20Gi}"), "ignores a change to the storage"},
		"OpenShiftRoles":      {openShiftSpec, "", pool("storage: {size: 10Gi}, roles: [master, data]"), "cannot change"},
	} {
		t.Run(name, func(t *testing.T) {
			checkError(t, request(t, tc.spec, tc.edit).Update(live(t, request(t, tc.spec, ""), tc.theirs)).Blocked, tc.want)
		})
	}
}

func TestDrift(t *testing.T) {
	const rich = `{operator: OpenSearch, version: 3.0.0, overrides: {general: {drainDataNodes: false}, security: {tls: {http: {duration: 24h}}}},
  nodePools: [{name: hot, count: 3, roles: [master, data], storage: {size: 1024Mi}, resources: {limits: {cpu: 1000m}}, overrides: {env: [{name: A, value: b}], tolerations: [{key: k, effect: NoSchedule}]}}]}`
	pools := func(fields string) string {
		return string(patched(t, `{component: hot, replicas: 3, roles: [data, master], diskSize: 1Gi, resources: {limits: {cpu: "1"}}, env: [{name: A, value: b}], tolerations: [{key: k, effect: NoSchedule}]}`, fields))
	}
	for name, tc := range map[string]struct {
		theirs, edit string
		want         []string
	}{
		"Untouched": {},
		"Rewritten": {theirs: "spec: {bootstrap: {}, general: {drainDataNodes: null}, security: {tls: {http: {duration: 24h0m0s}}}, nodePools: [" + pools("jvm: x") + "]}"},
		"Edited": {
			theirs: "spec: {general: {drainDataNodes: true}, nodePools: [" + pools("replicas: 1, env: [{name: B}, {name: A, value: hunter2}]") + "]}",
			want:   []string{"spec.general.drainDataNodes: want false, have true", "spec.nodePools[hot].env[A].value: want a value, have a value", "spec.nodePools[hot].replicas: want 3, have 1"},
		},
		"Secrets": {
			edit: `overrides: {general: {command: "run --login hunter2", annotations: {login: hunter2}, pluginsList: ["https://a:hunter2@example.test/a.zip"]}}`,
			want: []string{
				"spec.general.annotations.login: want a value, have none",
				"spec.general.command: want a value, have none",
				"spec.general.pluginsList: want a value, have none",
			},
		},
		"Dropped": {
			theirs: "spec: {general: {command: theirs}}", edit: "overrides: {general: null}",
			want: []string{"spec.general.drainDataNodes: want none, have false"},
		},
		"DroppedFromAList": {
			edit: "nodePools: [{name: hot, count: 3, roles: [master, data], storage: {size: 1Gi}, resources: {limits: {cpu: 1}}, overrides: {tolerations: [{key: k}]}}]",
			want: []string{"spec.nodePools[hot].tolerations[0].effect: want none, have NoSchedule", "spec.nodePools[hot].env[A]: want none, have a value"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			edited := request(t, rich, tc.edit)
			p := edited.Update(live(t, request(t, rich, ""), tc.theirs))
			if diff := cmp.Diff(tc.want, []string(p.Drift), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("drift (-want +got):\n%s", diff)
			}
			if again := edited.Update(p.Object); len(again.Drift)+len(again.Upkeep) > 0 {
				t.Errorf("the update does not converge: %v %v", again.Drift, again.Upkeep)
			}
		})
	}
}

func TestEditedLists(t *testing.T) {
	for name, tc := range map[string]struct{ before, after, want string }{
		"NoLongerRepeated": {"[{name: v, path: a}, {name: v, path: b}]", "[{name: v, path: a}]", `[{"name":"v","path":"a"}]`},
		"Reordered":        {"[{name: a}, {name: b}]", "[{name: b}, {name: a}]", `[{"name":"b"},{"name":"a"}]`},
	} {
		p := request(t, eckSpec, "overrides: {env: "+tc.after+"}").Update(live(t, request(t, eckSpec, "overrides: {env: "+tc.before+"}"), ""))
		if got, _, _ := unstructured.NestedSlice(p.Object.Object, "spec", "env"); asText(got) != tc.want || len(p.Drift) != 1 {
			t.Errorf("%s: want %s, got %s with the drift %q", name, tc.want, asText(got), p.Drift)
		}
	}
}

func TestAdoptionChangesNoSpec(t *testing.T) {
	const pools = "[{genUUID: big1, nodeCount: 6, roles: [data]}, {genUUID: small1, nodeCount: 2, roles: [data]}, {genUUID: m1, nodeCount: 3, roles: [master]}]"
	openShift := func(small, big string) string {
		return "{operator: OpenShift, nodePools: [{name: small, roles: [data], count: " + small + "}, {name: big, roles: [data], count: " + big + "}, {name: m, count: 3, roles: [master]}]}"
	}
	for name, tc := range map[string]struct{ spec, theirs, err string }{
		"ECK":        {"{operator: ECK, version: 9.1.0, nodePools: [{name: a, count: 1}]}", "{version: 9.1.0, nodeSets: [{name: a, count: 1}]}", ""},
		"OpenSearch": {"{operator: OpenSearch, version: 2.1.0, nodePools: [{name: a, count: 1, roles: [master]}]}", "{general: {version: 2.1.0, serviceName: other}, nodePools: [{component: a, replicas: 1, roles: [master]}]}", ""},
		"OpenShift":  {openShift("2", "6"), "{managementState: Managed, redundancyPolicy: SingleRedundancy, nodes: " + pools + "}", ""},
		"Ambiguous":  {openShift("3", "7"), "{nodes: " + pools + "}", "genUUID: big1"},
	} {
		t.Run(name, func(t *testing.T) {
			u := &unstructured.Unstructured{}
			if err := u.UnmarshalJSON(patched(t, "{apiVersion: a/v1, kind: K, metadata: {name: logs}}", "spec: "+tc.theirs)); err != nil {
				t.Fatal(err)
			}
			for range 2 {
				p := request(t, tc.spec, "").Update(u)
				checkError(t, p.Blocked, tc.err)
				if p.Blocked != nil {
					return
				}
				u = p.Object
				if len(p.Drift) > 0 {
					t.Errorf("drift: %q", p.Drift)
				}
			}
		})
	}
}

func TestOldNodesDoNotCountForNewOnes(t *testing.T) {
	workload := func(kind, name, field string, n int64) unstructured.Unstructured {
		return unstructured.Unstructured{Object: tree{"kind": kind, "metadata": tree{"name": name}, "status": tree{field: n}}}
	}
	v := &View{Name: "logs", Pools: []Pool{{id: "old"}, {id: "new", Count: 2}, {id: "m", Count: 3}}}
	v.CountNodes([]unstructured.Unstructured{
		workload("Deployment", "logs-d-old-1", "availableReplicas", 1), workload("Deployment", "logs-d-new-1", "availableReplicas", 1),
		workload("Deployment", "logs-d-new-2", "replicas", 0), workload("StatefulSet", "logs-c-m", "readyReplicas", 3),
	})
	if want := removingNodes + "; 4 of 5 nodes are available"; v.Unready() != want {
		t.Errorf("want %q, got %q", want, v.Unready())
	}
}

func TestNullRemovesAField(t *testing.T) {
	r := request(t, openSearchSpec, "")
	before := live(t, r, "spec: {security: {tls: {http: {duration: 8760h}}}}")
	r.Spec.Overrides = &runtime.RawExtension{Raw: []byte(`{"security":{"tls":{"http":null}}}`)}
	for name, p := range map[string]Plan{"Create": r.created(), "Update": r.Update(before)} {
		if tls, _, _ := unstructured.NestedMap(p.Object.Object, "spec", "security", "tls"); len(tls) != 1 || tls["transport"] == nil {
			t.Errorf("%s: want only transport, got %v", name, tls)
		}
	}
}

func TestStoredFormats(t *testing.T) {
	object := request(t, openShiftSpec, "url: 'https://logs.example.com'").created().Object
	want := map[string]string{
		"appstack.crossplane.io/owner":                       "prod/team-a/logs",
		"logging.openshift.io/elasticsearch-cert-management": "true",
		"search.appstack.crossplane.io/pools":                `{"hot":"7f5d1618"}`,
		"search.appstack.crossplane.io/created":              "true",
		"search.appstack.crossplane.io/url":                  "https://logs.example.com",
		"search.appstack.crossplane.io/fields": `{"metadata":{"annotations":{"logging.openshift.io/elasticsearch-cert-management":{}}},` +
			`"spec":{"managementState":{},"nodes":{"=7f5d1618":{"genUUID":{},"nodeCount":{},"roles":{},"storage":{"size":{}}}},"redundancyPolicy":{}}}`,
	}
	if diff := cmp.Diff(want, object.GetAnnotations()); diff != "" {
		t.Errorf("annotations (-want +got):\n%s", diff)
	}
	traits := For(v1alpha1.OperatorECK).Traits()
	got := []string{object.GetLabels()["appstack.crossplane.io/owner"], traits.ObjectName("logs"), traits.ObjectName("1.logs"), traits.ObjectName(strings.Repeat("a", 37))}
	if diff := cmp.Diff([]string{"81ea26d2845626bc2eb02153", "logs", "s1-logs-130e6258", "aaaaaaaaaaaaa-21ec055b"}, got); diff != "" {
		t.Errorf("label and names (-want +got):\n%s", diff)
	}
}

func TestReadiness(t *testing.T) {
	const formed = "initialized: true, phase: RUNNING, version: 2.19.0, "
	for name, tc := range map[string]struct{ spec, theirs, want string }{
		"ECK":             {eckSpec, "status: {phase: Ready, health: yellow, availableNodes: 3}", ""},
		"ECKStale":        {eckSpec, "metadata: {generation: 2}, status: {observedGeneration: 1, phase: Ready, health: green, availableNodes: 3}", "ECK has not seen the latest change"},
		"ECKMigrating":    {eckSpec, "status: {phase: MigratingData, health: green, availableNodes: 3}", "ECK's phase is MigratingData"},
		"ECKRed":          {eckSpec, "status: {phase: Ready, health: red, availableNodes: 3}", "the cluster's health is red"},
		"OpenSearch":      {openSearchSpec, "status: {" + formed + "health: green, availableNodes: 3}", ""},
		"OpenSearchEarly": {openSearchSpec, "status: {phase: RUNNING, version: 2.19.0, health: green, availableNodes: 3}", "the cluster has not formed yet"},
		"OpenSearchShort": {openSearchSpec, "status: {" + formed + "health: green, availableNodes: 2}", "2 of 3 nodes are available"},
		"ECKUpgrading": {
			eckSpec, "status: {phase: ApplyingChanges, version: 8.16.0, health: yellow, availableNodes: 2, conditions: [{type: ReconciliationComplete, status: 'False', message: Busy}], " +
				"inProgressOperations: {upgrade: {nodes: [{name: a}, {name: b, predicate: one_master_at_a_time}]}}}",
			"upgrading from 8.16.0 to 8.17.0; 2 of 3 nodes are available; the operator reports: Busy; node b waits for the rule one_master_at_a_time",
		},
		"ECKStalled": {
			eckSpec, "status: {phase: Stalled, availableNodes: 4, inProgressOperations: {downscale: {nodes: [{name: a, explanation: no room}]}}}",
			"ECK's phase is Stalled; the operator reports: node a cannot leave: no room",
		},
		"OpenSearchUpgrading": {
			openSearchSpec, "status: {initialized: true, phase: UPGRADING, version: 2.18.0, health: green, availableNodes: 3, componentsStatus: [{component: Upgrader, status: Upgrading, description: hot, conditions: [Busy]}]}",
			`upgrading from 2.18.0 to 2.19.0; the operator reports: pool "hot": Busy`,
		},
		"OpenSearchTakenBack":  {openSearchSpec, "status: {" + formed + "health: green, availableNodes: 3, componentsStatus: [{component: Upgrader, status: Upgrading, conditions: [Busy]}]}", ""},
		"OpenSearchRestarting": {openSearchSpec, "status: {" + formed + "health: green, availableNodes: 3, componentsStatus: [{component: RollingRestart, status: InProgress}]}", "the nodes are being restarted"},
		"OpenShiftRestarting": {
			openShiftSpec, "status: {nodes: [{deploymentName: a, upgradeStatus: {underUpgrade: 'True'}, conditions: [{type: Unschedulable, status: 'True', message: no room}]}]}",
			"the nodes are being restarted; 0 of 3 nodes are available; the operator reports: node a has Unschedulable (no room)",
		},
		"OpenShiftFlapping": {openShiftSpec, "status: {conditions: [{type: InvalidRedundancy, status: 'True'}]}", "0 of 3 nodes are available"},
		"NoneOfNone":        {openShiftSpec, "spec: {nodes: []}", "0 of 0 nodes are available"},
	} {
		t.Run(name, func(t *testing.T) {
			r := request(t, tc.spec, "")
			v, err := For(r.Spec.Operator).Read(live(t, r, tc.theirs))
			if err != nil || v.Unready() != tc.want {
				t.Errorf("want %q, got %q, %v", tc.want, v.Unready(), err)
			}
		})
	}
}
