package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

func TestAnySource(t *testing.T) {
	named := func(metadata string) string {
		return strings.Replace(smallECK, "{name: logs, namespace: a}", metadata, 1)
	}
	checkAll(t, map[string]conversion{
		"DryRun":      {file: smallECK, fields: fields{"spec.managementPolicies": "[Observe]", "status": "null"}, steps: list("trustedNamespaces: [a]", "rbac-search.yaml", "UpToDate", "do NOT delete")},
		"Query":       {file: smallECK, steps: list("nothing was compared", "NAMESPACE:", "UP-TO-DATE:", "DIFFERENCE:", "ERROR:")},
		"Manage":      {file: smallECK, options: Options{Manage: true}, fields: fields{"spec.managementPolicies": `["*"]`}},
		"NoNamespace": {file: named("{name: logs}"), made: list("SearchCluster default/logs"), notes: list("goes into default")},
		"Namespace":   {file: named("{name: logs}"), options: Options{Namespace: "b"}, made: list("SearchCluster b/logs")},
		"CannotMove":  {file: smallECK, options: Options{Namespace: "b"}, made: list("SearchCluster a/logs"), warnings: list("in spite of --namespace")},
		"OtherKinds": {
			file: "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n---\napiVersion: other.io/v1\nkind: ServiceInstance\n---\napiVersion: btp.appstack.crossplane.io/v1alpha1\nkind: ServiceInstance",
			made: list(), notes: list("yaml:1: Secret s: skipped", "yaml:5: ServiceInstance.other.io: skipped", "this provider's already"),
		},
		"Twice":        {file: smallECK + "---\n" + smallECK, notes: list("the same as the one at dir/My_Mesh.yaml:1")},
		"SameName":     {file: smallECK + "---\n" + strings.Replace(smallECK, "9.1.0", "9.2.0", 1), made: list("SearchCluster a/logs", "SearchCluster a/logs-2"), warnings: list("apply only one")},
		"BeingDeleted": {file: named("{name: logs, deletionTimestamp: 2026-01-02T03:04:05Z}"), made: list(), warnings: list("is being deleted")},
		"Dump": {
			file: named(`{name: logs, namespace: a, uid: u, generation: 2, managedFields: [{manager: m, fieldsV1: {"f:spec": {}}}], labels: {team: a, app.kubernetes.io/instance: app},
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}, ownerReferences: [{apiVersion: g/v1, kind: Stack, name: s, uid: u}]}`) + "status: {health: green}",
			fields:   fields{"metadata": "{name: logs, namespace: a, labels: {team: a}, annotations: {crossplane.io/external-name: logs}}"},
			warnings: list("Stack s owns it", "app.kubernetes.io/instance not copied"),
			notes:    list("last-applied-configuration, metadata.generation, metadata.managedFields, metadata.ownerReferences, metadata.uid, status"),
		},
		"OtherPruners": {
			file:   named("{name: logs, namespace: a, labels: {tanka.dev/environment: e, kluctl.io/discriminator: d}, annotations: {config.k8s.io/owning-inventory: i, configsync.gke.io/manager: m}}"),
			fields: fields{"metadata.labels": "null", "spec.forProvider.objectMetadata": "null"}, warnings: list("tanka.dev/environment not copied", "configsync.gke.io/manager not copied"),
		},
		"Misplaced":   {file: smallECK + "nodeSets: []\nkind: Elasticsearch", warnings: list("yaml:6: Elasticsearch a/logs: kind: is given twice", "yaml:5: Elasticsearch a/logs: nodeSets: is not imported")},
		"Prose":       {file: "hello", err: list("yaml:1: this is not a Kubernetes resource")},
		"Misspelt":    {file: strings.Replace(smallECK, "kind: Elasticsearch", "kind: ElasticSearch", 1), err: list("yaml:2:", "must be spelt Elasticsearch")},
		"NoGroup":     {file: "kind: Jaeger", err: list("apiVersion must name the kind's group")},
		"NoName":      {file: named("{}"), err: list("yaml:3:", "metadata.name: is required")},
		"Placeholder": {file: named("{name: $(NAME)}"), err: list("yaml:3:", "fill it in")},
		"BadLabel":    {file: named("{name: logs, labels: {a: b c}}"), err: list("yaml:3:", "would refuse the SearchCluster's metadata.labels")},
		"EveryError":  {file: strings.Repeat("a: b\n---\n", maxErrors+2), err: list("yaml:1:", "yaml:3:", "and 2 more")},
	})
}

// TestNoFieldIsDroppedSilently changes each value of a source, and adds a field to each
// of its maps. Either must show in what the user gets.
func TestNoFieldIsDroppedSilently(t *testing.T) {
	for name, file := range map[string]string{
		"Instance": fullInstance, "Binding": fullBinding, "Community": communityProfile, "Upjet": upjetProfile, "ACK": fullACK,
		"Istio": fullIstio, "ECK": fullECK, "OpenSearch": fullOpenSearch, "OpenShift": fullOpenShift, "Jaeger": fullJaeger,
	} {
		t.Run(name, func(t *testing.T) {
			var source tree.Map
			if err := yaml.Unmarshal([]byte(file), &source); err != nil {
				t.Fatal(err)
			}
			before := outcome(t, source)
			mutate("spec", source["spec"], func(path string) {
				// A warning about a field above it covers a field too.
				covered := slices.ContainsFunc(before.Notes, func(n Note) bool {
					return slices.ContainsFunc(strings.FieldsFunc(n.Text, func(r rune) bool { return strings.ContainsRune(" ,:", r) }), func(word string) bool {
						return strings.HasPrefix(path+".", word+".") && (strings.Contains(n.Text, "not imported") || strings.Contains(n.Text, "not copied") || strings.Contains(n.Text, "not Jaeger itself"))
					})
				})
				if !covered && cmp.Equal(before, outcome(t, source)) {
					t.Errorf("%s makes no difference", path)
				}
			})
		})
	}
}

// outcome is nil for an error. It skips the CRDs' rules, which take most of the time.
func outcome(t *testing.T, source tree.Map) *Result {
	t.Helper()
	encoded, err := yaml.Marshal(source)
	if err != nil {
		t.Fatal(err)
	}
	r := convertAll(readText(t, string(encoded)), Options{Manage: true, FallbackIstioVersion: "1.30.3"})
	if len(r.errors) > 0 {
		return nil
	}
	result := r.result()
	for i, note := range result.Notes {
		// An added field moves the lines of the others.
		if _, unplaced, placed := strings.Cut(note.Text, ".yaml:"); placed {
			result.Notes[i].Text = strings.TrimLeft(unplaced, "0123456789")
		}
	}
	return result
}

// mutate calls try during each change under value, and undoes it.
func mutate(path string, value any, try func(path string)) {
	visit := func(path string, child any, set func(any)) {
		switch v := child.(type) {
		case string:
			set(v + "1")
		case float64:
			set(v + 1)
		case bool:
			set(!v)
		default:
			mutate(path, child, try)
			return
		}
		try(path)
		set(child)
	}
	switch v := value.(type) {
	case tree.Map:
		for _, key := range tree.Keys(v) {
			visit(tree.Field(path, key), v[key], func(changed any) { v[key] = changed })
		}
		v["novel"] = "x"
		try(tree.Field(path, "novel"))
		delete(v, "novel")
	case []any:
		for i := range v {
			visit(fmt.Sprintf("%s.%d", path, i), v[i], func(changed any) { v[i] = changed })
		}
	}
}
