package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func (e *btp) allowPlans(plans ...v1alpha1.NamePattern) {
	e.Helper()
	e.Edit(e.config, func() { e.config.Spec.ServiceManager.AllowedPlans = new(append([]v1alpha1.NamePattern{}, plans...)) })
}

type warned interface {
	client.Object
	Warnings() []string
}

// awaitConfigWarnings waits until mg has one warning for each part, in that order.
func awaitConfigWarnings(e *harness.Env, mg warned, parts ...string) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(mg))
		if !slices.EqualFunc(mg.Warnings(), parts, strings.Contains) {
			return fmt.Sprintf("%s has the warnings %q, want %q", mg.GetName(), mg.Warnings(), parts)
		}
		return ""
	})
}

func TestAllowedPlansRefuseCreatesEditsAndAdoptions(t *testing.T) {
	e := newBTP(t)
	e.allowPlans("postgres/sm*")
	e.Start()
	refused := harness.Invalid("does not allow the plan postgres/large", "postgres/sm*", e.config.Name)
	large := smsim.Offering{Name: "postgres"}.PlanID("large")

	e.Await(e.instance("by-name", func(i *instance) { i.Spec.ForProvider.ServicePlanName = "large" }), refused)
	e.Await(e.instance("by-id", func(i *instance) {
		i.Spec.ForProvider = btpv1alpha1.ServiceInstanceParameters{ServicePlanID: large}
	}), refused)
	e.checkCalls(0, createInstance)

	i := e.instance("db")
	e.AwaitSettled(i)
	e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "large" })
	e.Await(i, refused, harness.Ready())
	e.checkCalls(0, updateInstance)

	legacy := e.account.Seed(smsim.Instances, smsim.Object{Name: "legacy", PlanID: large})
	adopter := e.instance("legacy", withAnnotation[*instance](meta.AnnotationKeyExternalName, legacy.ID))
	e.Await(adopter, refused)
	e.Delete(adopter)
	e.AwaitGone(adopter)
	e.Check(harness.Diff("the instance that was not adopted", legacy.ID, e.external(legacy.ID).ID))

	e.allowPlans("postgres/*")
	e.AwaitSettled(i)
	e.Check(harness.Diff("plan", large, e.external(i.Status.AtProvider.ID).PlanID))
}

func TestNewAllowedPlansHarmNothingThatRuns(t *testing.T) {
	e := newBTP(t)
	e.Start(harness.Poll(time.Second))
	i, b := e.bound()
	e.allowPlans()
	awaitConfigWarnings(e.Env, i, "postgres/small")
	e.Await(e.instance("another"), harness.Invalid("does not allow the plan"))

	e.Edit(i, func() {
		i.Spec.ForProvider.Parameters = raw(`{"size": 2}`)
		i.Spec.ForProvider.OnExternalLoss = btpv1alpha1.ExternalLossRecreate
	})
	e.AwaitSettled(i)
	old := e.published(b)
	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	e.awaitRotation(b, old)
	e.Delete(b)
	e.AwaitGone(b)

	lost := i.Status.AtProvider.ID
	e.account.Remove(lost)
	e.Eventually(func() string {
		e.Must(e.Reload(i))
		id := i.Status.AtProvider.ID
		return harness.Diff("it is made again", true, id != "" && id != lost)
	})
	e.AwaitSettled(i)
	e.Delete(i)
	e.awaitIDs(smsim.Instances)
}

func TestProfileLimitsRefuseCreatesEditsAndAdoptions(t *testing.T) {
	e := newEKS(t)
	e.addCluster("production")
	e.seed("legacy", nil)
	e.Edit(e.config, func() {
		aws := e.config.Spec.AWS
		aws.AllowedClusters = []v1alpha1.NamePattern{"us-*/demo"}
		aws.AllowedRoles = []v1alpha1.RolePattern{podRole + "*"}
		aws.Selectors = v1alpha1.SelectorsOwnNamespace
	})
	e.Start()
	selecting := func(namespace string) func(*profile) {
		return func(p *profile) { p.Spec.ForProvider.Selectors = selectors{{Namespace: namespace}} }
	}
	own := selecting(e.Namespace)

	e.Await(e.profile("cluster", own, inCluster("production")), harness.Invalid("us-east-1/production is not among the allowedClusters", e.config.Name))
	e.Await(e.profile("role", own, func(p *profile) { p.Spec.ForProvider.PodExecutionRoleArn += "/admin" }), harness.Invalid("allowedRoles"))
	e.Await(e.profile("wildcard", selecting(e.Namespace+"*")), harness.Invalid("OwnNamespace"))
	adopter := e.profile("adopter", unnamed, adopting("legacy"), allowing(xpv2.ManagementActionObserve, xpv2.ManagementActionDelete), func(p *profile) {
		p.Spec.ForProvider.Selectors = nil
	})
	e.Await(adopter, harness.Invalid("OwnNamespace"))
	e.Delete(adopter)
	e.AwaitGone(adopter)
	e.checkUntouched()

	p := e.settled("apps", own, replaceable)
	e.Edit(p, func() { selecting("kube-system")(p) })
	e.Await(p, harness.Invalid("OwnNamespace"), harness.Ready())
	e.checkCalls(1, sim.Call{Op: opCreate})
}

