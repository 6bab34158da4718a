package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func eventsOf(e *harness.Env, name, eventType string) []corev1.Event {
	return slices.DeleteFunc(e.Events(), func(event corev1.Event) bool { return event.InvolvedObject.Name != name || event.Type != eventType })
}

// awaitEvents waits until a resource has exactly these events of a type, each given as its reason and its message.
func awaitEvents(e *harness.Env, name, eventType string, want ...string) {
	e.Helper()
	slices.Sort(want)
	e.Eventually(func() string {
		var have []string
		for _, event := range eventsOf(e, name, eventType) {
			have = append(have, slices.Repeat([]string{event.Reason + ": " + event.Message}, int(event.Count))...)
		}
		slices.Sort(have)
		return harness.Diff("events", want, have)
	})
}

func TestEachChangeToACredentialHasOneEvent(t *testing.T) {
	forSubjects(t, []string{"ServiceBinding", "APIKey"}, func(s *subject) {
		holder := s.mg.(interface { //nolint:forcetypeassert // Both kinds have it.
			CredentialStatus() *v1alpha1.CredentialObservation
		})
		id := func() string { return holder.CredentialStatus().ID }
		renew := func(annotation string) string {
			former := id()
			s.Annotate(s.mg, annotation, "1")
			s.Eventually(func() string {
				s.Must(s.Reload(s.mg))
				return harness.Diff("a new credential", true, id() != former && id() != "")
			})
			s.AwaitSettled(s.mg)
			return id()
		}
		var want []string
		expect := func(events ...string) {
			s.Helper()
			want = append(want, events...)
			awaitEvents(s.Env, "app", corev1.EventTypeNormal, want...)
		}
		issued := func(id, cause string) string { return "Issued: Issued credential " + id + ", because " + cause }
		revoked := func(id, cause string) string { return "Revoked: Revoked credential " + id + ", because " + cause }
		published := func(id string) string { return "Published: Published credential " + id + ` in Secret "app"` }

		first := id()
		expect(issued(first, "the resource needs one"), published(first))
		second := renew(v1alpha1.AnnotationRotate)
		expect(issued(second, "the annotation appstack.crossplane.io/rotate asks for a new one"), published(second)+", in place of "+first)
		s.Step(2*time.Hour, s.mg)
		expect(revoked(first, "its overlap has ended"))

		secret := s.secret()
		s.Edit(secret, func() { secret.Data["stray"] = []byte("x") })
		expect(`Repaired: Repaired Secret "app" of credential ` + second + ", because it was edited or deleted")

		const leak = "the annotation appstack.crossplane.io/revoke asks for that"
		third := renew(v1alpha1.AnnotationRevoke)
		expect(revoked(second, leak), issued(third, leak), published(third)+", in place of "+second)
		s.Delete(s.mg)
		expect(revoked(third, "the resource is being deleted"))
	})
}

func TestRepairOfAUserHasAnEvent(t *testing.T) {
	e := searchIn(oneNamespace(t))
	e.start(harness.Poll(fastPoll))
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	a := e.established("app", toExt)
	server.ForgetRoles()
	e.Eventually(func() string {
		return lacks("the events", fmt.Sprint(eventsOf(e.Env, "app", corev1.EventTypeNormal)), "Repaired credential "+a.Status.AtProvider.ID+", because the spec differs in role ")
	})
}

func TestAdoptionHasAnEvent(t *testing.T) {
	e := newEKS(t)
	e.demo.Seed(awssim.Profile{Name: "legacy", Role: podRole, Selectors: []awssim.Selector{{Namespace: "apps"}}})
	running := e.Start(harness.Poll(fastPoll))
	p := e.profile("app", func(p *profile) {
		meta.SetExternalName(p, "legacy")
		p.Spec.ForProvider.Name = "legacy"
		p.Spec.ForProvider.Selectors = selectors{{Namespace: "apps"}}
	})
	e.AwaitSettled(p)
	running.AwaitReconciles(3, "app")
	var adoptions []string
	for _, event := range e.Events() {
		if event.Reason == "Adopted" {
			adoptions = append(adoptions, fmt.Sprint(event.Count, " ", event.Message))
		}
	}
	e.Check(harness.Diff("events", []string{`1 Adopted "legacy", because the annotation crossplane.io/external-name names it`}, adoptions))
}

func TestLastingFailureKeepsALiveWarning(t *testing.T) {
	e := searchIn(oneNamespace(t))
	running := e.start(harness.Poll(fastPoll))
	e.externalCluster(searchsim.OpenSearch)
	a := e.associate("app", toExt+"credential: {type: APIKey}")
	e.Await(a, failed("has no APIKey"))
	awaitCount := func(atLeast int32) corev1.Event {
		var warnings []corev1.Event
		e.Eventually(func() string {
			warnings = eventsOf(e.Env, "app", corev1.EventTypeWarning)
			if len(warnings) != 1 || warnings[0].Count < atLeast || !strings.Contains(warnings[0].Message, "has no APIKey") {
				return fmt.Sprintf("want one warning with a count of %d or more, have %v", atLeast, warnings)
			}
			return ""
		})
		return warnings[0]
	}
	awaitCount(1)
	running.AwaitReconciles(3, "app")
	e.Step(time.Minute, a)
	warning := awaitCount(4)

	// Kubernetes deletes an event after an hour.
	e.Delete(&warning)
	e.Step(16*time.Minute, a)
	awaitCount(warning.Count + 1)
}

func TestAnnotationThatDoesNothingIsWarnedOf(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	i := e.instance("db")
	b := e.binding("app", func(b *binding) { b.Spec.ForProvider.Rotation = &v1alpha1.Rotation{Every: "1h", Overlap: "2d"} })
	e.Annotate(i, v1alpha1.AnnotationRotate, "1")
	e.Annotate(b, "appstack.crossplane.io/rotat", "1")
	e.AwaitSettled(i, b)
	e.Await(i, harness.Is(v1alpha1.TypeWarning, "", "does nothing on this kind"))
	running.AwaitReconciles(3, "app")
	awaitEvents(e.Env, "app", corev1.EventTypeWarning,
		"ConfigurationWarning: the annotation appstack.crossplane.io/rotat does nothing; did you mean appstack.crossplane.io/rotate?",
		"ConfigurationWarning: rotation keeps about 49 credentials valid at once; make overlap shorter, or every longer")

	e.Edit(i, func() { meta.RemoveAnnotations(i, v1alpha1.AnnotationRotate) })
	e.Eventually(func() string {
		e.Must(e.Reload(i))
		return harness.Diff("the warning", "", i.GetCondition(v1alpha1.TypeWarning).Message)
	})
}
