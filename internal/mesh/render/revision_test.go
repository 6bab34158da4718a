package render_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

func renderedObject(t *testing.T, in input, kind, name string) *unstructured.Unstructured {
	t.Helper()
	for _, c := range in.mustRender(t).Components {
		for _, o := range c.Objects {
			if o.GetKind() == kind && o.GetName() == name {
				return o
			}
		}
	}
	t.Fatalf("no %s %s is rendered", kind, name)
	return nil
}

func TestDefaultValidatorSelector(t *testing.T) {
	t.Parallel()
	const (
		noRevision = `{matchExpressions: [{key: istio.io/rev, operator: DoesNotExist}]}`
		overlay    = `{kind: ValidatingWebhookConfiguration, name: istiod-default-validator, patches: [{path: "webhooks[0].objectSelector"}]}`
	)
	for name, tc := range map[string]struct {
		input
		want string
	}{
		"NoRevision":       {input{spec: "{profile: minimal}"}, noRevision},
		"Revision":         {input{spec: "{profile: minimal, revision: a}", defaultRevision: new(true)}, noRevision},
		"FromValues":       {input{spec: "{profile: minimal, values: {defaultRevision: default}}"}, noRevision},
		"RemovedByOverlay": {input{spec: "{profile: minimal, components: {base: {k8s: {overlays: [" + overlay + "]}}}}"}, "null"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := renderedObject(t, tc.input, "ValidatingWebhookConfiguration", render.DefaultValidator)
			if diff := cmp.Diff(parse(t, tc.want), tree.Maps(o.Object, "webhooks")[0]["objectSelector"]); diff != "" {
				t.Errorf("the selector (-want +got):\n%s", diff)
			}
		})
	}
}

func TestSuspendGateways(t *testing.T) {
	t.Parallel()
	config := renderedObject(t, input{spec: "{profile: minimal}"}, "ConfigMap", "istio-sidecar-injector")
	if !render.HasGatewayTemplates(config) || render.GatewaysSuspended(config) {
		t.Fatal("a render has no gateway templates")
	}
	render.SuspendGateways(config)
	if render.HasGatewayTemplates(config) || !render.GatewaysSuspended(config) {
		t.Fatal("the gateway templates are still there")
	}
	parsed, _ := parse(t, tree.Get[string](config.Object, "data.config")).(tree.Map)
	left := slices.DeleteFunc(tree.Keys(tree.Get[tree.Map](parsed, "templates")), func(name string) bool { return strings.HasPrefix(name, "suspended-") })
	if diff := cmp.Diff([]string{"gateway", "grpc-agent", "grpc-simple", "sidecar"}, left); diff != "" {
		t.Errorf("the templates that are left, which must be those that inject pods (-want +got):\n%s", diff)
	}
}
