package importer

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
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	communityGroup = "eks.aws.crossplane.io"
	profileKind    = "FargateProfile"
)

// foreignTag matches the tags that AWS or the old controller wrote.
var foreignTag = regexp.MustCompile(`^((?i:aws:).*|crossplane-(kind|name|providerconfig)|services\.k8s\.aws/.*)$`)

// awsSpec is the spec of either AWS provider. F has the fields that they spell differently.
type awsSpec[F any] struct {
	ForProvider        F                             `json:"forProvider"`
	InitProvider       F                             `json:"initProvider"`
	Config             *xpv2.ProviderConfigReference `json:"providerConfigRef"`
	LegacyConfig       *xpv2.Reference               `json:"providerRef"`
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

// communityFields are the fields of provider-aws, whose names we also use.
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

func convertCommunityProfile(o *object) {
	if spec, ok := decode[awsSpec[communityFields]](o, "spec"); ok {
		convertProfile(o, spec, communityFields{}, nil)
	}
}

func convertUpjetProfile(o *object) {
	spec, ok := decode[awsSpec[upjetFields]](o, "spec")
	observed, known := decodeSubset[upjetFields](o, "status.atProvider")
	if !ok || !known {
		return
	}
	convertProfile(o, awsSpec[communityFields]{
		communityFields(spec.ForProvider), communityFields(spec.InitProvider), spec.Config, spec.LegacyConfig, spec.DeletionPolicy, spec.ManagementPolicies, spec.Secret,
	}, communityFields(observed), origins{forProvider + ".selectors": forProvider + ".selector", forProvider + ".subnets": forProvider + ".subnetIds"})
}

func convertProfile(o *object, spec awsSpec[communityFields], observed communityFields, from origins) {
	f := spec.ForProvider.withDefaults(spec.InitProvider)
	// References override a selector, so with both an edit to the selector would have no effect.
	f.ClusterRef, f.ClusterSelector = singleInEffect(o, "cluster", f.Cluster != "", f.ClusterRef, f.ClusterSelector)
	f.RoleRef, f.RoleSelector = singleInEffect(o, "role", f.Role != "", f.RoleRef, f.RoleSelector)
	f.SubnetRefs, f.SubnetSelector = inEffect(o, "subnets", len(f.Subnets) > 0, f.SubnetRefs, f.SubnetSelector)
	if len(o.in.Get("spec.initProvider").Keys()) > 0 {
		o.warnf("spec.initProvider", "is merged into forProvider, so its fields are kept up from now on")
	}
	if spec.Secret != nil {
		o.warnf("spec.writeConnectionSecretToRef", "is not imported, since the Secret is the old resource's and holds nothing; name one afterwards for the profile's name and ARN")
	}
	// A resource that only observes has few fields in its spec, so its status supplies the rest.
	observed.Tags = nil
	f = f.withDefaults(observed)

	name, _ := o.takeAnnotation(meta.AnnotationKeyExternalName)
	// Terraform's ID begins with the cluster's name and a colon.
	metadata := profileMetadata(o, cmp.Or(name[strings.LastIndex(name, ":")+1:], o.Name))

	refs := referenceConverter{o, metadata.Namespace}
	p := v1alpha1.FargateProfileParameters{
		Region: f.Region, Selectors: f.Selectors, Tags: f.Tags,
		ClusterName: f.Cluster, ClusterNameRef: refs.reference("eks", f.ClusterRef), ClusterNameSelector: refs.selector("eks", f.ClusterSelector),
		PodExecutionRoleArn: f.Role, PodExecutionRoleArnRef: refs.reference("iam", f.RoleRef), PodExecutionRoleArnSelector: refs.selector("iam", f.RoleSelector),
		Subnets: f.Subnets, SubnetSelector: refs.selector("ec2", f.SubnetSelector),
	}
	for _, ref := range f.SubnetRefs {
		p.SubnetRefs = append(p.SubnetRefs, *refs.reference("ec2", &ref))
	}
	emitProfile(o, metadata, o.managed(spec.config(o), spec.policies(o)), p, from)
}

// profileMetadata returns the metadata that adopts the profile of this name in EKS.
func profileMetadata(o *object, name string) metav1.ObjectMeta {
	if !profile.Legal(name) {
		o.warnf("metadata", "EKS can have no profile named %s; correct the annotation %s", name, meta.AnnotationKeyExternalName)
	}
	metadata := o.metadata(o.anyNamespace())
	meta.SetExternalName(&metadata, name)
	if meta.IsPaused(&metadata) {
		o.warnf("metadata.annotations."+meta.AnnotationKeyReconciliationPaused, "is copied; remove it from the new resource when that is to act")
	}
	return metadata
}

func emitProfile(o *object, metadata metav1.ObjectMeta, managed xpv2.ManagedResourceSpec, p v1alpha1.FargateProfileParameters, from origins) {
	for _, key := range tree.Keys(p.Tags) {
		if foreignTag.MatchString(key) {
			delete(p.Tags, key)
			o.run.omitted.Insert("the tag " + key)
		}
	}
	o.run.needs.config(managed.ProviderConfigReference, "aws", metadata.Namespace)
	o.emit(v1alpha1.GroupVersion.WithKind(profileKind), &v1alpha1.FargateProfile{
		ObjectMeta: metadata,
		Spec:       v1alpha1.FargateProfileSpec{ManagedResourceSpec: managed, ForProvider: p},
	}, from)
}

// withDefaults fills each field that f lacks from other.
func (f communityFields) withDefaults(other communityFields) communityFields {
	tags := appstack.AWSTags{}
	maps.Copy(tags, other.Tags)
	maps.Copy(tags, f.Tags)
	return communityFields{
		awsFields: awsFields{
			Region: cmp.Or(f.Region, other.Region), Tags: tags,
			Cluster: cmp.Or(f.Cluster, other.Cluster), ClusterRef: cmp.Or(f.ClusterRef, other.ClusterRef), ClusterSelector: cmp.Or(f.ClusterSelector, other.ClusterSelector),
			Role: cmp.Or(f.Role, other.Role), RoleRef: cmp.Or(f.RoleRef, other.RoleRef), RoleSelector: cmp.Or(f.RoleSelector, other.RoleSelector),
		},
		Selectors: firstNonEmpty(f.Selectors, other.Selectors), Subnets: firstNonEmpty(f.Subnets, other.Subnets),
		SubnetRefs: firstNonEmpty(f.SubnetRefs, other.SubnetRefs), SubnetSelector: cmp.Or(f.SubnetSelector, other.SubnetSelector),
	}
}

func firstNonEmpty[T any](first, second []T) []T {
	if len(first) > 0 {
		return first
	}
	return second
}

// policies returns the source's management policies, or nil if it has all of them. --manage must not add to them.
func (s awsSpec[F]) policies(o *object) xpv2.ManagementPolicies {
	limited := s.ManagementPolicies
	path := "spec.managementPolicies"
	if limited != nil && len(limited) == 0 {
		o.warnf(path, "is empty, which pauses the resource, so even with --manage it only observes")
		return onlyObserve()
	}
	if limited == nil || slices.Contains(limited, xpv2.ManagementActionAll) {
		if s.DeletionPolicy != "Orphan" {
			return nil
		}
		limited = allButDelete()
		path = "spec.deletionPolicy"
	}
	o.notef(path, "with --manage its policies are %v, as before", limited)
	return limited
}

// config returns a config that matches the source's, so that different accounts stay apart.
func (s awsSpec[F]) config(o *object) *xpv2.ProviderConfigReference {
	theirs := s.Config
	path := "spec.providerConfigRef"
	switch {
	case s.LegacyConfig == nil:
	case isDefaultConfig(theirs):
		// The API server fills in the default even beside a providerRef.
		theirs = &xpv2.ProviderConfigReference{Name: s.LegacyConfig.Name}
		path = "spec.providerRef"
	default:
		o.notef("spec.providerRef", "is not imported, since providerConfigRef overrides it")
	}
	switch {
	case isDefaultConfig(theirs):
		return o.run.config()
	case o.run.Config != nil:
		o.warnf(path, "%s is replaced by --provider-config; check that both lead to the same account", theirs.Name)
		return o.run.Config
	default:
		o.warnf(path, "%s is the old provider's config; make one of this provider's with that name, or choose another with --provider-config", theirs.Name)
		return &xpv2.ProviderConfigReference{Kind: cmp.Or(theirs.Kind, appstack.ClusterProviderConfigKind), Name: theirs.Name}
	}
}

func isDefaultConfig(ref *xpv2.ProviderConfigReference) bool {
	if ref == nil || ref.Name == "" {
		return true
	}
	return ref.Name == "default" && ref.Kind != appstack.ProviderConfigKind
}

func leaveAWS(old []*object) []Step {
	steps := append([]Step{{
		Text:     "Stop the AWS provider's work on the old profiles, and wait until their condition Synced says ReconcilePaused:",
		Commands: kubectl(old, "annotate", meta.AnnotationKeyReconciliationPaused+"=true --overwrite"),
	}}, removalSteps(old, "profiles", "all that they own")...)
	var composed []string
	for _, o := range old {
		if metav1.GetControllerOf(o) != nil {
			composed = append(composed, o.Name)
		}
	}
	if composed == nil {
		return steps
	}
	// The old provider keeps running, so it would manage a profile that a Composition creates again.
	return slices.Insert(steps, len(steps)-1, Step{Text: fmt.Sprintf(
		"Take these out of their Compositions, which would make them again: %s. That deletes the old object of every composite that uses the Composition, so each must have come this far. Skip any that is then gone in the next step.",
		strings.Join(composed, ", "))})
}
