//go:build upgrade

package upgrade

import (
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// rotate leaves a resource in mid-overlap. Its manifest must ask for an overlap that outlasts the test.
func (c *cluster) rotate(resource *unstructured.Unstructured) {
	c.Helper()
	request := map[string]string{v1alpha1.AnnotationRotate: "before-the-upgrade"}
	c.Edit(resource, func() { meta.AddAnnotations(resource, request) })
	c.applied[id(resource)] = labels.Merge(c.applied[id(resource)], request)
	c.Eventually(func() string {
		c.Must(c.Reload(resource))
		return harness.Diff("the retired credentials of "+id(resource), 1, len(c.retired(resource)))
	})
	c.awaitHealthy(resource)
}

func (c *cluster) retired(resource *unstructured.Unstructured) []v1alpha1.RetiredCredential {
	c.Helper()
	rotation := c.status(resource).AtProvider.Rotation
	if rotation == nil {
		return nil
	}
	return rotation.Retired
}

// endOverlaps checks that the credentials that the release retired are revoked when their overlap
// ends, and no others. It shortens each overlap to end in a few seconds, counted from the
// release's switch, so the test need not guess how long an upgrade takes.
func (s *scenario) endOverlaps(released []*unstructured.Unstructured) {
	s.Helper()
	remaining := s.objectNames()
	deadlines := map[string]time.Time{}
	for _, resource := range released {
		for _, retired := range s.retired(resource) {
			if !remaining.Has(retired.ID) {
				s.Fatalf("%s: credential %s is gone in mid-overlap", id(resource), retired.ID)
			}
			remaining.Delete(retired.ID)
			switched := s.status(resource).AtProvider.Rotation.Last.Time
			overlap := (time.Since(switched) + 4*time.Second).Round(time.Second)
			deadlines[retired.ID] = switched.Add(overlap)
			s.patch(resource.DeepCopy(), fmt.Sprintf("spec: {forProvider: {rotation: {overlap: %s}}}", overlap))
		}
	}
	s.Eventually(func() string {
		existing := s.objectNames()
		for credential, deadline := range deadlines {
			if early := time.Until(deadline); early > 0 && !existing.Has(credential) {
				s.Fatalf("credential %s was revoked %s before its overlap ended", credential, early)
			}
		}
		return harness.Diff("external objects after the overlap", sets.List(remaining), sets.List(existing))
	})
	s.reconcileAll()
}

// loseSecrets leaves the stamp on each rotated credential as the only record of it. A provider that
// cannot read the stamp takes the revoke annotation for a new request.
func (s *scenario) loseSecrets(released []*unstructured.Unstructured) {
	s.Helper()
	rotated := slices.DeleteFunc(slices.Clone(released), func(u *unstructured.Unstructured) bool { return len(s.retired(u)) == 0 })
	if len(rotated) == 0 {
		return
	}
	var secrets []*unstructured.Unstructured
	for _, resource := range rotated {
		secrets = append(secrets, s.connectionSecret(resource))
	}
	before := s.objectNames()

	s.stopProvider()
	s.erase(secrets)
	s.restore(backup{resources: s.fromGit(rotated...)})
	s.startProvider(today)
	s.reconcileAll()

	s.Check(harness.Diff("credentials that were revoked with no overlap", nil, sets.List(before.Difference(s.objectNames()))))
	for i, resource := range rotated {
		// An Association's credential cannot be read back, so it gets a new one.
		if resource.GetKind() != "ServiceBinding" {
			continue
		}
		restored := s.resource(resource.GetKind(), resource.GetName())
		s.Check(harness.Diff("the data of "+id(secrets[i]), secrets[i].Object["data"], s.connectionSecret(restored).Object["data"]))
		s.Check(harness.Diff("the secretHash of "+id(resource), s.status(resource).AtProvider.SecretHash, s.status(restored).AtProvider.SecretHash))
	}
}
