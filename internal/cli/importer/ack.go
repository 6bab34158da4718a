package importer

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// The group of AWS Controllers for Kubernetes (ACK) for EKS, and the annotations that it reads.
const (
	ackGroup = "eks.services.k8s.aws"

	ackPrefix         = "services.k8s.aws/"
	ackRegion         = ackPrefix + "region"
	ackDeletionPolicy = ackPrefix + "deletion-policy"
	ackReadOnly       = ackPrefix + "read-only"

	// These two are on a Namespace.
	ackDefaultRegion         = ackPrefix + "default-region"
	ackDefaultDeletionPolicy = ackGroup + "/deletion-policy"
)

type ackProfile struct {
	Name         string                 `json:"name"`
	Cluster      string                 `json:"clusterName"`
	ClusterRef   *ackReference          `json:"clusterRef"`
	Role         string                 `json:"podExecutionRoleARN"`
	RoleRef      *ackReference          `json:"podExecutionRoleRef"`
	Subnets      []string               `json:"subnets"`
	SubnetRefs   []ackReference         `json:"subnetRefs"`
	Selectors    []v1alpha1.PodSelector `json:"selectors"`
	Tags         appstack.AWSTags       `json:"tags"`
	RequestToken string                 `json:"clientRequestToken"`
}

// ackObserved is where ACK found the profile.
type ackObserved struct {
	ARN    string `json:"arn"`
	Region string `json:"region"`
}

// cluster reads the cluster's name from the profile's ARN, which ends in fargateprofile/<cluster>/<name>/<ID>.
func (a ackObserved) cluster() string {
	parsed, err := arn.Parse(a.ARN)
	if err != nil {
		return ""
	}
	cluster, _, _ := strings.Cut(strings.TrimPrefix(parsed.Resource, "fargateprofile/"), "/")
	return cluster
}

func convertACKProfile(o *object) {
	spec, ok := decode[ackProfile](o, "spec")
	observed, known := decodeSubset[ackObserved](o, "status.ackResourceMetadata")
	if !ok || !known {
		return
	}
	if spec.Name == "" {
		o.failf("spec.name", "is required; if ACK has adopted the profile, import it from the cluster")
		return
	}
	namespace := o.run.related[resourceKey{kind: namespaceKind, name: o.namespace()}]
	defaults := tree.Read[tree.Map](namespace.Node, "metadata.annotations")

	p := v1alpha1.FargateProfileParameters{
		Region:              ackRegionOf(o, observed, defaults),
		ClusterName:         ackCluster.require(o, "spec.clusterRef", spec.ClusterRef, cmp.Or(observed.cluster(), spec.Cluster)),
		PodExecutionRoleArn: appstack.RoleARN(ackRole.require(o, "spec.podExecutionRoleRef", spec.RoleRef, spec.Role)),
		Subnets:             spec.subnets(o),
		Selectors:           spec.Selectors,
		Tags:                spec.Tags,
	}
	if p.Region == "" || p.ClusterName == "" || p.PodExecutionRoleArn == "" {
		return
	}
	if spec.RequestToken != "" {
		o.run.omitted.Insert("spec.clientRequestToken")
	}
	for _, key := range []string{"adopted", "adoption-policy", "adoption-fields"} {
		if _, present := o.takeAnnotation(ackPrefix + key); present {
			o.run.omitted.Insert(ackPrefix + key)
		}
	}
	warnOfACKAccount(o, defaults)
	managed := o.managed(o.run.config(), ackPolicies(o, defaults))
	emitProfile(o, profileMetadata(o, spec.Name), managed, p, origins{
		forProvider: "spec", forProvider + ".podExecutionRoleArn": "spec.podExecutionRoleARN", forProvider + ".region": "metadata.annotations",
	})
}

// ackRegionOf looks for the region in the same order as ACK. ACK's last resort, a flag of its
// controller, is not in the input.
func ackRegionOf(o *object, observed ackObserved, defaults tree.Map) string {
	annotated, _ := o.takeAnnotation(ackRegion)
	region := cmp.Or(observed.Region, annotated, asText(defaults[ackDefaultRegion]))
	if region == "" {
		o.failf("metadata", "names no region; import it from the cluster, or add the annotation %s", ackRegion)
	}
	return region
}

// ackPolicies returns the management policies that match ACK's, or nil if ACK had all of them.
func ackPolicies(o *object, defaults tree.Map) xpv2.ManagementPolicies {
	readOnly, _ := o.takeAnnotation(ackReadOnly)
	annotated, _ := o.takeAnnotation(ackDeletionPolicy)
	deletion := cmp.Or(annotated, asText(defaults[ackDefaultDeletionPolicy]))
	switch {
	case strings.EqualFold(readOnly, "true"):
		o.notef("metadata.annotations."+ackReadOnly, "even with --manage it only observes, as before")
		return onlyObserve()
	case deletion == "":
		o.notef("", "has no deletion policy, so with --manage deleting the resource deletes the profile; if ACK runs with --deletion-policy retain, leave Delete out of managementPolicies")
		return nil
	case deletion == "delete":
		return nil
	default:
		// ACK keeps the profile under any other value.
		o.notef("", "ACK would retain the profile, so with --manage its policies leave out Delete")
		return allButDelete()
	}
}

// warnOfACKAccount warns of the annotations that send ACK to an account other than its own.
func warnOfACKAccount(o *object, defaults tree.Map) {
	for _, key := range []string{"owner-account-id", "team-id", "endpoint-url"} {
		annotated, _ := o.takeAnnotation(ackPrefix + key)
		value := cmp.Or(annotated, asText(defaults[ackPrefix+key]))
		if value != "" {
			o.warnf("", "ACK reaches it through the annotation %s: %s; check that the config leads to the same account, or choose another with --provider-config", ackPrefix+key, value)
		}
	}
}

// leaveACK does not stop the controller, which cannot be paused and also runs clusters and node groups.
func leaveACK(old []*object) []Step {
	return []Step{
		{
			Text:     "Tell ACK's controller to keep the profiles in EKS when their objects go. It can keep running:",
			Commands: kubectl(old, "annotate", ackDeletionPolicy+"=retain --overwrite"),
		},
		{
			Text:     "Check that each shows retain. Otherwise the controller would delete the real thing, so do NOT go on:",
			Commands: kubectl(old, "get", `-o custom-columns='NAME:.metadata.name,POLICY:.metadata.annotations.`+strings.ReplaceAll(ackDeletionPolicy, ".", `\.`)+`'`),
		},
		{Text: "Remove their finalizers, in case the controller no longer runs:", Commands: kubectl(old, "patch", removeFinalizers)},
		{Text: "Delete them:", Commands: kubectl(old, "delete", "--cascade=orphan")},
	}
}
