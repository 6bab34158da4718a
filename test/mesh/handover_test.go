package mesh

import (
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/test/harness"
)

const defaultTagService = "istiod-revision-tag-default"

// watchInjectors starts from a mesh with no revision. It returns a function that waits until the
// default injector is the named one alone, and fails if pods had none at any time until then.
func (f *fixture) watchInjectors() func(name string) {
	f.Helper()
	const own = "istio-sidecar-injector"
	list := &admissionv1.MutatingWebhookConfigurationList{}
	f.Must(f.Client.List(f.Context(), list))
	watcher, err := f.Client.Watch(f.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	f.Must(err)
	f.Cleanup(watcher.Stop)

	on := sets.New(own)
	record := func(event watch.Event) {
		config, ok := event.Object.(*admissionv1.MutatingWebhookConfiguration)
		if !ok {
			f.Fatalf("the watch has ended: %v", event)
		}
		hook := config.Webhooks[0]
		switch {
		case config.Name != own && config.Name != defaultTag:
		case event.Type == watch.Deleted, hook.ObjectSelector.MatchLabels["istio.io/deactivated"] != "":
			on.Delete(config.Name)
		case len(hook.ClientConfig.CABundle) == 0:
			f.Errorf("%s has no caBundle, so pods are refused", config.Name)
		default:
			on.Insert(config.Name)
		}
		if on.Len() == 0 {
			f.Errorf("pods have no injector after the event %s of %s", event.Type, config.Name)
		}
	}
	return func(name string) {
		f.Helper()
		f.Eventually(func() string {
			select {
			case event := <-watcher.ResultChan():
				record(event)
			default:
			}
			return harness.Diff("the default injectors", []string{name}, sets.List(on))
		})
	}
}

// TestHandoverFromNoRevision follows docs/guides/canary.md, and goes back once on the way. Beside a real
// istiod, an early Service of the tag made two istiods fight over gateways, and pods that were
// created while the default moved got no sidecar.
func TestHandoverFromNoRevision(t *testing.T) {
	t.Parallel()
	testHandoverFromNoRevision(shared(t))
}

func testHandoverFromNoRevision(f *fixture) {
	f.start()
	const spec = `{revision: new, components: {ingressGateways: [{name: istio-ingressgateway, enabled: %t}]}}`
	old := f.install("old", older, `{}`)
	selector := get(f, defaultValidator()).Webhooks[0].ObjectSelector
	f.Check(harness.Diff("the validator's selector", "!istio.io/rev", metav1.FormatLabelSelector(selector)))
	gateway := get(f, deployment(ingress))
	awaitInjector := f.watchInjectors()

	canary := f.create("new", newer, fmt.Sprintf(spec, false), asDefault(true))
	f.Await(canary, harness.Ready(), harness.Waiting(f.mark("old")+" to release"))
	f.checkAbsent(injector(defaultTag), service(defaultTagService))
	f.Edit(old, func() { asDefault(false)(old) })
	awaitInjector(defaultTag)
	f.AwaitSettled(old, canary)

	// The default is given up before it is asked for.
	f.Edit(canary, func() { asDefault(false)(canary) })
	f.Await(canary, harness.Ready(), harness.Waiting("to take the default revision"))
	f.Edit(old, func() { asDefault(true)(old) })
	awaitInjector("istio-sidecar-injector")
	f.AwaitSettled(old, canary)
	f.checkAbsent(injector(defaultTag), service(defaultTagService))
	f.Check(harness.Diff("the gateway's generation", gateway.Generation, get(f, deployment(ingress)).Generation))

	f.Edit(canary, func() { asDefault(true)(canary) })
	f.setSpec(canary, fmt.Sprintf(spec, true))
	f.Await(canary, harness.Ready(), harness.Waiting(f.mark("old")+" to release"))
	await(f, deployment(ingress), "docker.io/istio/proxyv2:"+newer, image)
	f.remove(old)
	awaitInjector(defaultTag)
	f.AwaitSettled(canary)
}
