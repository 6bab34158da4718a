//go:build upgrade

package upgrade

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A system is a simulated external system, and the resources that use it.
type system interface {
	// create has the release make the resources, and bring them to the state in which the upgrade finds them.
	create()
	// objects returns what the provider has made or adopted there. A credential is under the ID that a status shows.
	objects() objects
	// writes counts the calls that change something, by operation.
	writes() map[string]int
	// edit checks that today's provider carries out edits that depend on the release's records,
	// such as the removal of a tag that the release set.
	edit()
}

// A scenario is one cluster's way through an upgrade.
type scenario struct {
	*cluster

	systems []system
}

func TestUpgrade(t *testing.T) {
	t.Parallel()
	for name, commit := range releases(t) {
		t.Run(name, func(t *testing.T) {
			release := buildRelease(t, commit)
			t.Run("EKS,BTP,Search", func(t *testing.T) {
				t.Parallel()
				c := newCluster(t, release)
				s := &scenario{cluster: c, systems: []system{startEKS(c), startBTP(c), startSearch(c)}}
				s.upgradeFrom(release)
			})
			// The mesh is apart, so that the others run without Istio's charts.
			t.Run("Mesh", func(t *testing.T) {
				t.Parallel()
				mirror := startIstioMirror(t)
				c := newCluster(t, release)
				s := &scenario{cluster: c, systems: []system{startMesh(c, mirror)}}
				s.upgradeFrom(release)
			})
		})
	}
}

func (s *scenario) upgradeFrom(release build) {
	var err error
	s.Collects, err = s.StartGarbageCollection(s.Context())
	s.Must(err)
	s.NeedGarbageCollection()

	s.step("The release creates the resources", func() {
		s.startProvider(release)
		for _, system := range s.systems {
			system.create()
		}
		s.reconcileAll()
		s.stopProvider()
	})
	released, saved := s.snapshot(), s.backUp()

	s.step("Today's provider takes over", func() {
		s.checkHealthyDuring(func() {
			s.Must(s.Install(today.crds(s)...))
			s.checkUnchangedByToday(released)
		})
		for _, secret := range saved.secrets {
			now := s.get(secretKind, secret.GetNamespace(), secret.GetName())
			kind := secret.GetAnnotations()[v1alpha1.Group+"/owner-kind"]
			s.Check(harness.Diff("the label of "+id(secret), kind, now.GetLabels()[v1alpha1.LabelPublishedBy]))
			gainedLabel := secret.GetLabels()[v1alpha1.LabelPublishedBy] != kind && now.GetUID() == secret.GetUID()
			if now.GetResourceVersion() != secret.GetResourceVersion() && !gainedLabel {
				s.Errorf("%s was written", id(secret))
			}
		}
	})
	// Status, owner references and annotations could each make up for a record that today's
	// provider can no longer read, so the next two steps take them away.
	s.step("The release's backup is restored", func() {
		s.stopProvider()
		s.restore(saved)
		s.checkUnchangedByToday(released)
	})
	s.step("The resources come back from Git", func() {
		s.stopProvider()
		s.restore(backup{resources: s.fromGit(saved.resources...), secrets: saved.secrets})
		s.checkUnchangedByToday(released)
	})
	s.step("The overlaps end", func() { s.endOverlaps(saved.resources) })
	s.step("The rotated Secrets are lost", func() { s.loseSecrets(saved.resources) })
	s.step("The resources are edited", func() {
		for _, system := range s.systems {
			system.edit()
		}
	})
	s.step("Everything is deleted", s.deleteAll)
}

// step ends the test if it fails, since each step builds on the one before.
func (s *scenario) step(name string, do func()) {
	s.Helper()
	s.Log(name)
	start := time.Now()
	do()
	if s.Failed() {
		s.FailNow()
	}
	s.Logf("  took %s", time.Since(start).Round(100*time.Millisecond))
}

// checkUnchangedByToday starts today's provider, and has it reconcile every resource.
func (s *scenario) checkUnchangedByToday(released snapshot) {
	s.Helper()
	// Deferred, because the changes also explain a resource that never becomes healthy.
	defer func() { s.Check(released.changes(s.snapshot())) }()
	s.startProvider(today)
	// Twice, because one reconcile may only prepare a change for the next.
	s.reconcileAll()
	s.reconcileAll()
}

// deleteAll ends with the configs and users' Secrets, which carry the release's finalizers too.
func (s *scenario) deleteAll() {
	s.Helper()
	last := s.backUp()
	for _, resource := range last.resources {
		s.Delete(resource)
	}
	for _, u := range slices.Concat(last.resources, last.secrets) {
		s.AwaitGone(u)
	}
	s.Eventually(func() string { return harness.Diff("external objects that are left", nil, sets.List(s.objectNames())) })

	inputs := slices.Concat(
		s.list(v1alpha1.GroupVersion.WithKind(v1alpha1.ClusterProviderConfigKind)),
		s.list(v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderConfigKind)),
		// An operator would make its own Secrets again.
		slices.DeleteFunc(s.secrets(), func(u *unstructured.Unstructured) bool { return len(u.GetOwnerReferences()) > 0 }),
	)
	for _, u := range inputs {
		s.Must(client.IgnoreNotFound(s.Client.Delete(s.Context(), u)))
	}
	for _, u := range inputs {
		s.AwaitGone(u)
	}
}
