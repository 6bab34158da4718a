package render_test

import (
	"fmt"
	"strconv"
	"testing"
)

func TestNamesStayText(t *testing.T) {
	cases := map[string]renderCase{"Overlay": {
		input: input{spec: withPatches("{path: spec.selector.a, value: 3}")},
		want:  map[string]string{"Service/istiod spec selector a": `"3"`},
	}}
	for _, word := range []string{"130", "010", "1e3", "no"} {
		quoted := strconv.Quote(word)
		cases[word] = renderCase{
			input: input{spec: fmt.Sprintf(`{profile: ambient, revision: %[1]s, values: {global: {istioNamespace: %[1]s}},
				components: {ingressGateways: [{name: %[1]s}]}}`, quoted)},
			want: map[string]string{
				"DaemonSet/istio-cni-node metadata labels istio.io/rev":             quoted,
				"DaemonSet/ztunnel spec template metadata annotations istio.io/rev": quoted,
				"DaemonSet/ztunnel metadata namespace":                              quoted,
				"ClusterRoleBinding/istio-cni subjects istio-cni namespace":         quoted,
				"Service/" + word + " metadata name":                                quoted,
				"ConfigMap/istio-" + word + " data mesh rootNamespace":              quoted,
			},
		}
	}
	runCases(t, cases)
}
