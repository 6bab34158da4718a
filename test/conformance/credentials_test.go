package conformance

import (
	"slices"
	"strconv"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// rotationPeriod is the shortest schedule that the API accepts.
const rotationPeriod = 10 * time.Second

// credentials returns the members that hold one.
func (s *stack) credentials() []*resource {
	return slices.DeleteFunc(slices.Clone(s.members), func(r *resource) bool { return !r.kind.hasCredential() })
}

func ofCredentials(p phase) func(*kind) phase {
	return func(k *kind) phase {
		if !k.hasCredential() {
			return ""
		}
		return p
	}
}

// publishedData returns what the Secret of each credential holds.
func (s *stack) publishedData() map[*resource]map[string]string {
	s.t.Helper()
	all := map[*resource]map[string]string{}
	for _, r := range s.credentials() {
		s.await("the Secret of "+r.String(), func() bool {
			secret, err := r.secret()
			all[r] = harness.Strings(secret)
			return err == nil
		})
	}
	return all
}

func (r *resource) sameCredential(a, b map[string]string) bool {
	return !slices.ContainsFunc(r.kind.confidential, func(key string) bool { return a[key] != b[key] })
}

// awaitSuccessors waits until each Secret holds another credential than it did.
func (s *stack) awaitSuccessors(before map[*resource]map[string]string) {
	s.t.Helper()
	for _, r := range s.credentials() {
		s.awaitEach("to publish a new credential", []*resource{r}, func(stored) bool {
			secret, err := r.secret()
			return err == nil && !r.sameCredential(harness.Strings(secret), before[r])
		})
	}
}

func (s *stack) setRotation(fields string) {
	for _, r := range s.credentials() {
		s.patch(r.blank(), "spec: {forProvider: {rotation: {"+fields+"}}}")
	}
}

// rotateOnSchedule lets each credential rotate by itself a number of times. The schedule then
// ends, since there would be no steady state with it.
func (s *stack) rotateOnSchedule(times int, plan faultPlan) {
	s.t.Helper()
	s.arm(plan, ofCredentials(rotation))
	before := s.publishedData()
	for _, r := range s.credentials() {
		r.expect(func(e *expectation) { e.scheduledAt = time.Now() })
		s.change(r, edit(rotation, "rotation: {every: "+rotationPeriod.String()+"}", ""))
	}
	for range times {
		s.awaitSuccessors(before)
		before = s.publishedData()
	}
	s.setRotation("every: null")
	s.mustSettle()
	totals.cover(scheduledRotation)
}

// request returns a change that sets an annotation to a value that it has never had.
func (s *stack) request(p phase, annotation string) (change, string) {
	s.requests++
	value := numbered("request", s.requests)
	return annotate(p, annotation, value), value
}

func (s *stack) requestRotation() {
	c, _ := s.request(rotation, v1alpha1.AnnotationRotate)
	for _, r := range s.credentials() {
		s.change(r, c)
	}
}

func (s *stack) rotateAll(plan faultPlan) {
	s.t.Helper()
	s.arm(plan, ofCredentials(rotation))
	s.requestRotation()
	s.mustSettle()
}

// rotateDuringRollout rotates twice, the second time as soon as each application is restarted.
func (s *stack) rotateDuringRollout(plan faultPlan) {
	s.t.Helper()
	s.arm(plan, ofCredentials(rotation))
	s.requestRotation()
	again, _ := s.request(rotation, v1alpha1.AnnotationRotate)
	waiting := s.credentials()
	s.await("each application to be restarted", func() bool {
		var rest []*resource
		for _, r := range waiting {
			if r.application.wasRestarted() {
				s.change(r, again)
			} else {
				rest = append(rest, r)
			}
		}
		waiting = rest
		return len(waiting) == 0
	})
	s.mustSettle()
}

// retireCredentials rotates with an overlap of days, so that each resource has two that work.
// It returns the Secrets' former data.
func (s *stack) retireCredentials() map[*resource]map[string]string {
	s.t.Helper()
	retired := s.publishedData()
	s.setRotation("overlap: 48h")
	s.requestRotation()
	s.awaitSuccessors(retired)
	return retired
}

// revokeBoth sets the revoke annotation while each resource has a retired credential too.
func (s *stack) revokeBoth(plan faultPlan) {
	s.t.Helper()
	retired := s.retireCredentials()
	s.revoke(plan, retired, s.publishedData())
}

// revokePublished sets the revoke annotation in a steady state.
func (s *stack) revokePublished(plan faultPlan) {
	s.t.Helper()
	s.setRotation("overlap: 48h")
	s.revoke(plan, s.publishedData())
}

func (s *stack) revoke(plan faultPlan, secrets ...map[*resource]map[string]string) {
	s.t.Helper()
	c, value := s.request(revocation, v1alpha1.AnnotationRevoke)
	s.endLeak(plan, c, value, secrets...)
	totals.cover(revokeAnnotation)
}

// nextCutoff returns a change that sets an annotation to the next whole second, as a status would show it.
func nextCutoff(p phase, annotation string) (change, string) {
	value := time.Now().UTC().Add(time.Second).Format(time.RFC3339)
	return annotate(p, annotation, strconv.Quote(value)), value
}

func (s *stack) rotateByCutoff(plan faultPlan) {
	s.t.Helper()
	s.arm(plan, ofCredentials(rotation))
	c, _ := nextCutoff(rotation, v1alpha1.AnnotationRotateBefore)
	for _, r := range s.credentials() {
		s.change(r, c)
	}
	s.mustSettle()
	totals.cover(rotateBefore)
}

func (s *stack) revokeByCutoff(plan faultPlan) {
	s.t.Helper()
	s.setRotation("overlap: 48h")
	c, value := nextCutoff(revocation, v1alpha1.AnnotationRevokeBefore)
	s.endLeak(plan, c, value, s.publishedData())
	totals.cover(revokeBefore)
}

// endLeak makes a change that sets an annotation to value. It needs a long overlap, so that only the
// annotation can end a credential. It shortens that afterwards, for the credentials whose replies a fault has lost.
func (s *stack) endLeak(plan faultPlan, c change, value string, secrets ...map[*resource]map[string]string) {
	s.t.Helper()
	for _, r := range s.credentials() {
		var data []map[string]string
		for _, of := range secrets {
			data = append(data, of[r])
		}
		s.declareLeak(r, value, data...)
	}
	s.arm(plan, ofCredentials(revocation))
	for _, r := range s.credentials() {
		s.change(r, c)
	}
	s.awaitEach("to handle "+value, s.credentials(), func(have stored) bool { return have.hasHandled(value) && have.settled() })
	s.setRotation("overlap: 1s")
	s.mustSettle()
}
