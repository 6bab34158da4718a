//go:build linux

package limits

import (
	"strconv"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/cli/importer"
	files "github.com/providerappstack/provider-appstack/internal/cli/input"
)

const (
	listStart = "apiVersion: v1\nitems:\n"
	listEnd   = "kind: List\n"

	configMap       = "- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: c@\n  data:\n    a: b\n"
	configMapInJSON = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c#"},"data":{"a":"b"}}`
	serviceInstance = "- apiVersion: services.cloud.sap.com/v1\n  kind: ServiceInstance\n  metadata: {name: i@, namespace: n@}\n" +
		"  spec: {serviceOfferingName: o, servicePlanName: p}\n  status: {instanceID: id-@}\n"
)

var importInputs = map[string]input{
	"ImportList": {
		prepare: dump(func(n int) string { return listStart + repeated(n, configMap) + listEnd }),
		usual:   1000, most: 50_000, guarded: true, capMiB: 320,
	},
	"ImportFile": {
		prepare: dump(func(n int) string { return "kind: A\na: " + strings.Repeat("a", n) }),
		most:    63 << 20, past: []int{64 << 20}, refusal: "limit of 64 MiB",
	},
	"ImportListInJSON": {
		prepare: dump(func(n int) string { return `{"items":[` + numbered(n, configMapInJSON) + `],"kind":"List"}` }),
		usual:   1000, most: 50_000, guarded: true, capMiB: 320,
	},
	// It is not JSON, so it is read as YAML.
	"ImportTruncatedJSON": {
		prepare: dump(func(n int) string { return `{"items":[` + numbered(n, configMapInJSON) }),
		past:    []int{100_000}, refusal: "not valid YAML", capMiB: 320,
	},
	"ImportInstances": {
		prepare: dump(func(n int) string { return listStart + repeated(n, serviceInstance) + listEnd }),
		usual:   100, most: 10_000,
	},
	"ImportOneName": {
		prepare: dump(func(n int) string { return repeated(n, "---\nkind: IstioOperator\nspec: {tag: 1.30.3, hub: h@}\n") }),
		most:    5500,
	},
	"ImportRepeatedKeys": {
		prepare: dump(func(n int) string { return listStart + repeated(n, "- {kind: A, a: 1, a: 2}\n") + listEnd }),
		most:    60_000, guarded: true,
	},
	"ImportComments": {
		prepare: dump(func(n int) string { return "kind: A\na:\n  b: c\n" + strings.Repeat("  #\n\n#\n\n #\n", n) + "d: e\n" }),
		most:    1_000_000, guarded: true,
	},
	"ImportValues": {
		prepare: dump(func(n int) string {
			return listStart + strings.Repeat("- {kind: A, a: ["+numbered(1000, "1")+"]}\n", n) + listEnd
		}),
		most: 7900, past: []int{8000}, refusal: "limit of 8,000,000 values",
	},
	"ImportValuesOfOneResource": {
		prepare: dump(func(n int) string { return "kind: A\na: [" + strings.Repeat("1,", n) + "]" }),
		most:    1_990_000, past: []int{2_000_000, 20_000_000}, refusal: "limit of 2,000,000 values",
	},
}

// repeated joins n items, each with its number in place of @.
func repeated(n int, item string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(item, "@", strconv.Itoa(i)))
	}
	return all.String()
}

func dump(text func(n int) string) func(*testing.T, int) func() error {
	return func(t *testing.T, n int) func() error {
		t.Helper()
		content := text(n)
		return func() error {
			resources, err := files.Read("file", strings.NewReader(content), importer.Limits())
			if err != nil {
				return err
			}
			_, err = importer.Import(t.Context(), resources, importer.Options{FallbackIstioVersion: version})
			return err
		}
	}
}
