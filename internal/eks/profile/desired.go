package profile

import (
	"cmp"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Desired is the profile that a resource asks for. If it leaves out the role, the subnets
// or the selectors, any value matches.
type Desired struct {
	Settings

	// Name is the profile's name, and the stem of its successors' names.
	Name string
	// Named says that a user chose Name, so a profile of another name differs.
	Named bool
	// Tags are the user's tags, without the provider's own.
	Tags  map[string]string
	Claim owner.Claim

	// CanCreate and CanUpdate come from the management policies.
	CanCreate, CanUpdate bool
	// Replace allows creating a successor and then deleting the old profile.
	Replace bool
	// Protected forbids that, whatever Replace says.
	Protected bool
}

// NewDesired returns what mg asks for. Even with an error it returns the names, so that a
// resource with an invalid spec can still find its profiles and delete them.
func NewDesired(mg *eksv1alpha1.FargateProfile, claim owner.Claim, defaultTags v1alpha1.AWSTags) (*Desired, error) {
	p := mg.Spec.ForProvider
	adopt := claim.Adopt
	want := &Desired{
		Settings: Settings{
			Location:  Location{Region: p.Region, Cluster: p.ClusterName},
			Role:      string(p.PodExecutionRoleArn),
			Subnets:   p.Subnets,
			Selectors: p.Selectors,
		},
		Name:      cmp.Or(p.Name, adopt, DefaultName(mg.Namespace, mg.Name)),
		Named:     p.Name != "" || adopt != "",
		Tags:      map[string]string{},
		Claim:     claim,
		CanCreate: policy.Allows(mg, policy.Create),
		CanUpdate: policy.Allows(mg, policy.Update),
		Replace:   p.OnImmutableChange == eksv1alpha1.ImmutableChangeReplace && policy.Allows(mg, policy.Create, policy.Delete),
		Protected: policy.Protected(mg),
	}
	for _, tags := range []v1alpha1.AWSTags{defaultTags, p.Tags} {
		for key, value := range tags {
			want.Tags[key] = string(value)
		}
	}

	switch {
	case p.ClusterName == "":
		return want, fault.Missing(fault.Waitingf("clusterName waits for its optional reference to resolve"))
	case adopt != "" && !Legal(adopt):
		return want, fault.Invalidf("the annotation %s is %q, which is not a legal profile name; set it to the bare name, with no cluster or ARN", meta.AnnotationKeyExternalName, adopt)
	case adopt != "" && !InFamily(adopt, want.Name):
		return want, fault.Invalidf("forProvider.name is %q but the annotation %s is %q; make them agree, or remove one", p.Name, meta.AnnotationKeyExternalName, adopt)
	case len(want.Tags) > MaxTags:
		return want, fault.Invalidf("tags and the config's defaultTags come to %d, and the limit is %d; remove some", len(want.Tags), MaxTags)
	}
	return want, nil
}
