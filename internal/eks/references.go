package eks

import (
	"cmp"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
)

// References lists the fields of a profile that other providers' resources can fill.
func References(mg *eksv1alpha1.FargateProfile) []reference.Field {
	p := &mg.Spec.ForProvider
	return []reference.Field{{
		Name:     "clusterName",
		Target:   target("eks", "Cluster", "to be ACTIVE", clusterName),
		Refs:     reference.One(p.ClusterNameRef),
		Selector: p.ClusterNameSelector,
		Filled:   p.ClusterName != "",
		Fill:     func(v []string) { p.ClusterName = v[0] },
	}, {
		Name:     "podExecutionRoleArn",
		Target:   target("iam", "Role", "to have an ARN", func(u *unstructured.Unstructured) string { return atProvider(u, "arn") }),
		Refs:     reference.One(p.PodExecutionRoleArnRef),
		Selector: p.PodExecutionRoleArnSelector,
		Filled:   p.PodExecutionRoleArn != "",
		Fill:     func(v []string) { p.PodExecutionRoleArn = v1alpha1.RoleARN(v[0]) },
	}, {
		Name:     "subnets",
		Target:   target("ec2", "Subnet", "to have an ID", subnetID),
		Refs:     p.SubnetRefs,
		Selector: p.SubnetSelector,
		Many:     true,
		Filled:   len(p.Subnets) > 0,
		Fill:     func(v []string) { p.Subnets = v },
	}}
}

// target names a kind in provider-upjet-aws, namespaced and not, and in provider-aws.
func target(service, kind, ready string, value func(*unstructured.Unstructured) string) reference.Target {
	return reference.Target{
		Kind:   kind,
		Groups: []string{service + ".aws.m.upbound.io", service + ".aws.upbound.io", service + ".aws.crossplane.io"},
		Value:  value,
		Ready:  ready,
		RBAC:   "cluster/rbac-aws-references.yaml",
	}
}

// clusterName waits for ACTIVE, because a Cluster has its name before it exists.
func clusterName(u *unstructured.Unstructured) string {
	if atProvider(u, "status") != "ACTIVE" {
		return ""
	}
	return cmp.Or(meta.GetExternalName(u), atProvider(u, "id"))
}

func subnetID(u *unstructured.Unstructured) string {
	id := cmp.Or(atProvider(u, "subnetId"), atProvider(u, "id"), meta.GetExternalName(u))
	// Until it is created, a Subnet's external name may be a copy of its own name.
	if id == u.GetName() && atProvider(u, "subnetId") == "" && atProvider(u, "id") == "" {
		return ""
	}
	return id
}

func atProvider(u *unstructured.Unstructured, field string) string {
	value, _, _ := unstructured.NestedString(u.Object, "status", "atProvider", field)
	return value
}
