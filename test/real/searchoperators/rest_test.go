//go:build real

package searchoperators_test

import (
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	// restTime spans two of the OpenSearch operator's periodic reconciles.
	restTime = 65 * time.Second
	restPoll = 2 * time.Second
	// quietTime is how long nothing must change for the operator to count as finished.
	quietTime = 12 * time.Second
)

// checkRest checks that a provider that starts anew and polls often writes nothing, and that the
// operator changes nothing either. names are the resources that it must reconcile meanwhile.
func (f *fixture) checkRest(names ...string) {
	f.Helper()
	before := f.awaitQuiet()
	serverWrites := f.serverWrites()

	f.provider.Stop()
	f.provider = f.Start(harness.Poll(restPoll))
	f.provider.AwaitReconciles(1, names...)
	time.Sleep(restTime)
	f.provider.AwaitReconciles(1, names...)

	writes := slices.DeleteFunc(f.provider.Writes(), func(write string) bool { return strings.HasSuffix(write, "accessreviews") })
	f.Check(harness.Diff("the provider's writes at rest", nil, writes))
	f.Check(harness.Diff("the number of writes to the search server", serverWrites, f.serverWrites()))
	f.Check(harness.Diff("the objects' versions at rest", before, f.resourceVersions()))
	reconciles := 0
	for _, name := range names {
		reconciles += f.provider.Reconciles(name)
	}
	f.Logf("at rest for %s: %d writes in %d reconciles, beside %d objects", restTime, len(writes), reconciles, len(before))

	f.provider.Stop()
	f.provider = f.Start()
}

// awaitQuiet returns the objects' versions, once they have stopped changing.
func (f *fixture) awaitQuiet() map[string]string {
	f.Helper()
	var versions map[string]string
	f.Eventually(func() string {
		versions = f.resourceVersions()
		time.Sleep(quietTime)
		return harness.Diff("the objects' versions", versions, f.resourceVersions())
	})
	return versions
}

func (f *fixture) resourceVersions() map[string]string {
	f.Helper()
	versions := map[string]string{}
	for _, kind := range []schema.GroupVersionKind{
		f.operator.kind,
		{Group: v1alpha1.Group, Version: "v1alpha1", Kind: v1alpha1.SearchClusterKind},
		{Group: v1alpha1.Group, Version: "v1alpha1", Kind: v1alpha1.AssociationKind},
		{Group: "apps", Version: "v1", Kind: "StatefulSet"},
		{Group: "apps", Version: "v1", Kind: "Deployment"},
		{Version: "v1", Kind: "Pod"},
		{Version: "v1", Kind: "Secret"},
	} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		f.Must(f.Client.List(f.Context(), list, client.InNamespace(f.Namespace)))
		for _, object := range list.Items {
			versions[kind.Kind+" "+object.Name] = object.ResourceVersion
		}
	}
	return versions
}

// serverWrites counts the requests to change a user, a role or a key.
func (f *fixture) serverWrites() int {
	writes := 0
	for _, scope := range []string{searchsim.Users, searchsim.Roles, searchsim.Mappings, searchsim.Keys} {
		writes += f.server().Count(sim.Call{Scope: scope}) - f.server().Count(sim.Call{Scope: scope, Op: http.MethodGet})
	}
	return writes
}
