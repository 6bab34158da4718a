package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/fargate"
	"github.com/providerappstack/provider-appstack/internal/istio/tree"
)

const (
	communityGroup = "eks.aws.crossplane.io"
	profileKind    = "FargateProfile"
)

// foreignTag matches the tags that are AWS's, or that the old provider wrote about itself.
var foreignTag = regexp.MustCompile(`^((?i:aws:).*|crossplane-(kind|name|providerconfig))$`)

// awsSpec is a spec of either provider's, where F has the fields that they spell differently.
type awsSpec[F any] struct {
	ForProvider        F                             `json:"forProvider"`
	InitProvider       F                             `json:"initProvider"`
	Config             *xpv2.ProviderConfigReference `json:"providerConfigRef"`
	DeletionPolicy     string                        `json:"deletionPolicy"`
	ManagementPolicies xpv2.ManagementPolicies       `json:"managementPolicies"`
	Secret             tree.Map                      `json:"writeConnectionSecretToRef"`
}

type awsFields struct {
	Region          string           `json:"region"`
	Cluster         string           `json:"clusterName"`
	ClusterRef      *awsReference    `json:"clusterNameRef"`
	ClusterSelector *awsSelector     `json:"clusterNameSelector"`
	Role            appstack.RoleARN `json:"podExecutionRoleArn"`
	RoleRef         *awsReference    `json:"podExecutionRoleArnRef"`
	RoleSelector    *awsSelector     `json:"podExecutionRoleArnSelector"`
	Tags            appstack.AWSTags `json:"tags"`
}

// communityFields are provider-aws's, whose names are ours too.
type communityFields struct {
	awsFields

	Selectors      []v1alpha1.PodSelector `json:"selectors"`
	Subnets        []string               `json:"subnets"`
	SubnetRefs     []awsReference         `json:"subnetRefs"`
	SubnetSelector *awsSelector           `json:"subnetSelector"`
}

type upjetFields struct {
	awsFields

	Selectors      []v1alpha1.PodSelector `json:"selector"`
	Subnets        []string               `json:"subnetIds"`
	SubnetRefs     []awsReference         `json:"subnetIdRefs"`
	SubnetSelector *awsSelector           `json:"subnetIdSelector"`
}

type awsReference struct {
	Name      string       `json:"name"`
	Namespace string       `json:"namespace"`
	Policy    *xpv2.Policy `json:"policy"`
}

type awsSelector struct {
	xpv2.Selector

	Namespace string `json:"namespace"`
}

func convertCommunityProfile(o *object) {
	if spec, ok := decode[awsSpec[communityFields]](o, "spec"); ok {
		convertProfile(o, spec, communityFields{}, nil)
	}
}

func convertUpjetProfile(o *object) {
	spec, ok := decode[awsSpec[upjetFields]](o, "spec")
	observed, known := peek[upjetFields](o, "status.atProvider")
	if !ok || !known {
		return
	}
	convertProfile(o, awsSpec[communityFields]{
		communityFields(spec.ForProvider), communityFields(spec.InitProvider), spec.Config, spec.DeletionPolicy, spec.ManagementPolicies, spec.Secret,
	}, communityFields(observed), origins{forProvider + ".selectors": forProvider + ".selector", forProvider + ".subnets": forProvider + ".subnetIds"})
}

func convertProfile(o *object, spec awsSpec[communityFields], observed communityFields, from origins) {
	f := spec.ForProvider.or(spec.InitProvider)
	if len(tree.Get[tree.Map](o.in.Value, "spec.initProvider")) > 0 {
		o.warnf("spec.initProvider", "is merged into forProvider, so its fields are kept up from now on")
	}
	if spec.Secret != nil {
		o.warnf("spec.writeConnectionSecretToRef", "is not imported, since the Secret is the old resource's and holds nothing; name one afterwards for the profile's name and ARN")
	}
	// An observer's spec has little, and the rest is needed to manage the profile.
	observed.Tags = nil
	f = f.or(observed)
	for _, key := range tree.Keys(f.Tags) {
		if foreignTag.MatchString(key) {
			delete(f.Tags, key)
			o.run.routine.Insert("the tag " + key)
		}
	}

	name, _ := o.annotation(meta.AnnotationKeyExternalName)
	// Terraform's ID has the cluster in front.
	if name = cmp.Or(name[strings.LastIndex(name, ":")+1:], o.Name); !fargate.Legal(name) {
		o.warnf("metadata", "EKS can have no profile named %s; correct the annotation %s", name, meta.AnnotationKeyExternalName)
	}
	metadata := o.metadata(o.freeNamespace())
	meta.SetExternalName(&metadata, name)
	if meta.IsPaused(&metadata) {
		o.warnf("metadata.annotations."+meta.AnnotationKeyReconciliationPaused, "is copied; remove it from the new resource when that is to act")
	}

	refs := referrer{o, metadata.Namespace}
	p := v1alpha1.FargateProfileParameters{
		Region: f.Region, Selectors: f.Selectors, Tags: f.Tags,
		ClusterName: f.Cluster, ClusterNameRef: refs.reference("eks", f.ClusterRef), ClusterNameSelector: refs.selector("eks", f.ClusterSelector),
		PodExecutionRoleArn: f.Role, PodExecutionRoleArnRef: refs.reference("iam", f.RoleRef), PodExecutionRoleArnSelector: refs.selector("iam", f.RoleSelector),
		Subnets: f.Subnets, SubnetSelector: refs.selector("ec2", f.SubnetSelector),
	}
	for _, ref := range f.SubnetRefs {
		p.SubnetRefs = append(p.SubnetRefs, *refs.reference("ec2", &ref))
	}
	config := o.run.needs.config(awsConfig(o, spec.Config), "aws", metadata.Namespace)
	o.emit(v1alpha1.GroupVersion.WithKind(profileKind), &v1alpha1.FargateProfile{
		ObjectMeta: metadata,
		Spec:       v1alpha1.FargateProfileSpec{ManagedResourceSpec: o.managed(config, spec.limits(o)), ForProvider: p},
	}, from)
}

