package integration

import (
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	upjet       = "aws.m.upbound.io"
	upjetLegacy = "aws.upbound.io"
	community   = "aws.crossplane.io"
)

var services = map[string]string{"Cluster": "eks", "Role": "iam", "Subnet": "ec2"}

// referentCRDs stand in for other providers' kinds.
func referentCRDs() []*apiextensionsv1.CustomResourceDefinition {
	var all []*apiextensionsv1.CustomResourceDefinition
	for _, provider := range []string{upjet, upjetLegacy, community} {
		for kind, service := range services {
			group, plural, scope := service+"."+provider, strings.ToLower(kind)+"s", apiextensionsv1.ClusterScoped
			if provider == upjet {
				scope = apiextensionsv1.NamespaceScoped
			}
			all = append(all, &apiextensionsv1.CustomResourceDefinition{
				ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
				Spec: apiextensionsv1.CustomResourceDefinitionSpec{
					Group: group, Scope: scope,
					Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
					Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
						Name: "v1beta1", Served: true, Storage: true,
						Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
					}},
				},
			})
		}
	}
	return all
}

// referent creates a resource of another provider. Its name gets the test's
// namespace as a prefix, since it may be cluster-scoped.
func (e *eks) referent(provider, kind, name, externalName string, atProvider map[string]string, edits ...func(*unstructured.Unstructured)) *unstructured.Unstructured {
	e.Helper()
	u := &unstructured.Unstructured{}
	u.SetAPIVersion(services[kind] + "." + provider + "/v1beta1")
	u.SetKind(kind)
	u.SetName(e.ref(name).Name)
	u.SetLabels(map[string]string{"app": e.Namespace})
	if provider == upjet {
		u.SetNamespace(e.Namespace)
	}
	if externalName != "" {
		meta.SetExternalName(u, externalName)
	}
	e.Must(unstructured.SetNestedStringMap(u.Object, atProvider, "status", "atProvider"))
	for _, edit := range edits {
		edit(u)
	}
	e.Create(u)
	return u
}

func (e *eks) observe(u *unstructured.Unstructured, field, value string) {
	e.Helper()
	e.Edit(u, func() { e.Must(unstructured.SetNestedField(u.Object, value, "status", "atProvider", field)) })
}

func (e *eks) ref(name string) *v1alpha1.Reference {
	return &v1alpha1.Reference{Name: e.Namespace + "-" + name}
}

func (e *eks) selector() *v1alpha1.Selector {
	return &v1alpha1.Selector{Selector: xpv2.Selector{MatchLabels: map[string]string{"app": e.Namespace}}}
}

func clusterFrom(ref *v1alpha1.Reference) func(*profile) {
	return func(p *profile) { p.Spec.ForProvider.ClusterName, p.Spec.ForProvider.ClusterNameRef = "", ref }
}

func roleFrom(ref *v1alpha1.Reference) func(*profile) {
	return func(p *profile) {
		p.Spec.ForProvider.PodExecutionRoleArn, p.Spec.ForProvider.PodExecutionRoleArnRef = "", ref
	}
}

var active = map[string]string{"status": "ACTIVE"}

