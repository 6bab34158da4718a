package importer

import (
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

const (
	communityProfile = `apiVersion: eks.aws.crossplane.io/v1beta1
kind: FargateProfile
metadata: {name: apps, annotations: {crossplane.io/external-name: fp_Apps, crossplane.io/external-create-succeeded: "2026-01-02T03:04:05Z"}}
spec:
  deletionPolicy: Orphan
  providerConfigRef: {name: prod}
  forProvider:
    region: eu-west-1
    clusterName: demo
    clusterNameRef: {name: demo, policy: {resolve: Always}}
    podExecutionRoleArnSelector: {matchLabels: {role: pods}}
    subnets: [subnet-1]
    subnetRefs: [{name: private}]
    selectors: [{namespace: apps, labels: {compute: fargate}}]
    tags: {team: a}
`
	upjetProfile = `apiVersion: eks.aws.m.upbound.io/v1beta1
kind: FargateProfile
metadata: {name: apps, namespace: a}
spec:
  providerConfigRef: {kind: ProviderConfig, name: own}
  managementPolicies: [Observe, Update]
  initProvider:
    tags: {first: x}
  forProvider:
    region: eu-west-1
    clusterNameSelector: {matchControllerRef: true}
    podExecutionRoleArn: arn:aws:iam::111122223333:role/pods
    podExecutionRoleArnRef: {name: pods, namespace: iam}
    subnetIds: [subnet-1]
    subnetIdRefs: [{name: private}]
    subnetIdSelector: {matchLabels: {access: private}}
    selector: [{namespace: apps}]
    tags: {team: a}
`
	observedProfile = `apiVersion: eks.aws.upbound.io/v1beta1
kind: FargateProfile
metadata: {name: apps, annotations: {crossplane.io/external-name: "demo:fp"}}
spec:
  forProvider: {region: eu-west-1, clusterName: demo, tags: {crossplane-name: apps, "aws:x": z}}
status:
  atProvider: {arn: x, podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods", selector: [{namespace: apps, labels: {}}], subnetIds: [subnet-1], tags: {theirs: x}}
`
)

func TestFargate(t *testing.T) {
	checkAll(t, map[string]conversion{
		"Community": {
			file: communityProfile, options: Options{Namespace: "a", Manage: true}, made: list("FargateProfile a/apps"),
			fields: fields{
				"metadata.annotations": "{crossplane.io/external-name: fp_Apps}",
				"spec": `{managementPolicies: [Observe, Create, Update, LateInitialize], providerConfigRef: {kind: ClusterProviderConfig, name: prod}, forProvider: {
					region: eu-west-1, clusterName: demo, clusterNameRef: {apiVersion: eks.aws.crossplane.io/v1beta1, name: demo, policy: {resolve: Always}},
					podExecutionRoleArnSelector: {apiVersion: iam.aws.crossplane.io/v1beta1, matchLabels: {role: pods}},
					subnets: [subnet-1], subnetRefs: [{apiVersion: ec2.aws.crossplane.io/v1beta1, name: private}],
					selectors: [{namespace: apps, labels: {compute: fargate}}], tags: {team: a}}}`,
			},
			warnings: list("prod is the old provider's config"),
			steps: list("rbac-aws-references.yaml", "kubectl annotate fargateprofiles.eks.aws.crossplane.io apps crossplane.io/paused=true",
				"kubectl patch fargateprofiles.eks.aws.crossplane.io apps", "kubectl delete fargateprofiles.eks.aws.crossplane.io apps --cascade=orphan"),
		},
		"Upjet": {
			file: upjetProfile, options: Options{Manage: true}, made: list("FargateProfile a/apps"),
			fields: fields{
				"metadata.annotations": "{crossplane.io/external-name: apps}",
				"spec": `{managementPolicies: [Observe, Update], providerConfigRef: {kind: ProviderConfig, name: own}, forProvider: {
					region: eu-west-1, clusterNameSelector: {apiVersion: eks.aws.m.upbound.io/v1beta1, matchControllerRef: true},
					podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods", podExecutionRoleArnRef: {apiVersion: iam.aws.m.upbound.io/v1beta1, name: pods},
					subnets: [subnet-1],
					subnetSelector: {apiVersion: ec2.aws.m.upbound.io/v1beta1, matchLabels: {access: private}}, selectors: [{namespace: apps}], tags: {team: a, first: x}}}`,
			},
			warnings: list("spec.initProvider", "matchControllerRef", "in namespace iam cannot be followed from a", "own is the old provider's"),
		},
		"FromItsStatus": {
			file: observedProfile, options: Options{Manage: true}, notes: list("the tag aws:x, the tag crossplane-name"),
			fields: fields{
				"metadata.annotations": "{crossplane.io/external-name: fp}",
				"spec.forProvider":     `{region: eu-west-1, clusterName: demo, podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods", selectors: [{namespace: apps}], subnets: [subnet-1]}`,
			},
		},
		"ConfigFlag": {
			file: communityProfile, options: Options{Config: &xpv2.ProviderConfigReference{Kind: "ProviderConfig", Name: "mine"}},
			fields: fields{"spec.providerConfigRef": "{kind: ProviderConfig, name: mine}"}, warnings: list("the same account"), steps: list("ProviderConfig default/mine"),
		},
		"NoPolicies": {
			file: strings.Replace(observedProfile, "spec:", "spec:\n  managementPolicies: []", 1), options: Options{Manage: true},
			fields: fields{"spec.managementPolicies": "[Observe]"}, warnings: list("pauses the resource"),
		},
		"Composed": {
			file:     strings.Replace(observedProfile, "name: apps,", "name: apps, ownerReferences: [{apiVersion: g/v1, kind: XCluster, name: x, uid: u, controller: true}],", 1),
			warnings: list("XCluster x owns it"),
			steps:    list("Suspend whatever applies", "kubectl annotate", "kubectl patch", "out of their Compositions, which would make them again: apps.", "kubectl delete"),
		},
		"ProviderRef": {
			file:   strings.Replace(communityProfile, "providerConfigRef: {name: prod}", "providerConfigRef: {name: default}\n  providerRef: {name: old}", 1),
			fields: fields{"spec.providerConfigRef": "{kind: ClusterProviderConfig, name: old}"}, warnings: list("spec.providerRef: old is the old provider's config"),
		},
		"OverriddenProviderRef": {
			file:   strings.Replace(communityProfile, "spec:", "spec:\n  providerRef: {name: old}", 1),
			fields: fields{"spec.providerConfigRef.name": "prod"}, warnings: list("prod is the old provider's config"), notes: list("providerConfigRef overrides it"),
		},
		"IllegalName": {file: strings.Replace(observedProfile, "demo:fp", "eks-fp", 1), warnings: list("no profile named eks-fp")},
		"BadRegion":   {file: strings.Replace(communityProfile, "eu-west-1", "REGION", 1), err: list("yaml:8:", "spec.forProvider.region: should match")},
		"NoNamespace": {file: strings.Replace(upjetProfile, "{namespace: apps}", "{labels: {a: b}}", 1), err: list("yaml:17:", "selectors[0].namespace")},
	})
}

func TestReferenceBesideASelector(t *testing.T) {
	type field struct{ value, refs, selector string }
	cluster := field{"clusterName: demo", "clusterNameRef: {%s}", "clusterNameSelector"}
	role := field{`podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods"`, "podExecutionRoleArnRef: {%s}", "podExecutionRoleArnSelector"}
	subnets := field{"subnets: [subnet-1]", "subnetRefs: [{%s}]", "subnetSelector"}
	upjetSubnets := field{"subnetIds: [subnet-1]", "subnetIdRefs: [{%s}]", "subnetIdSelector"}

	cases := map[string]conversion{}
	for group, theirs := range map[string][]field{
		communityGroup: {cluster, role, subnets}, "eks.aws.upbound.io": {cluster, role, upjetSubnets}, "eks.aws.m.upbound.io": {cluster, role, upjetSubnets},
	} {
		for i, ours := range []field{cluster, role, subnets} {
			profile := func(value, ref, policy string) string {
				given := list("region: eu-west-1", fmt.Sprintf(theirs[i].refs, ref), theirs[i].selector+": {matchLabels: {a: b}, policy: {"+policy+"}}")
				if ours != cluster {
					given = append(given, cluster.value)
				}
				return fmt.Sprintf("{apiVersion: %s/v1beta1, kind: FargateProfile, metadata: {name: apps}, spec: {forProvider: {%s, %s}}}", group, strings.Join(given, ", "), value)
			}
			refs, _, _ := strings.Cut(ours.refs, ":")
			value, filledIn, _ := strings.Cut(ours.value, ": ")
			bySelector := fields{"spec.forProvider." + refs: "null", "spec.forProvider." + ours.selector + ".matchLabels": "{a: b}", "spec.forProvider." + value: filledIn}
			byReference := fields{"spec.forProvider." + ours.selector: "null"}
			overridden := list("a reference overrides it")
			name := group + "/" + value

			cases[name+"/FilledIn"] = conversion{file: profile(theirs[i].value, "name: x", ""), fields: bySelector, notes: list("Crossplane fills them in")}
			cases[name+"/AlwaysSelected"] = conversion{file: profile(theirs[i].value, "name: x, policy: {}", "resolve: Always"), fields: bySelector}
			cases[name+"/NotYetResolved"] = conversion{file: profile("", "name: x", ""), fields: byReference, warnings: overridden}
			cases[name+"/WithAPolicy"] = conversion{file: profile(theirs[i].value, "name: x, policy: {resolve: Always}", ""), fields: byReference, warnings: overridden}
		}
	}
	checkAll(t, cases)
}
