package render_test

import (
	"strings"
	"testing"
)

// The comparison with the real istioctl, in test/real/istioctl, found these differences.
func TestDifferencesFromIstioctl(t *testing.T) {
	runCases(t, map[string]renderCase{
		"NullEnv": {
			input: input{spec: specIn(t, "same-as-istioctl/k8s-env-null")},
			want:  map[string]string{"Deployment/istiod pod containers discovery env REVISION value": "default"},
		},
		"NumericName": {
			input: input{spec: "{profile: empty, components: {ingressGateways: [{name: '2', k8s: {priorityClassName: high}}]}}"},
			want:  map[string]string{"Deployment/2 metadata name": "'2'", "Deployment/2 pod priorityClassName": "high"},
		},
		"StarInADocument": {
			input: input{spec: "unvalidatedValues: {global: {proxy: {autoInject: '*'}}}"},
			want:  map[string]string{"ConfigMap/istio-sidecar-injector data config policy": "'*'"},
		},
		"StarInAnObject":   {input: input{spec: "values: {global: {sds: {token: {aud: '*'}}}}"}},
		"GatewayThatIsOff": {input: input{spec: "components: {ingressGateways: [{name: 'https://g', enabled: false}]}"}},
		"HarmlessType":     {input: input{spec: "values: {pilot: {istiodRemote: {injectionURL: 2}}}"}},
		"KnownToIstiod":    {input: input{spec: specIn(t, "same-as-istioctl/outbound-tls")}},
	})
}

func TestBlockThatEndsAnObjectKeepsItsLineBreak(t *testing.T) {
	all := objects(t, input{spec: "profile: stable"}.mustRender(t))
	validations, _ := lookUp(t, all, "ValidatingAdmissionPolicy/stable-channel-policy-istio-system.istio.io spec validations").([]any)
	if len(validations) == 0 {
		t.Fatal("the policy has no validations")
	}
	if expression, _ := lookUp(t, validations[len(validations)-1], "expression").(string); !strings.HasSuffix(expression, "\n") {
		t.Errorf("want a final line break in %q", expression)
	}
}
