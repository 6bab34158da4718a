//go:build linux

package limits

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	files "github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/manifest"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

var meshInputs = map[string]input{
	"MeshGateways": {
		prepare: mesh(func(n int) string { return gateways(n, "") }),
		usual:   1, most: 50, past: []int{51, 20_000}, refusal: "limit of 50",
	},
	"MeshTags": {
		prepare: mesh(func(n int) string { return `{"revision":"a","values":{"revisionTags":[` + numbered(n, `"t#"`) + "]}}" }),
		usual:   1, most: 50, past: []int{51}, refusal: "limit of 50",
	},
	"MeshListItems": {
		prepare: mesh(func(n int) string { return pilot(env(n)) }),
		usual:   10, most: 500, past: []int{501}, refusal: "limit of 500",
	},
	"MeshGatewaysWithFullLists": {
		prepare: mesh(func(n int) string { return gateways(n, env(500)) }),
		usual:   1, most: 50,
	},
	"MeshPatches": {
		prepare: mesh(func(n int) string { return patches(n, "", `{"path":"metadata.annotations.a#","value":"v"}`) }),
		usual:   8, most: 1000, past: []int{1004}, refusal: "limit of 1000",
	},
	// A pattern costs its size times the length of what it is tried on.
	"MeshPatterns": {
		prepare: mesh(func(n int) string {
			return patches(n, `{"path":"args","value":["`+strings.Repeat("a", 100_000)+`"]}`, `{"path":"args.[(a?){500}b]","value":"v"}`)
		}),
		past: []int{996}, refusal: "limit of 50,000,000 steps",
	},
	"MeshSelections": {
		prepare: mesh(func(n int) string {
			return patches(n, `{"path":"items","value":"items: [`+numbered(20_000, "{name: a}")+`]"}`, `{"path":"items.items.[name:b].c","value":"v"}`)
		}),
		past: []int{996}, refusal: "limit of 50,000,000 steps",
	},
	"MeshValues": {
		prepare: mesh(func(n int) string {
			return `{"meshConfig":{"defaultConfig":{"proxyMetadata":{` + numbered(n, `"K#":"v"`) + "}}}}"
		}),
		usual: 100, most: 20_000, past: []int{90_000}, refusal: "limit of 1 MiB",
	},
	"MeshDenseValues": {
		prepare: mesh(func(n int) string { return `{"unvalidatedValues":{"global":{"a":[` + numbered(n, "{}") + "]}}}" }),
		most:    80_000, past: []int{340_000}, refusal: "limit of 8 MiB",
	},
	"MeshGatewaysWithValues": {
		prepare: mesh(func(n int) string {
			return `{"unvalidatedValues":{"global":{"a":[` + numbered(n, "{}") + "]}}," + gateways(50, "")[1:]
		}),
		most: 4000, past: []int{50_000}, refusal: "limit of 8 MiB",
	},
	// The charts print each item with all its indentation.
	"MeshDeepValues": {
		prepare: mesh(func(n int) string {
			return `{"unvalidatedValues":{"global":` + nested(97, "["+numbered(n, "1")+"]") + "}}"
		}),
		most: 8000, past: []int{500_000}, refusal: "limit of 8 MiB",
	},
	"MeshDepth": {
		prepare: mesh(func(n int) string { return `{"unvalidatedValues":` + nested(n-1, "1") + "}" }),
		most:    100, past: []int{101, 150_000}, refusal: "limit of 100",
	},
	"MeshUnknownFields": {
		prepare: mesh(func(n int) string { return `{"values":{"global":{` + numbered(n, `"imagePull#":1`) + "}}}" }),
		past:    []int{50_000}, refusal: "unknown field",
	},
	"MeshExponent": {
		prepare: mesh(func(n int) string { return pilot(`"resources":{"limits":{"cpu":"1e-` + strconv.Itoa(n) + `"}}`) }),
		most:    3, past: []int{999_999_999}, refusal: "must be a quantity",
	},
	"MeshExponentInOverlay": {
		prepare: mesh(func(n int) string {
			return pilot(`"overlays":[{"kind":"Deployment","name":"istiod","patches":[{"path":"spec.template.spec.overhead.cpu","value":"1e` + strconv.Itoa(n) + `"}]}]`)
		}),
		most: 3, past: []int{999_999_999}, refusal: "must be a quantity",
	},
	"MeshLongKey": {
		prepare: mesh(func(n int) string {
			return pilot(`"overlays":[{"kind":"Service","name":"istiod","patches":[{"path":"` + strings.Repeat("k", 10*n) + `","value":[` +
				numbered(n/500, "{"+numbered(500, `"#":1`)+"}") + "]}]}]")
		}),
		past: []int{50_000}, refusal: "limit of 1024 bytes",
	},
	"MeshFileLines": {
		prepare: file(func(n int) string { return "spec:\n values:\n  a:\n" + strings.Repeat("  - a\n", n) }),
		usual:   100, most: 260_000, past: []int{500_000, 699_000, 700_000}, refusal: "than the limit of",
	},
	"MeshFileValues": {
		prepare: file(func(n int) string { return "spec: {values: {a: [" + numbered(n, "1") + "]}}" }),
		most:    500_000, past: []int{2_000_000}, refusal: "limit of 524,288 values",
	},
	"MeshFileValuesInJSON": {
		prepare: file(func(n int) string { return `{"spec":{"values":{"a":[` + numbered(n, "1") + "]}}}" }),
		most:    500_000, past: []int{2_000_000}, refusal: "limit of 524,288 values",
	},
	"MeshFileNestedMaps": {
		prepare: file(func(n int) string { return "spec: {values: {a: [" + numbered(n, nested(90, "1")) + "]}}" }),
		most:    1900, past: []int{5000, 7500}, refusal: "than the limit of",
	},
	"MeshFileManyAliases": {
		prepare: file(func(n int) string {
			return "spec: {values: {a: &a [" + numbered(1000, "{}") + "], b: [" + numbered(n, "*a") + "]}} #" + strings.Repeat("-", 3<<20)
		}),
		most: 300, past: []int{10_000}, refusal: "limit of 524,288 values",
	},
	"MeshFileDepth": {
		prepare: file(func(n int) string { return "spec: " + nested(n-1, "1") }),
		most:    100, past: []int{101, 500_000}, refusal: "limit of 100",
	},
	"MeshFileAliases": {
		prepare: file(func(n int) string {
			lines := []string{"spec:\n values:\n  a0: &a0 x"}
			for i := range n {
				lines = append(lines, fmt.Sprintf("  a%d: &a%[1]d [%s]", i+1, numbered(10, fmt.Sprint("*a", i))))
			}
			return strings.Join(lines, "\n")
		}),
		past: []int{20}, refusal: "limit of 1 MiB",
	},
	"MeshFileLongKey": {
		prepare: file(func(n int) string {
			return "spec:\n ? " + strings.Repeat("k", 10*n) + "\n : [" + numbered(n, "1") + "]"
		}),
		past: []int{300_000}, refusal: "limit of 1024 bytes",
	},
}