func TestReferencesResolveOneByOne(t *testing.T) {
	t.Parallel()
	for provider, subnetField := range map[string]string{upjet: "id", upjetLegacy: "id", community: "subnetId"} {
		t.Run(provider, func(t *testing.T) {
			e := newEKS(t)
			e.Start()
			p := e.profile("apps", clusterFrom(e.ref("c")), roleFrom(e.ref("r")), func(p *profile) {
				p.Spec.ForProvider.SubnetRefs = []v1alpha1.Reference{*e.ref("a"), *e.ref("b")}
			})
			e.Await(p, harness.Waiting("clusterName waits for Cluster", "podExecutionRoleArn waits for Role", "subnets waits for Subnet"))

			c := e.referent(provider, "Cluster", "c", "demo", map[string]string{"status": "CREATING"})
			e.referent(provider, "Role", "r", "", map[string]string{"arn": podRole})
			e.referent(provider, "Subnet", "a", "subnet-0a", nil)
			b := e.referent(provider, "Subnet", "b", e.ref("b").Name, nil)
			e.Await(p, harness.Waiting("to be ACTIVE", e.ref("b").Name+`" to have an ID`))
			e.Check(harness.Diff("a partial list of subnets", nil, p.Spec.ForProvider.Subnets))
			e.checkUntouched()

			e.observe(c, "status", "ACTIVE")
			e.observe(b, subnetField, "subnet-0b")
			e.AwaitSettled(p)
			got := p.Spec.ForProvider
			e.Check(harness.Diff("resolved", []string{"demo", podRole, "subnet-0a", "subnet-0b"}, append([]string{got.ClusterName, string(got.PodExecutionRoleArn)}, got.Subnets...)))

			e.Delete(c)
			e.Delete(p)
			e.AwaitGone(p)
			e.awaitProfiles(e.demo, nil)
		})
	}
}

func TestSelectors(t *testing.T) {
	e := eksIn(allNamespaces(t))
	// A real owner, or the garbage collector would remove what it controls.
	composite := e.Secret("composite", nil)
	controlled := []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: composite.Name, UID: composite.UID, Controller: new(true)}}
	sibling := func(u *unstructured.Unstructured) { u.SetOwnerReferences(controlled) }
	e.AddNamespace(e.Namespace + "-b")

	e.referent(upjet, "Cluster", "a", "of-another-namespace", active, func(u *unstructured.Unstructured) { u.SetNamespace(e.Namespace + "-b") })
	e.referent(upjet, "Cluster", "b", "demo", active)
	e.referent(upjet, "Role", "a", "", map[string]string{"arn": podRole + "-of-another-composite"})
	e.referent(upjet, "Role", "b", "", map[string]string{"arn": podRole}, sibling)
	e.referent(community, "Subnet", "a", "subnet-0a", nil)
	e.referent(community, "Subnet", "b", "subnet-0b", nil)
	e.Start()

	p := e.settled("apps", clusterFrom(nil), roleFrom(nil), func(p *profile) {
		p.OwnerReferences = controlled
		f := &p.Spec.ForProvider
		f.ClusterNameSelector, f.PodExecutionRoleArnSelector, f.SubnetSelector = e.selector(), e.selector(), e.selector()
		f.PodExecutionRoleArnSelector.MatchControllerRef = new(true)
	})
	got := p.Status.AtProvider
	e.Check(harness.Diff("resolved", []string{"demo", podRole, "subnet-0a", "subnet-0b"}, append([]string{got.ClusterName, got.PodExecutionRoleArn}, got.Subnets...)))
}

func TestReferenceAPIVersion(t *testing.T) {
	e := newEKS(t)
	e.referent(upjet, "Cluster", "c", "wrong", active)
	e.referent(community, "Cluster", "c", "demo", active)
	e.Start()
	p := e.profile("apps", clusterFrom(e.ref("c")))
	e.Await(p, harness.Invalid("in both", "set apiVersion"))
	e.Edit(p, func() { p.Spec.ForProvider.ClusterNameRef.APIVersion = "cluster.x-k8s.io/v1beta1" })
	e.Await(p, harness.Invalid("one of the groups"))
	e.Edit(p, func() { p.Spec.ForProvider.ClusterNameRef.APIVersion = "eks." + community + "/v1beta1" })
	e.AwaitSettled(p)
}

func TestEditedReferenceIsNotIgnored(t *testing.T) {
	e := newEKS(t)
	e.referent(upjet, "Role", "old", "", map[string]string{"arn": podRole})
	e.referent(upjet, "Role", "new", "", map[string]string{"arn": podRole + "-new"})
	e.Start()
	p := e.settled("apps", roleFrom(e.ref("old")))
	e.Edit(p, func() { p.Spec.ForProvider.PodExecutionRoleArnRef = e.ref("new") })
	e.Await(p, harness.Invalid("podExecutionRoleArn", "onImmutableChange: Replace"))
	e.Edit(p, func() { replaceable(p) })
	e.AwaitSettled(p)
	e.Check(harness.Diff("role", podRole+"-new", p.Status.AtProvider.PodExecutionRoleArn))
}

