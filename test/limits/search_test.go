//go:build linux

package limits

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

var searchInputs = map[string]input{
	"SearchSettings": {
		prepare: pool(func(n int) string { return `"config":{"cluster":{"routing":{` + numbered(n, `"setting#":1`) + "}}}" }),
		usual:   20, most: 10_000,
	},
	"SearchDepth": {
		prepare: pool(func(n int) string { return `"overrides":` + nested(n, "1") }),
		most:    100, past: []int{101, 9000}, refusal: "limit of 100",
	},
	// The path of each field repeats the key above it.
	"SearchLongKey": {
		prepare: pool(func(n int) string {
			return `"config":{"` + strings.Repeat("k", 10*n) + `":{` + numbered(n, `"#":1`) + "}}"
		}),
		most: 450, past: []int{50_000}, refusal: "limit of 2 MiB",
	},
	"SearchLongName": {
		prepare: pool(func(n int) string {
			return `"overrides":{"items":[{"name":"` + strings.Repeat("k", 10*n) + `",` + numbered(n, `"#":1`) + "}]}"
		}),
		most: 450, past: []int{50_000}, refusal: "limit of 2 MiB",
	},
}

// pool plans a cluster, and compares the result with the spec as the next reconcile would.
func pool(fields func(n int) string) func(*testing.T, int) func() error {
	return func(t *testing.T, n int) func() error {
		t.Helper()
		r := operator.Request{Mark: "prod/a/b"}
		must(t, json.Unmarshal([]byte(`{"operator":"ECK","version":"8.17.0","nodePools":[{"name":"a","count":1,`+fields(n)+"}]}"), &r.Spec))
		return func() error {
			plan := r.Create(operator.For(r.Spec.Operator).Traits().Resources[0], "a", "b")
			if plan.Blocked != nil {
				return plan.Blocked
			}
			return r.Update(plan.Object).Blocked
		}
	}
}