func pilot(k8s string) string { return `{"components":{"pilot":{"k8s":{` + k8s + "}}}}" }

func env(n int) string { return `"env":[` + numbered(n, `{"name":"A#","value":"v"}`) + "]" }

func gateways(n int, k8s string) string {
	return `{"components":{"ingressGateways":[` + numbered(n, `{"name":"g#","k8s":{`+k8s+"}}") + "]}}"
}

// patches spreads them over four overlays, since one may not have them all.
func patches(n int, first, each string) string {
	overlay := func(patches string) string { return `{"kind":"Service","name":"istiod","patches":[` + patches + "]}" }
	return pilot(`"overlays":[` + overlay(first) + "," + numbered(4, overlay(numbered(n/4, each))) + "]")
}

// mesh renders a spec, and compares each object with itself as a reconcile in a steady state would.
func mesh(spec func(n int) string) func(*testing.T, int) func() error {
	return func(t *testing.T, n int) func() error {
		t.Helper()
		rel, err := release.Open(istiotest.Folder(t, version))
		must(t, err)
		operator := []byte(spec(n))
		return func() error {
			rendered, err := render.Render(t.Context(), render.Spec{Operator: operator}, rel, render.Cluster{})
			if err != nil {
				return err
			}
			for _, c := range rendered.Components {
				for _, o := range c.Objects {
					install.Compare(o.Object, o.Object)
				}
			}
			return nil
		}
	}
}

func file(text func(n int) string) func(*testing.T, int) func() error {
	return func(_ *testing.T, n int) func() error {
		content := text(n)
		return func() error {
			resources, err := files.Read("file", strings.NewReader(content), manifest.Limits())
			if err != nil {
				return err
			}
			installs, err := manifest.Find("file", resources)
			if err != nil {
				return err
			}
			_, err = installs[0].Spec()
			return err
		}
	}
}