func TestReferencePolicies(t *testing.T) {
	e := newEKS(t)
	role := e.referent(upjet, "Role", "r", "", map[string]string{"arn": podRole})
	always, optional := e.ref("r"), e.ref("missing")
	always.Policy = &xpv2.Policy{Resolve: new(xpv2.ResolvePolicyAlways)}
	optional.Policy = &xpv2.Policy{Resolution: new(xpv2.ResolutionPolicyOptional)}
	e.Start()
	once := e.settled("once", replaceable, roleFrom(e.ref("r")))
	p := e.settled("apps", replaceable, roleFrom(always), func(p *profile) { p.Spec.ForProvider.SubnetRefs = []v1alpha1.Reference{*optional} })

	// The provider polls once an hour, so only a watch can notice this.
	e.observe(role, "arn", podRole+"-new")
	e.Eventually(func() string {
		e.Must(e.Reload(p))
		return harness.Diff("role", podRole+"-new", p.Status.AtProvider.PodExecutionRoleArn)
	})
	e.reconcileNow(once)
	e.Check(harness.Diff("role that was resolved once", podRole, once.Spec.ForProvider.PodExecutionRoleArn))
}

func TestKindsThatArriveLate(t *testing.T) {
	t.Parallel()
	env := harness.NewBare(t)
	env.Start()
	for _, crd := range env.CRDs {
		if crd.Spec.Group == v1alpha1.Group {
			env.Must(env.Install(crd))
		}
	}
	// Under safe start, configs are served while FargateProfile is inactive.
	e := eksIn(env)
	e.Eventually(func() string {
		e.Must(e.Reload(e.config))
		return harness.Diff("finalizers", []string{"in-use.crossplane.io"}, e.config.Finalizers)
	})
	e.Must(e.Install(e.CRDs...))

	p := e.profile("apps", clusterFrom(e.ref("c")))
	e.Await(p, harness.Waiting("no installed provider", "eks."+upjet))
	e.Must(e.Install(referentCRDs()...))
	e.Await(p, harness.Invalid("may not read", "cluster/rbac-aws-references.yaml"))
	e.Must(harness.ApplyRBAC(t.Context(), e.Cluster))
	e.referent(upjetLegacy, "Cluster", "c", "", map[string]string{"status": "ACTIVE", "id": "demo"})
	e.AwaitSettled(p)
}

func TestEditToAnOverriddenSelectorIsRefused(t *testing.T) {
	e := newEKS(t)
	e.referent(upjet, "Role", "r", "", map[string]string{"arn": podRole})
	e.referent(upjet, "Role", "other", "", map[string]string{"arn": podRole + "-other"}, func(u *unstructured.Unstructured) { u.SetLabels(map[string]string{"app": "other"}) })
	e.Start()
	p := e.settled("apps", replaceable, roleFrom(e.ref("r")), func(p *profile) { p.Spec.ForProvider.PodExecutionRoleArnSelector = e.selector() })

	e.Edit(p, func() { p.Spec.ForProvider.PodExecutionRoleArnSelector.MatchLabels["app"] = "other" })
	e.Await(p, harness.Invalid("the selector for podExecutionRoleArn was edited", "remove"))
	e.reconcileNow(p)
	e.Await(p, harness.Invalid("the selector for podExecutionRoleArn was edited"))

	e.Edit(p, func() { p.Spec.ForProvider.PodExecutionRoleArnRef = nil })
	e.AwaitSettled(p)
	e.Check(harness.Diff("role", podRole+"-other", p.Status.AtProvider.PodExecutionRoleArn))
}
