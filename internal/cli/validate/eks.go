package validate

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/eks"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var availabilityZone = regexp.MustCompile(`^([a-z-]+-\d+)[a-z]$`)

// desiredProfile stands in for a cluster's name that a reference has yet to give.
func desiredProfile(mg *eksv1alpha1.FargateProfile, defaultTags v1alpha1.AWSTags) (*profile.Desired, error) {
	resolved := *mg
	resolved.Spec.ForProvider.ClusterName = cmp.Or(mg.Spec.ForProvider.ClusterName, "unresolved")
	return profile.NewDesired(&resolved, trustedClaim(mg), defaultTags)
}

func (r *report) checkProfile(mg *eksv1alpha1.FargateProfile) {
	_, err := desiredProfile(mg, nil)
	r.checkNamed(forProvider, err)
	r.checkReferences(eks.References(mg))

	p := mg.Spec.ForProvider
	if zone := availabilityZone.FindStringSubmatch(p.Region); zone != nil {
		r.warnf(forProvider+".region", "%s is an availability zone; write its region, %s", p.Region, zone[1])
	}
	for i, subnet := range p.Subnets {
		if !strings.HasPrefix(subnet, "subnet-") {
			r.warnf(tree.Item(forProvider+".subnets", i), "%q is not a subnet's ID, so EKS will refuse it; give one that begins with subnet-", subnet)
		}
	}
	wildcards := strings.NewReplacer("*", "x", "?", "x")
	for i, selector := range p.Selectors {
		if len(validation.IsDNS1123Label(wildcards.Replace(selector.Namespace))) > 0 {
			r.warnf(tree.Item(forProvider+".selectors", i)+".namespace", "no namespace can match %q; give one name in small letters, digits and dashes, with * or ? as wildcards", selector.Namespace)
		}
	}
	if p.OnImmutableChange == eksv1alpha1.ImmutableChangeReplace && policy.Protected(mg) {
		r.warnf(forProvider+".onImmutableChange", "Replace does nothing while the annotation %s is set; remove one of them", v1alpha1.AnnotationProtected)
	}
}

func (c *comparison) compareProfile(mg *eksv1alpha1.FargateProfile) {
	cfg := c.ownConfig(mg, config.AWS)
	want, err := desiredProfile(mg, nil)
	if err != nil {
		// Spec reports it.
		return
	}
	clusterIsKnown := mg.Spec.ForProvider.ClusterName != ""
	if clusterIsKnown {
		what := fmt.Sprintf("profile %q of cluster %s/%s", want.Name, want.Region, want.Cluster)
		c.claimExternal(mg, forProvider+".name", configKeyOf(mg).String(), what)
	}
	if cfg == nil {
		return
	}
	_, err = desiredProfile(mg, cfg.AWS.DefaultTags)
	c.checkNamed(forProvider, err)

	section := *cfg.AWS
	if !clusterIsKnown {
		section.AllowedClusters = nil
	}
	limits := profile.Limits{Config: cfg.String(), AWS: &section, Namespace: mg.Namespace}
	c.check(forProvider, limits.Check(want.Settings, mg.Status.Exemption))
}
