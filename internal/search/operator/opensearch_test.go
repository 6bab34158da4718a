package operator

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func read(t *testing.T, r Request, object *unstructured.Unstructured) *View {
	t.Helper()
	v, err := For(r.Spec.Operator).Read(object)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// checkWarnings wants one warning for each part of a text.
func checkWarnings(t *testing.T, got []string, want ...string) {
	t.Helper()
	matches := len(got) == len(want)
	for i := range min(len(got), len(want)) {
		matches = matches && strings.Contains(got[i], want[i])
	}
	if !matches {
		t.Errorf("want the warnings %q, got %q", want, got)
	}
}

type renewal struct {
	HTTP, Transport int64
	HotReload       bool
}

func renewalOf(object *unstructured.Unstructured) renewal {
	tls, _, _ := unstructured.NestedMap(object.Object, "spec", "security", "tls")
	var r renewal
	r.HTTP, _, _ = unstructured.NestedInt64(tls, "http", "rotateDaysBeforeExpiry")
	r.Transport, _, _ = unstructured.NestedInt64(tls, "transport", "rotateDaysBeforeExpiry")
	r.HotReload, _, _ = unstructured.NestedBool(tls, "http", "enableHotReload")
	return r
}

func TestRenewalOfANewCluster(t *testing.T) {
	http := func(fields string) string {
		return "version: 3.2.0, overrides: {security: {tls: {http: " + fields + "}}}"
	}
	for name, tc := range map[string]struct {
		edit     string
		want     renewal
		warnings []string
	}{
		"Default":        {"version: 2.19.1", renewal{30, 30, true}, nil},
		"NoHotReload":    {"version: 2.19.0", renewal{30, 30, false}, []string{"run version 2.19.1 or later"}},
		"ShortLived":     {http("{duration: 720h}"), renewal{10, 30, true}, nil},
		"TooShortLived":  {http("{duration: 24h}"), renewal{0, 30, true}, []string{"http.duration to 72h"}},
		"OwnDays":        {http("{rotateDaysBeforeExpiry: 7}"), renewal{7, 30, true}, nil},
		"TurnedOff":      {http("{rotateDaysBeforeExpiry: -1, enableHotReload: false}"), renewal{-1, 30, false}, []string{"http.rotateDaysBeforeExpiry to 30", "enableHotReload"}},
		"OwnCertificate": {http("{generate: false, secret: {name: mine}}"), renewal{0, 30, true}, nil},
		"PlainHTTP":      {http("{enabled: false}"), renewal{0, 30, false}, []string{"restart them"}},
		"ReloadAPI":      {"version: 3.2.0, nodePools: [{name: a, count: 3, config: {" + reloadAPISetting + ": true}}]", renewal{30, 30, false}, []string{"restart them"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := request(t, openSearchSpec, tc.edit)
			object := live(t, r, "")
			if diff := cmp.Diff(tc.want, renewalOf(object)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			checkWarnings(t, read(t, r, object).Warnings, tc.warnings...)
			if again := r.Update(object); len(again.Drift)+len(again.Upkeep) > 0 {
				t.Errorf("it does not converge: %v %v", again.Drift, again.Upkeep)
			}
		})
	}
}

func TestRenewalOfAnEarlierCluster(t *testing.T) {
	made := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	const (
		current  = "apiVersion: opensearch.org/v1, "
		defaults = "spec: {security: {tls: {http: {rotateDaysBeforeExpiry: -1}, transport: {rotateDaysBeforeExpiry: -1}}}}"
	)
	for name, tc := range map[string]struct {
		theirs, edit string
		days         int
		want         renewal
		warnings     []string
	}{
		"Young":     {theirs: current + defaults, days: 304, want: renewal{30, 30, false}, warnings: []string{"enableHotReload"}},
		"Old":       {theirs: current + defaults, days: 305, want: renewal{30, 30, true}},
		"Upgraded":  {theirs: current + defaults, edit: "version: 3.3.0", want: renewal{30, 30, true}},
		"SetByHand": {theirs: current + "spec: {security: {tls: {http: {rotateDaysBeforeExpiry: 9, enableHotReload: true}}}}", want: renewal{9, 30, true}},
		"OldGroup":  {days: 305, warnings: []string{"upgrade the operator"}},
		"Adopted": {
			theirs: current + "metadata: {annotations: null}, " + defaults, days: 305,
			want: renewal{-1, -1, false}, warnings: []string{"http certificates are not renewed", "transport certificates are not renewed", "enableHotReload"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			const spec = "{operator: OpenSearch, version: 3.2.0, nodePools: [{name: hot, count: 3}]}"
			// An object of the older group has no renewal, like those of earlier releases.
			earlier := request(t, spec, "").Create(openSearch{}.Traits().Resources[1], "team-a", "logs").Object
			if err := earlier.UnmarshalJSON(patched(t, asText(earlier.Object), tc.theirs)); err != nil {
				t.Fatal(err)
			}
			earlier.SetCreationTimestamp(metav1.NewTime(made))
			r := request(t, spec, tc.edit)
			r.Now = made.Add(time.Duration(tc.days) * day)
			p := r.Update(earlier)
			checkError(t, p.Blocked, "")
			if diff := cmp.Diff(tc.want, renewalOf(p.Object)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			checkWarnings(t, read(t, r, p.Object).Warnings, tc.warnings...)
			if again := r.Update(p.Object); len(again.Drift)+len(again.Upkeep) > 0 {
				t.Errorf("it does not converge: %v %v", again.Drift, again.Upkeep)
			}
		})
	}
}

func TestOpenSearchRoles(t *testing.T) {
	const managers = "{name: m, count: 3, roles: [cluster_manager]}"
	for name, tc := range map[string]struct{ pools, want string }{
		"OneManager":  {"{name: a, count: 1}", "to three nodes"},
		"TwoPools":    {"{name: a, count: 1}, {name: b, count: 1}", ""},
		"Tier":        {managers + ", {name: a, count: 2, roles: [data_hot]}", `pool "a" holds no data`},
		"TierBeside":  {"{name: a, count: 3}, {name: b, count: 2, roles: [data_warm]}", `pool "b" holds no data`},
		"TierAndData": {managers + ", {name: a, count: 2, roles: [data, data_hot]}", ""},
		"NoData":      {managers, "no node holds data"},
	} {
		t.Run(name, func(t *testing.T) {
			checkError(t, request(t, openSearchSpec, "nodePools: ["+tc.pools+"]").created().Blocked, tc.want)
		})
	}
}

func TestOpenSearchRolesThatRunOnlyWarn(t *testing.T) {
	r := request(t, openSearchSpec, "version: 3.2.0")
	checkError(t, request(t, openSearchSpec, "version: 3.2.0, nodePools: [{name: hot, count: 1}]").Update(live(t, r, "")).Blocked, "one manager")

	object := live(t, r, "spec: {nodePools: [{component: hot, replicas: 1, roles: [cluster_manager, data_hot]}]}")
	checkWarnings(t, read(t, r, object).Warnings, "holds no data", "no node holds data", "one manager")
	for _, edit := range []string{"version: 3.3.0, nodePools: [{name: hot, count: 1, roles: [cluster_manager, data_hot]}]", "version: 3.2.0"} {
		checkError(t, request(t, openSearchSpec, edit).Update(object).Blocked, "")
	}
}

func TestOpenSearchDowngrade(t *testing.T) {
	const raised = "spec: {general: {version: 2.99.0}}, "
	for name, tc := range map[string]struct{ theirs, edit, want string }{
		"NeverRan":        {raised + "status: {version: 2.99.0}", "allowDowngrade: true", `delete OpenSearchCluster "logs"`},
		"Ran":             {raised + "status: {version: 2.99.0, initialized: true}", "allowDowngrade: true", "even with allowDowngrade"},
		"TakenBack":       {raised + "status: {version: 2.19.0, initialized: true}", "allowDowngrade: true", ""},
		"NotAllowed":      {raised + "status: {version: 2.19.0, initialized: true}", "", "set allowDowngrade"},
		"StuckAndScaled":  {"status: {version: 2.99.0, initialized: true}", "nodePools: [{name: hot, count: 4}]", ""},
		"StuckAndRaised":  {"status: {version: 2.99.0, initialized: true}", "version: 2.99.0", ""},
		"TwoMajorsAtOnce": {"spec: {general: {version: 3.0.0}}, status: {version: 2.19.0}", "version: 4.0.0", "last 3.x first"},
	} {
		t.Run(name, func(t *testing.T) {
			checkError(t, request(t, openSearchSpec, tc.edit).Update(live(t, request(t, openSearchSpec, ""), tc.theirs)).Blocked, tc.want)
		})
	}
	r := request(t, openSearchSpec, "")
	v := read(t, r, live(t, r, "status: {version: 2.99.0, initialized: true, health: green, availableNodes: 3}"))
	if v.Running != "2.19.0" || !strings.Contains(v.Unready(), "has recorded version 2.99.0") {
		t.Errorf("a stuck cluster runs %s, and says %q", v.Running, v.Unready())
	}
}

func TestClusterWithAFaultIsMadeAgain(t *testing.T) {
	r := request(t, openSearchSpec, "nodePools: [{name: a, count: 1}]")
	checkError(t, r.created().Blocked, "manager")
	r.Existed = true
	checkError(t, r.created().Blocked, "")
}