func TestNewProfileLimitsHarmNothingThatRuns(t *testing.T) {
	e := newEKS(t)
	e.Start(harness.Poll(time.Second))
	p := e.settled("apps")
	e.Edit(e.config, func() { e.config.Spec.AWS.AllowedClusters = []v1alpha1.NamePattern{} })
	awaitConfigWarnings(e.Env, p, "allowedClusters")
	e.Await(e.profile("another"), harness.Invalid("allowedClusters"))

	e.Edit(p, func() { p.Spec.ForProvider.Tags = v1alpha1.AWSTags{"team": "a"} })
	e.AwaitSettled(p)
	e.demo.Remove("apps")
	e.awaitCalls(2, sim.Call{Op: opCreate})
	e.awaitProfiles(e.demo, map[string]string{"apps": "ACTIVE"})
	e.Delete(p)
	e.awaitProfiles(e.demo, nil)
}

func TestMaxAgeGivesABindingASchedule(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, unscheduled := e.bound()
	slow := e.binding("slow", rotating("365d", "48h"))
	e.AwaitSettled(slow)
	e.Edit(e.config, func() { e.config.Spec.Rotation = &v1alpha1.RotationLimits{MaxAge: "90d"} })
	awaitConfigWarnings(e.Env, slow, "maxAge of 90d")
	e.Check(harness.Diff("its period", 88*24*time.Hour, slow.Status.AtProvider.Rotation.Next.Sub(slow.Status.AtProvider.Rotation.Last.Time)))
	e.Delete(slow)
	e.AwaitGone(slow)

	old := e.published(unscheduled)
	e.Step(90*24*time.Hour-time.Hour, unscheduled)
	current := e.awaitRotation(unscheduled, old)
	e.Check(harness.Diff("the old one, in its overlap", old, e.external(old).ID))
	e.Step(time.Hour, unscheduled)
	e.awaitIDs(smsim.Bindings, current)
}

func TestMaxAgeGivesAnAssociationASchedule(t *testing.T) {
	e := newSearch(t)
	e.Edit(e.config, func() { e.config.Spec.Rotation = &v1alpha1.RotationLimits{MaxAge: "1d"} })
	e.start()
	e.logs(eck)
	user, anonymous := e.established("user", ""), e.established("anonymous", "credential: {type: None}")
	old := e.login(user)
	e.Step(23*time.Hour, user, anonymous)
	e.awaitNew(user, old)
	e.AwaitSettled(anonymous)
	e.Check(harness.Diff("next rotation of what has no credential", true, anonymous.Status.AtProvider.Rotation.Next == nil))
}

func TestConfigRefusesMalformedLimits(t *testing.T) {
	e := newEKS(t)
	for _, maxAge := range []v1alpha1.Duration{"0", "0d", "59s"} {
		e.Check(refusal(e.TryEdit(e.config, func() { e.config.Spec.Rotation = &v1alpha1.RotationLimits{MaxAge: maxAge} }), "at least 1m"))
	}
	e.Check(refusal(e.TryEdit(e.config, func() { e.config.Spec.AWS.AllowedClusters = []v1alpha1.NamePattern{"demo"} }), "allowedClusters"))
	e.Check(refusal(e.TryEdit(e.config, func() { e.config.Spec.AWS.AllowedRoles = []v1alpha1.RolePattern{"*"} }), "allowedRoles"))
}

func awaitIgnoredReference(e *harness.Env, mg warned) {
	e.Helper()
	const says = `providerConfigRef names ProviderConfig "mine", which is not used`
	awaitConfigWarnings(e, mg, says)
	e.Eventually(func() string {
		return harness.Diff("an event says so", true, slices.ContainsFunc(e.Events(), func(event corev1.Event) bool { return strings.Contains(event.Message, says) }))
	})
}

func TestBindingsOwnConfigIsNotIgnoredInSilence(t *testing.T) {
	e := newBTP(t)
	e.Start()
	i, b := e.bound()
	awaitConfigWarnings(e.Env, b)
	e.Edit(b, func() { b.Spec.ProviderConfigReference = ownReference("mine") })
	awaitIgnoredReference(e.Env, b)
	e.AwaitSettled(b)
	e.Edit(b, func() { b.Spec.ProviderConfigReference = i.Spec.ProviderConfigReference })
	awaitConfigWarnings(e.Env, b)
}

func TestAssociationsOwnConfigIsNotIgnoredInSilence(t *testing.T) {
	e := newSearch(t)
	e.start()
	e.logs(eck)
	a := e.established("app", "", func(a *association) { a.Spec.ProviderConfigReference = ownReference("mine") })
	awaitIgnoredReference(e.Env, a)
	e.Edit(a, func() { a.Spec.ProviderConfigReference = e.configRef() })
	awaitConfigWarnings(e.Env, a)
}
