package conformance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// shortWait lets a scenario see a wait turn into a failure.
const shortWait = "--stalled-after=2s"

// A state is what a resource's conditions say, in the terms that a user would use.
type state string

const (
	unseen   state = "new"
	starting state = "not ready"
	working  state = "ready"
	updating state = "updating"
	failing  state = "failing"
	invalid  state = "invalid"
	paused   state = "paused"
	deleting state = "deleting"
)

var states = []state{unseen, starting, working, updating, failing, invalid, paused, deleting}

// state reads only Crossplane's conditions, and none of those that are there for the tools.
func (s stored) state() state {
	all := s.status()
	synced, upToDate := all.GetCondition(xpv2.TypeSynced), s.condition(xpv2.TypeUpToDate)
	switch {
	case meta.WasDeleted(s):
		return deleting
	case len(all.Conditions) == 0:
		return unseen
	case synced.Reason == xpv2.ReasonReconcilePaused:
		return paused
	case synced.Reason == "Invalid":
		return invalid
	case synced.Status == corev1.ConditionFalse:
		return failing
	case all.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue:
		return starting
	case upToDate.Status != corev1.ConditionTrue && upToDate.Reason != xpv2.UpdateRestricted().Reason:
		return updating
	default:
		return working
	}
}

// rightVerdicts are those that the tools may give in each state. Argo CD itself shows a deletion.
var rightVerdicts = map[state]struct {
	kstatus []status.Status
	argo    []harness.ArgoHealth
}{
	unseen:   {[]status.Status{status.InProgressStatus}, []harness.ArgoHealth{harness.Progressing}},
	starting: {[]status.Status{status.InProgressStatus}, []harness.ArgoHealth{harness.Progressing}},
	working:  {[]status.Status{status.CurrentStatus, status.InProgressStatus}, []harness.ArgoHealth{harness.Healthy}},
	updating: {[]status.Status{status.InProgressStatus}, []harness.ArgoHealth{harness.Healthy}},
	failing:  {[]status.Status{status.CurrentStatus, status.InProgressStatus}, []harness.ArgoHealth{harness.Degraded}},
	invalid:  {[]status.Status{status.FailedStatus}, []harness.ArgoHealth{harness.Degraded}},
	paused:   {[]status.Status{status.CurrentStatus, status.InProgressStatus, status.FailedStatus}, []harness.ArgoHealth{harness.Degraded}},
	deleting: {[]status.Status{status.TerminatingStatus}, []harness.ArgoHealth{harness.Progressing, harness.Degraded}},
}

// checkVerdicts holds the tools' verdicts against a resource's state.
func (env *environment) checkVerdicts(k *kind, s stored) {
	in, verdicts := s.state(), harness.Judge(s.Unstructured)
	totals.judged(k, in)
	right := rightVerdicts[in]
	current := verdicts.Kstatus == status.CurrentStatus
	stuckInProgress := in == working && s.settled() && !current
	if !slices.Contains(right.kstatus, verdicts.Kstatus) || !slices.Contains(right.argo, verdicts.Argo) || stuckInProgress {
		env.findingLog.add(finding{wrongVerdict, fmt.Sprintf("%s %s is %s, and is judged %+v: %s", k.name, s.GetName(), in, verdicts, s)})
	}
	if current && in != paused {
		env.checkEditHasArrived(k, s)
	}
}

// checkEditHasArrived asks the external system about a resource that is judged Current.
func (env *environment) checkEditHasArrived(k *kind, s stored) {
	for _, r := range env.of(k) {
		edit := r.expected().lastEdit
		if edit.uid != s.GetUID() || edit.generation != s.GetGeneration() {
			continue
		}
		all, err := env.objects(k)
		shows := func(o object) bool { return o.owner == r.owner && strings.Contains(o.state, edit.shows) }
		if err == nil && !slices.ContainsFunc(all, shows) {
			env.findingLog.add(finding{wrongVerdict, fmt.Sprintf("%s is Current before the external system shows %q: %s", r, edit.shows, s)})
		}
	}
}

