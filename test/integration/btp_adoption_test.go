package integration

import (
	"errors"
	"net/http"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// adopt seeds an instance that someone else made, and creates a resource for it.
func (e *btp) adopt(theirs smsim.Object, edits ...func(*instance)) *instance {
	e.Helper()
	theirs.Name, theirs.PlanID = "db", "postgres-small"
	id := e.account.Seed(smsim.Instances, theirs).ID
	return e.instance("db", append(edits, withAnnotation[*instance](meta.AnnotationKeyExternalName, id))...)
}

func (e *btp) distrust() {
	e.Helper()
	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
}

func TestAdoptionSendsNoUpdate(t *testing.T) {
	t.Parallel()
	for name, theirs := range map[string]smsim.Object{
		"Plain":     {},
		"Shared":    {Shared: new(true)},
		"Reference": {ReferencedID: "another"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			e.account.Set(refusing("update", http.StatusBadRequest, "This broker updates nothing."))
			first := e.Start(harness.Poll(fastPoll))
			theirs.Labels = smsim.Labels{"team": {"a"}}
			i := e.adopt(theirs, parameters(`{"grants":["certificate"]}`), func(i *instance) { i.Spec.ForProvider.Labels = btpv1alpha1.Labels{"team": {"a"}} })
			b := e.binding("app")
			e.AwaitSettled(i, b)

			first.Stop()
			i = e.restore(i, map[string]string{meta.AnnotationKeyExternalName: i.Status.AtProvider.ID})
			e.Start(harness.Poll(fastPoll)).AwaitReconciles(3, "db")
			e.AwaitSettled(i, b)
			e.checkCalls(0, updateInstance)

			e.Delete(b)
			e.Delete(i)
			e.AwaitGone(i)
			e.awaitIDs(smsim.Instances)
		})
	}
}

func TestEditOfAnAdoptedInstanceIsSent(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		edit       func(*instance)
		parameters string
		team       []string
	}{
		"Parameters":   {parameters(`{"memory":48}`), `{"memory":48}`, []string{"a"}},
		"NoParameters": {func(i *instance) { i.Spec.ForProvider.Parameters = nil }, `{}`, []string{"a"}},
		"NoLabels":     {func(i *instance) { i.Spec.ForProvider.Labels = nil }, `{"memory":32}`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			first := e.Start()
			theirs := smsim.Object{Labels: smsim.Labels{"team": {"a"}}, Parameters: []byte(`{"memory":32}`)}
			i := e.adopt(theirs, parameters(`{"memory":32}`), func(i *instance) { i.Spec.ForProvider.Labels = btpv1alpha1.Labels{"team": {"a"}} })
			e.AwaitSettled(i)

			first.Stop()
			e.Edit(i, func() { tc.edit(i) })
			e.Start()
			e.AwaitSettled(i)
			now := e.external(i.Status.AtProvider.ID)
			e.Check(harness.Diff("parameters", tc.parameters, string(now.Parameters)))
			e.Check(harness.Diff("the label team", tc.team, now.Labels["team"]))
			e.Check(harness.Diff("mark", []string{ownerID + "/" + e.Namespace + "/db"}, now.Labels["appstack_owner"]))
			e.checkCalls(1, updateInstance)
		})
	}
}

func TestAdoptionSurvivesLossOfTrust(t *testing.T) {
	e := newBTP(t)
	first := e.Start(harness.Poll(fastPoll))
	i := e.adopt(smsim.Object{})
	e.AwaitSettled(i)
	e.distrust()
	first.AwaitReconciles(3, "db")
	e.AwaitSettled(i, e.binding("app"))

	// The status proves the adoption of one instance only.
	other := e.account.Seed(smsim.Instances, smsim.Object{Name: "other", PlanID: "postgres-small"})
	e.Annotate(i, meta.AnnotationKeyExternalName, other.ID)
	e.Await(i, harness.Invalid("trustedNamespaces"))
}

func TestOperatorsInstanceIsAdoptedOnlyByItsNamespace(t *testing.T) {
	e := newBTP(t)
	e.distrust()
	e.Start()
	madeFor := func(name, cluster, namespace string) *instance {
		labels := smsim.Labels{"_clusterid": {cluster}, "_namespace": {namespace}, "_k8sname": {name}}
		theirs := e.account.Seed(smsim.Instances, smsim.Object{Name: name, PlanID: "postgres-small", Labels: labels})
		return e.instance(name, withAnnotation[*instance](meta.AnnotationKeyExternalName, theirs.ID))
	}
	e.AwaitSettled(madeFor("db", ownerID, e.Namespace), e.binding("app"))
	e.Await(madeFor("other-namespace", ownerID, "other"), harness.Invalid("trustedNamespaces"))
	e.Await(madeFor("other-cluster", "other", e.Namespace), harness.Invalid("trustedNamespaces"))
}

func TestOnlyOneResourceAdoptsAnInstance(t *testing.T) {
	e := newBTP(t)
	first := e.adopt(smsim.Object{})
	id := meta.GetExternalName(first)
	second := e.instance("second", withAnnotation[*instance](meta.AnnotationKeyExternalName, id), func(i *instance) { i.Spec.ForProvider.Name = "" })
	e.Start()
	e.Eventually(func() string {
		e.Must(errors.Join(e.Reload(first), e.Reload(second)))
		if second.Status.AtProvider.ID != "" {
			first, second = second, first
		}
		return harness.Diff("the adopted instance", id, first.Status.AtProvider.ID)
	})
	e.Await(second, harness.Invalid("another ServiceInstance has adopted"))
	e.Delete(second)
	e.AwaitGone(second)
	e.awaitIDs(smsim.Instances, id)
}

func TestAdoptedInstanceSurvivesLossOfAnnotations(t *testing.T) {
	e := newBTP(t)
	e.Start()
	i := e.adopt(smsim.Object{})
	e.AwaitSettled(i)
	id := i.Status.AtProvider.ID
	e.Edit(i, func() { i.Annotations, i.Spec.ForProvider.CustomTags = nil, []string{"edited"} })
	e.AwaitSettled(i)
	e.Check(harness.Diff("external name", id, meta.GetExternalName(i)))
}

func TestRestoredAdoptionIsNotSilentlyOrphaned(t *testing.T) {
	e := newBTP(t)
	first := e.Start()
	i := e.adopt(smsim.Object{})
	e.AwaitSettled(i)
	first.Stop()
	e.distrust()
	finalizers := i.Finalizers
	i = e.restore(i, i.Annotations)
	e.Edit(i, func() { i.Finalizers = finalizers })
	e.Delete(i)
	e.Start()
	e.Await(i, harness.Invalid("trustedNamespaces"))
}
