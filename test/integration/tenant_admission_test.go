package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// applyConsumerPolicy applies cluster/admission-guests.yaml to the test's resources only.
func applyConsumerPolicy(e *harness.Env) {
	e.Helper()
	policy, err := os.ReadFile("../../cluster/admission-guests.yaml")
	e.Must(err)
	e.Must(e.Apply(strings.ReplaceAll(string(policy), "provider-appstack-guests", "$NS") + "  matchResources: {objectSelector: {matchLabels: {" + harness.Label + ": $NS}}}\n"))
}

func TestTenantCannotOrphanACredential(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		applyConsumerPolicy(e.Env)
		e.start()
		mg := e.settledConsumer()
		removeFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
		e.Check(lacks("the refusal", fmt.Sprint(e.consumer.Client.Patch(e.Context(), mg, removeFinalizers, client.DryRunAll)), "keeps its finalizer"))
		e.Check(lacks("the refusal", fmt.Sprint(e.consumer.TryEdit(mg, func() { mg.SetManagementPolicies(policies("Observe")) })), "needs Delete"))
		e.Check(harness.Diff("an administrator's edit", nil, e.Client.Patch(e.Context(), mg, removeFinalizers, client.DryRunAll)))

		e.consumer.Delete(mg)
		e.AwaitGone(mg)
		e.Check(harness.Diff("credentials", nil, e.credentials()))
	})
}

func TestTenantAdmissionOfConsumers(t *testing.T) {
	e := newTenancy(t)
	applyConsumerPolicy(e.admin)
	const (
		needsDelete, finalizer = "needs Delete", "keeps its finalizer"
		finalized              = "finalizers: [finalizer.managedresource.crossplane.io]"
		crossNamespace         = "forProvider: {targetRef: {namespace: other, name: logs}}"
		keeping                = "managementPolicies: [Observe, Create, Update]"
	)
	resource := func(name, metadata, spec string) *unstructured.Unstructured {
		u := &unstructured.Unstructured{}
		e.Must(u.UnmarshalJSON(toJSON(e.Env, fmt.Sprintf(
			"{apiVersion: search.appstack.crossplane.io/v1alpha1, kind: Association, metadata: {namespace: $NS, name: %s, labels: {%s: $NS}, %s}, spec: {writeConnectionSecretToRef: {name: app}, %s}}",
			strings.ToLower(name), harness.Label, metadata, spec))))
		return u
	}
	e.Check(lacks("the refusal", fmt.Sprint(e.Client.Create(t.Context(), resource("new", "", crossNamespace+", "+keeping), client.DryRunAll)), needsDelete))
	e.Must(e.Client.Create(t.Context(), resource("new", "", crossNamespace+", managementPolicies: [Observe]"), client.DryRunAll))

	for name, tc := range map[string]struct {
		metadata, spec string
		edit           admission
	}{
		"DropsDelete":                 {"", crossNamespace, admission{"spec: {" + keeping + "}", needsDelete}},
		"PausesByPolicies":            {"", crossNamespace, admission{"spec: {managementPolicies: []}", needsDelete}},
		"KeepsDelete":                 {"", crossNamespace, admission{"spec: {managementPolicies: [Observe, Delete]}", ""}},
		"ObserverCreates":             {"", crossNamespace + ", managementPolicies: [Observe]", admission{"spec: {" + keeping + "}", needsDelete}},
		"OlderThanTheRule":            {"", crossNamespace + ", " + keeping, admission{forProvider("minVersion: '9'"), ""}},
		"BecomesAConsumer":            {"", "forProvider: {targetSelector: {}}, " + keeping, admission{"spec: {" + crossNamespace + "}", needsDelete}},
		"SameNamespaceOrphans":        {"", "forProvider: {targetRef: {namespace: $NS, name: logs}}", admission{"spec: {" + keeping + "}", ""}},
		"SameNamespaceDropsFinalizer": {finalized, "forProvider: {targetRef: {name: logs}}", admission{"metadata: {finalizers: null}", ""}},
		"OwnKibana":                   {finalized, "forProvider: {targetRef: {kind: Kibana, name: kb}}", admission{"metadata: {finalizers: null}", finalizer}},
		"SwitchesConfig":              {finalized, "forProvider: {targetRef: {kind: Elasticsearch, namespace: other, name: logs}}", admission{"spec: {providerConfigRef: {name: broken}}", "keeps its config"}},
		"CorrectsConfig":              {"", "forProvider: {targetRef: {kind: Elasticsearch, namespace: other, name: logs}}", admission{"spec: {providerConfigRef: {name: right}}", ""}},
	} {
		u := resource(name, tc.metadata, tc.spec)
		e.admin.Create(u)
		t.Run(name, func(t *testing.T) {
			tc.edit.check(t, e.Client.Patch(t.Context(), u, client.RawPatch(types.MergePatchType, toJSON(e.Env, tc.edit.patch)), client.DryRunAll))
		})
	}
}
