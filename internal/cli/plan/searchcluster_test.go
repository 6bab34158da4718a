package plan

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// runningCluster returns a SearchCluster with four nodes, after some merge patches of its spec.
func runningCluster(t *testing.T, patches ...string) *searchv1alpha1.SearchCluster {
	t.Helper()
	spec := []byte(`{"managementPolicies": ["*"]}`)
	for _, patch := range patches {
		encoded, err := yaml.YAMLToJSON([]byte(patch))
		if err == nil {
			spec, err = jsonpatch.MergePatch(spec, encoded)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	mg := &searchv1alpha1.SearchCluster{}
	if err := json.Unmarshal(spec, &mg.Spec); err != nil {
		t.Fatal(err)
	}
	mg.Namespace = "team"
	mg.Name = "logs"
	mg.Annotations = map[string]string{searchv1alpha1.AnnotationObject: "logs"}
	mg.Status.AtProvider = searchv1alpha1.SearchClusterObservation{URL: "https://logs-es-http.team.svc:9200", DesiredNodes: 4}
	return mg
}

func TestSearchClusterFromItsStatus(t *testing.T) {
	const (
		hot    = `{name: hot, count: 3, storage: {size: 10Gi}}`
		cold   = `{name: cold, count: 1, roles: [data], storage: {size: 10Gi}}`
		router = `{name: router, count: 1, roles: [client]}`
	)
	pools := func(items ...string) string { return "forProvider: {nodePools: [" + strings.Join(items, ", ") + "]}" }
	eck := `forProvider: {operator: ECK, version: 9.1.0, nodePools: [` + hot + `, ` + cold + `]}`
	openSearch := `forProvider: {operator: OpenSearch, version: 3.2.0, nodePools: [` + hot + `, ` + cold + `]}`
	openShift := `forProvider: {operator: OpenShift, nodePools: [` + hot + `, ` + router + `]}`
	shrunk := pools(`{name: hot, count: 3, storage: {size: 5Gi}}`, cold)

	for name, tc := range map[string]struct {
		// refused is an edit that the provider has refused, if there is one. edit is made to spec.
		spec, refused, edit string
		want                Action
		says, omits         string
	}{
		"Grants":              {spec: eck, edit: `forProvider: {grants: [{namespaces: [a]}]}`, want: None, omits: "not read"},
		"SameSize":            {spec: eck, edit: pools(`{name: hot, count: 3, storage: {size: 10240Mi}}`, cold), want: None},
		"VolumePolicyOfECK":   {spec: eck, edit: `forProvider: {volumePolicy: Delete}`, want: Update, says: "no node restarts"},
		"VolumePolicyOfOther": {spec: openSearch, edit: `forProvider: {volumePolicy: Delete}`, want: None},
		"URL":                 {spec: eck, edit: `forProvider: {url: "https://logs.test"}`, want: Update, says: "no node restarts"},
		"Upgrade":             {spec: eck, edit: `forProvider: {version: 9.2.0}`, want: Update, says: "All nodes restart in turn, to go from 9.1.0 to 9.2.0"},
		"UpgradeOfOpenSearch": {spec: openSearch, edit: `forProvider: {version: 3.3.0}`, want: Update, says: "from 3.2.0 to 3.3.0", omits: "can tell whether a change"},
		"MoreNodes":           {spec: eck, edit: pools(`{name: hot, count: 5, storage: {size: 10Gi}}`, cold), want: Update, says: "Pool hot gains 2 nodes, and has 5", omits: "restart"},
		"NewPool":             {spec: eck, edit: pools(hot, cold, `{name: ml, count: 2, roles: [ml]}`), want: Update, says: "Pool ml is added, with 2 nodes"},
		"PoolOfECKGoes":       {spec: eck, edit: pools(hot), want: Update, says: "Pool cold is removed, with its 1 node. Their volumes are deleted"},
		"PoolOfOtherGoes":     {spec: openSearch, edit: pools(hot), want: Update, says: "Their volumes are kept"},
		"PoolOfOpenShiftGoes": {spec: openShift, edit: pools(hot), want: Update, says: "Pool router is removed, with its 1 node. They have no volumes"},
		"FewerOnOpenShift":    {spec: openShift, edit: pools(`{name: hot, count: 2, storage: {size: 10Gi}}`, router), want: Update, says: "Data nodes go one at a time"},
		"Growth":              {spec: eck, edit: pools(`{name: hot, count: 3, storage: {size: 20Gi}}`, cold), want: Update, says: "grow from 10Gi to 20Gi", omits: "restart"},
		"Settings":            {spec: eck, edit: pools(`{name: hot, count: 3, storage: {size: 10Gi}, config: {a: planted}}`, cold), want: Update, says: "The nodes of pool hot restart in turn", omits: "planted"},
		"Resources":           {spec: openSearch, edit: pools(`{name: hot, count: 3, storage: {size: 10Gi}, resources: {limits: {memory: 4Gi}}}`, cold), want: Update, says: "for a change of resources"},
		"Overrides":           {spec: eck, edit: `forProvider: {overrides: {http: {tls: {selfSignedCertificate: {disabled: true}}}}}`, want: Update, says: "Only ECK can tell whether a change of http restarts"},
		"OtherNamespace":      {spec: eck, edit: `forProvider: {overrides: {remoteClusters: [{name: a, elasticsearchRef: {namespace: b}}]}}`, want: Update, says: "trustedNamespaces"},
		"Downgrade":           {spec: eck, edit: `forProvider: {version: 8.19.0}`, want: Refused, says: "cannot fall from 9.1.0 to 8.19.0"},
		"NoMaster":            {spec: eck, edit: pools(cold), want: Refused, says: "no node is a master"},
		"Shrinking":           {spec: eck, edit: shrunk, want: Refused, says: "cannot shrink"},
		"ScalingNoData":       {spec: openShift, edit: pools(hot, `{name: router, count: 2, roles: [client]}`), want: Refused, says: "never scales"},
		"NoUpdatePolicy":      {spec: eck, edit: "managementPolicies: [Observe]\n" + pools(`{name: hot, count: 3, storage: {size: 10Gi}, config: {a: planted}}`, cold), want: None, says: "config.a", omits: "planted"},
		"TakenBack":           {spec: eck, refused: shrunk, edit: `{}`, want: None, says: "Its last edit is not carried out"},
		"StillRefused":        {spec: eck, refused: shrunk, edit: shrunk + "\nwriteConnectionSecretToRef: {name: a}", want: Refused, says: "the last refusal"},
		"UpgradeInstead":      {spec: eck, refused: `forProvider: {version: 8.19.0}`, edit: `forProvider: {version: 9.2.0}`, want: Update, says: "from 9.1.0 to 9.2.0"},
		"AnotherDowngrade":    {spec: eck, refused: `forProvider: {version: 8.19.0}`, edit: `forProvider: {version: 9.0.0}`, want: Refused, says: "cannot fall from 9.1.0"},
	} {
		t.Run(name, func(t *testing.T) {
			before := runningCluster(t, tc.spec, cmp.Or(tc.refused, "{}"))
			before.Status.AtProvider.Version = runningCluster(t, tc.spec).Spec.ForProvider.Version
			condition := xpv2.Condition{Type: xpv2.TypeUpToDate, Status: corev1.ConditionTrue}
			if tc.refused != "" {
				condition = xpv2.Condition{Type: xpv2.TypeSynced, Reason: xpv2.ConditionReason(fault.Invalid), Message: "the last refusal"}
			}
			before.SetConditions(condition)
			after := runningCluster(t, tc.spec, tc.edit)
			after.Status = before.Status

			key := live.Key{Kind: live.SearchCluster, Namespace: before.Namespace, Name: before.Name}
			e := &edit{Item: newItem(key), before: before, after: after, config: &config.Config{Trusted: true}}
			if err := e.listChanges(after); err != nil {
				t.Fatal(err)
			}
			newSearchPlan(e, before, after, time.Now()).fromStatus(errHiddenCluster)

			said := strings.Join(e.details(), "\n")
			hasOmitted := tc.omits != "" && strings.Contains(said, tc.omits)
			if e.Action != tc.want || !strings.Contains(said, tc.says) || hasOmitted {
				t.Errorf("want %s with %q and without %q, got %s:\n%s", tc.want, tc.says, tc.omits, e.Action, said)
			}
		})
	}
}
