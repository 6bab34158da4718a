package render_test

import (
	"fmt"
	"strings"
	"testing"
)

func numbered(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestLimits(t *testing.T) {
	gateways := func(n int, values string) string {
		return "{components: {ingressGateways: [" + numbered(n, "{name: g%d}") + "]}, values: {gateways: {istio-ingressgateway: {" + values + "}}}}"
	}
	patches := "{kind: Service, name: istiod, patches: [" + numbered(400, "{path: a%d}") + "]},"
	cases := map[string]struct{ spec, want string }{
		"Gateways": {gateways(51, ""), "51 gateways, more than the limit of 50"},
		"Values":   {gateways(20, "podAnnotations: {a: "+strings.Repeat("x", 900_000)+"}"), "the limit of 8 MiB in all"},
		"Env":      {pilotWith("{env: [" + numbered(501, "{name: A%d}") + "]}").spec, "components.pilot.k8s.env: has more than the limit of 500"},
		"Patches":  {pilotWith("{overlays: [" + strings.Repeat(patches, 3) + "]}").spec, "1200 patches, more than the limit of 1000"},
		"Tags":     {"values: {revisionTags: [" + numbered(51, "t%d") + "]}", "values.revisionTags: has more than the limit of 50"},
		"Loop":     {"unvalidatedValues: {global: {imagePullSecrets: 99999}}", "unvalidatedValues.global.imagePullSecrets: must be a list"},
		"Output": {
			"values: {revisionTags: [a, b, c], istiodRemote: {injectionCABundle: " + strings.Repeat("x", 900_000) + "}}",
			"components.pilot: takes the charts' output past the limit of 8 MiB",
		},
		"ChartsList": {
			"{values: {pilot: {env: {" + numbered(501, "A%d: a") + "}}}, " + pilotWith("{env: [{name: B}]}").spec + "}",
			"containers[0].env of Deployment istiod has more than the limit of 500",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := findings(t, input{spec: tc.spec, force: true}); len(got) != 1 || !strings.Contains(got.Error(), tc.want) {
				t.Errorf("want only %q, got %v", tc.want, got)
			}
		})
	}
}