// or fills each field that f lacks from other.
func (f communityFields) or(other communityFields) communityFields {
	tags := appstack.AWSTags{}
	maps.Copy(tags, other.Tags)
	maps.Copy(tags, f.Tags)
	return communityFields{
		awsFields: awsFields{
			Region: cmp.Or(f.Region, other.Region), Tags: tags,
			Cluster: cmp.Or(f.Cluster, other.Cluster), ClusterRef: cmp.Or(f.ClusterRef, other.ClusterRef), ClusterSelector: cmp.Or(f.ClusterSelector, other.ClusterSelector),
			Role: cmp.Or(f.Role, other.Role), RoleRef: cmp.Or(f.RoleRef, other.RoleRef), RoleSelector: cmp.Or(f.RoleSelector, other.RoleSelector),
		},
		Selectors: filled(f.Selectors, other.Selectors), Subnets: filled(f.Subnets, other.Subnets),
		SubnetRefs: filled(f.SubnetRefs, other.SubnetRefs), SubnetSelector: cmp.Or(f.SubnetSelector, other.SubnetSelector),
	}
}

func filled[T any](first, second []T) []T {
	if len(first) > 0 {
		return first
	}
	return second
}

// limits returns the source's policies if they are not all, which --manage must not widen.
func (s awsSpec[F]) limits(o *object) xpv2.ManagementPolicies {
	limited, path := s.ManagementPolicies, "spec.managementPolicies"
	if limited != nil && len(limited) == 0 {
		o.warnf(path, "is empty, which pauses the resource, so even with --manage it only observes")
		return xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
	}
	if limited == nil || slices.Contains(limited, xpv2.ManagementActionAll) {
		if s.DeletionPolicy != "Orphan" {
			return nil
		}
		limited, path = allButDelete(), "spec.deletionPolicy"
	}
	o.notef(path, "with --manage its policies are %v, as before", limited)
	return limited
}

// awsConfig keeps apart the accounts that the source's configs stand for.
func awsConfig(o *object, theirs *xpv2.ProviderConfigReference) *xpv2.ProviderConfigReference {
	const path = "spec.providerConfigRef"
	switch {
	case theirs == nil || theirs.Name == "" || theirs.Name == "default" && theirs.Kind != appstack.ProviderConfigKind:
		return o.run.config()
	case o.run.Config != nil:
		o.warnf(path, "%s is replaced by --provider-config; check that both lead to the same account", theirs.Name)
		return o.run.Config
	default:
		o.warnf(path, "%s is the old provider's config; make one of this provider's with that name, or choose another with --provider-config", theirs.Name)
		return &xpv2.ProviderConfigReference{Kind: cmp.Or(theirs.Kind, appstack.ClusterProviderConfigKind), Name: theirs.Name}
	}
}

// A referrer converts the references of a profile that is to be in a namespace.
type referrer struct {
	*object

	namespace string
}

// apiVersion keeps a reference within its provider, since another may have a namesake.
func (r referrer) apiVersion(service, namespace string) string {
	r.run.needs.rbac.Insert("rbac-aws-references.yaml")
	if there := cmp.Or(namespace, r.Namespace, r.namespace); there != r.namespace {
		r.warnf(forProvider, "a reference to %s in namespace %s cannot be followed from %s; check that its value is filled in", service, there, r.namespace)
	}
	return service + strings.TrimPrefix(r.source.Group, "eks") + "/v1beta1"
}

func (r referrer) reference(service string, ref *awsReference) *appstack.Reference {
	if ref == nil {
		return nil
	}
	return &appstack.Reference{APIVersion: r.apiVersion(service, ref.Namespace), Name: ref.Name, Policy: ref.Policy}
}

func (r referrer) selector(service string, s *awsSelector) *appstack.Selector {
	if s == nil {
		return nil
	}
	if s.MatchControllerRef != nil && *s.MatchControllerRef {
		r.warnf(forProvider, "a selector of %s has matchControllerRef, which matches only within a Composition; check that its value is filled in", service)
	}
	return &appstack.Selector{APIVersion: r.apiVersion(service, s.Namespace), Selector: s.Selector}
}

func leaveAWS(old []*object) []Step {
	steps := append([]Step{{
		Text:     "Stop the AWS provider's work on the old profiles, and wait until their condition Synced says ReconcilePaused:",
		Commands: kubectl(old, "annotate", meta.AnnotationKeyReconciliationPaused+"=true --overwrite"),
	}}, release(old, "profiles", "all that they own")...)
	var composed []string
	for _, o := range old {
		if metav1.GetControllerOf(o) != nil {
			composed = append(composed, o.Name)
		}
	}
	if composed == nil {
		return steps
	}
	// The old provider keeps running, so a profile that is composed again is live again.
	return slices.Insert(steps, len(steps)-1, Step{Text: fmt.Sprintf(
		"Take these out of their Compositions, which would make them again: %s. That deletes the old object of every composite that uses the Composition, so each must have come this far. Skip any that is then gone in the next step.",
		strings.Join(composed, ", "))})
}
