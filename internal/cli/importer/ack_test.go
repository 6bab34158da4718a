package importer

import (
	"strings"
	"testing"
)

const (
	fullACK = `apiVersion: eks.services.k8s.aws/v1alpha1
kind: FargateProfile
metadata:
  name: apps
  namespace: a
  annotations: {services.k8s.aws/region: eu-west-1}
spec:
  name: fp-apps
  clusterName: demo
  podExecutionRoleARN: arn:aws:iam::111122223333:role/pods
  selectors: [{namespace: apps, labels: {compute: fargate}}]
  subnets: [subnet-1]
  tags: {team: a}
  clientRequestToken: t
`
	referringACK = `apiVersion: eks.services.k8s.aws/v1alpha1
kind: FargateProfile
metadata: {name: apps, namespace: a, annotations: {services.k8s.aws/region: eu-west-1}}
spec:
  name: fp-apps
  clusterRef: {from: {name: c}}
  podExecutionRoleRef: {from: {name: r, namespace: iam}}
  subnetRefs: [{from: {name: one}}, {from: {name: two}}]
  selectors: [{namespace: apps}]
`
	ackClusterC = "---\n{apiVersion: eks.services.k8s.aws/v1alpha1, kind: Cluster, metadata: {name: c, namespace: a}, spec: {name: demo}}\n"
	ackRoleR    = "---\n{apiVersion: iam.services.k8s.aws/v1alpha1, kind: Role, metadata: {name: r, namespace: iam}, status: {ackResourceMetadata: {arn: 'arn:aws:iam::111122223333:role/pods'}}}\n"
)

func ackSubnetNamed(name string) string {
	return "---\n{apiVersion: ec2.services.k8s.aws/v1alpha1, kind: Subnet, metadata: {name: " + name + ", namespace: a}, status: {subnetID: subnet-" + name + "}}\n"
}

func TestACK(t *testing.T) {
	const (
		policies = "spec.managementPolicies"
		region   = "spec.forProvider.region"
		retains  = "[Observe, Create, Update, LateInitialize]"
		inEU     = "services.k8s.aws/region: eu-west-1"
		status   = "status: {ackResourceMetadata: {region: us-east-1, arn: 'arn:aws:eks:us-east-1:111122223333:fargateprofile/live/fp-apps/id'}}\n"
	)
	annotated := func(annotations string) string { return strings.Replace(fullACK, inEU, annotations, 1) }
	namespace := func(annotations string) string {
		return "---\n{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {" + annotations + "}}}"
	}
	defaults := namespace("services.k8s.aws/default-region: ap-south-1, eks.services.k8s.aws/deletion-policy: retain")
	subnets := ackSubnetNamed("one") + ackSubnetNamed("two")
	manage := Options{Manage: true}
	checkAll(t, map[string]conversion{
		"Everything": {
			file: strings.Replace(annotated(inEU+`, services.k8s.aws/adopted: "true"`), "team: a", "team: a, services.k8s.aws/namespace: a", 1), options: manage, made: list("FargateProfile a/apps"),
			fields: fields{
				"metadata.annotations": "{crossplane.io/external-name: fp-apps}", policies: `["*"]`,
				"spec.forProvider": `{region: eu-west-1, clusterName: demo, podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods",
					selectors: [{namespace: apps, labels: {compute: fargate}}], subnets: [subnet-1], tags: {team: a}}`,
			},
			notes: list("--deletion-policy retain", "spec.clientRequestToken"),
			steps: list("-n a annotate fargateprofiles.eks.services.k8s.aws apps services.k8s.aws/deletion-policy=retain", "each shows retain", "-n a patch", "-n a delete", "Apply the file"),
		},
		"Retained":          {file: annotated(inEU + ", services.k8s.aws/deletion-policy: retain"), options: manage, fields: fields{policies: retains}},
		"ReadOnly":          {file: annotated(inEU + `, services.k8s.aws/read-only: "true"`), options: manage, fields: fields{policies: "[Observe]"}},
		"NamespaceDefaults": {file: annotated("") + defaults, options: manage, fields: fields{region: "ap-south-1", policies: retains}},
		"OverridesDefaults": {file: annotated(inEU+", services.k8s.aws/deletion-policy: delete") + defaults, options: manage, fields: fields{region: "eu-west-1", policies: `["*"]`}},
		"OtherAccount":      {file: fullACK + namespace(`services.k8s.aws/owner-account-id: "444455556666"`), warnings: list("owner-account-id: 444455556666")},
		"NoRegion":          {file: annotated(""), err: list("names no region")},
		"NoName":            {file: strings.Replace(fullACK, "  name: fp-apps\n", "", 1), err: list("spec.name: is required")},
		"NoCluster":         {file: strings.Replace(fullACK, "  clusterName: demo\n", "", 1), err: list("spec.clusterRef: is required")},
		"References": {
			file: referringACK + ackClusterC + ackRoleR + subnets, notes: list("Cluster a/c becomes its value", "Role iam/r becomes its value"),
			fields: fields{"spec.forProvider": `{region: eu-west-1, clusterName: demo, podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods",
				selectors: [{namespace: apps}], subnets: [subnet-one, subnet-two]}`},
		},
		"FromItsStatus": {file: referringACK + status + ackRoleR + subnets, fields: fields{region: "us-east-1", "spec.forProvider.clusterName": "live"}},
		"AbsentSubnet":  {file: referringACK + ackClusterC + ackRoleR + ackSubnetNamed("one"), fields: fields{"spec.forProvider.subnets": "null"}, warnings: list("status.subnetID of Subnet a/two")},
		"AbsentRole":    {file: referringACK + ackClusterC + subnets, err: list("yaml:7:", "of Role iam/r; add that to the input")},
	})
}