// judgeStatus checks every status that the API server takes from the provider.
func (inst *installation) judgeStatus(c *call, reply *http.Response, body []byte) {
	u := &unstructured.Unstructured{}
	isStatus := c.to.name == ownAPIServer && strings.HasSuffix(c.URL.Path, "/status")
	if !isStatus || reply == nil || reply.StatusCode != http.StatusOK || u.UnmarshalJSON(body) != nil {
		return
	}
	// A patch only counts a target's consumers. Just after a deletion or an edit, its reply has the conditions from before that.
	outdated := meta.WasDeleted(u) || stored{u}.status().ObservedGeneration != u.GetGeneration()
	if c.Method == http.MethodPatch && outdated {
		return
	}
	inst.checkVerdicts(c.kind, stored{u})
}

// goThroughStates takes each kind through the states that a lifecycle does not bring about.
// The provider must have the flag shortWait.
func (s *stack) goThroughStates() {
	s.t.Helper()
	var samples []*resource
	for _, k := range s.kinds {
		samples = append(samples, s.having(k)[0])
	}
	for _, r := range samples {
		s.judgeBeforeTheProvider(r)
	}
	for _, step := range []struct {
		annotation, value, undo string
		want                    state
	}{
		{v1alpha1.AnnotationOwnerID, "another", s.ownerID, invalid},
		{meta.AnnotationKeyReconciliationPaused, `"true"`, "null", paused},
	} {
		for _, r := range samples {
			s.patch(r.blank(), annotate("", step.annotation, step.value).patch)
		}
		for _, r := range samples {
			s.awaitStored(r.blank(), fmt.Sprint(r, " to be ", step.want), func(have stored) bool { return have.state() == step.want })
		}
		for _, r := range samples {
			s.patch(r.blank(), annotate("", step.annotation, step.undo).patch)
		}
		s.mustSettle()
	}
	s.misspell(samples)
}

// copyOf returns a resource's manifest under another name.
func (s *stack) copyOf(r *resource, name string) *unstructured.Unstructured {
	u := s.manifests[r].DeepCopy()
	u.SetName(name)
	s.must(unstructured.SetNestedField(u.Object, name, "spec", "writeConnectionSecretToRef", "name"))
	return u
}

func (s *stack) judgeBeforeTheProvider(r *resource) {
	u := s.copyOf(r, "unseen")
	// Without its label, no provider reconciles it.
	u.SetLabels(nil)
	s.retry(func() error { return client.IgnoreAlreadyExists(s.cluster.Client.Create(s.ctx(), u)) })
	s.awaitStored(u, "a new "+r.kind.name, func(have stored) bool {
		s.checkVerdicts(r.kind, have)
		return true
	})
	s.remove(u)
}

// misspell creates a resource with a wrong name in its spec, for each kind that names something.
func (s *stack) misspell(samples []*resource) {
	s.t.Helper()
	copies := map[*unstructured.Unstructured]*kind{}
	for _, r := range samples {
		if typo := r.kind.typo; typo.field != "" {
			u := s.copyOf(r, "misspelt")
			s.must(unstructured.SetNestedField(u.Object, typo.value, strings.Split("spec.forProvider."+typo.field, ".")...))
			s.retry(func() error { return client.IgnoreAlreadyExists(s.cluster.Client.Create(s.ctx(), u)) })
			copies[u] = r.kind
		}
	}
	for u, k := range copies {
		s.awaitStored(u, "a misspelt "+k.name+" to fail", func(have stored) bool {
			return harness.Judge(have.Unstructured).Kstatus == status.FailedStatus && strings.Contains(have.condition(xpv2.TypeSynced).Message, k.typo.advice)
		})
		s.remove(u)
	}
	var all []*unstructured.Unstructured
	for u := range copies {
		all = append(all, u)
	}
	s.mustSettle(s.checkGone(all...))
}

func (s *stack) awaitStored(u *unstructured.Unstructured, what string, done func(stored) bool) {
	s.t.Helper()
	s.await(what, func() bool {
		return s.cluster.Client.Get(s.ctx(), client.ObjectKeyFromObject(u), u) == nil && done(stored{u})
	})
}
