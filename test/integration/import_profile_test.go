package integration

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// As read from a cluster: the user wrote only the selector, and Crossplane filled in the references and the IDs.
const selectingProfile = `
apiVersion: eks.aws.upbound.io/v1beta1
kind: FargateProfile
metadata: {name: apps}
spec:
  forProvider:
    region: ` + region + `
    clusterName: demo
    podExecutionRoleArn: ` + podRole + `
    selector: [{namespace: apps}]
    subnetIdSelector: {matchLabels: {tier: %[1]s-old}}
    subnetIdRefs: [{name: %[1]s-old}]
    subnetIds: [subnet-0a]`

func TestImportedSelectorCanBeEdited(t *testing.T) {
	e := newEKS(t)
	for name, id := range map[string]string{"old": "subnet-0a", "new": "subnet-0b"} {
		e.referent(upjetLegacy, "Subnet", name, id, nil, func(u *unstructured.Unstructured) { u.SetLabels(map[string]string{"tier": u.GetName()}) })
	}
	e.demo.Seed(awssim.Profile{Name: "apps", Role: podRole, Selectors: []awssim.Selector{{Namespace: "apps"}}, Subnets: []string{"subnet-0a"}})
	e.Start()
	runImport(e.Env, fmt.Sprintf(selectingProfile, e.Namespace), "--manage", "-n", e.Namespace, "--provider-config", e.Namespace).apply()
	p := &profile{ObjectMeta: e.Meta("apps")}
	e.AwaitSettled(p)

	e.Edit(p, func() { p.Spec.ForProvider.SubnetSelector.MatchLabels["tier"] = e.ref("new").Name })
	e.Await(p, harness.Invalid("subnets", "onImmutableChange: Replace"))
	e.Edit(p, func() { replaceable(p) })
	e.AwaitSettled(p)
	e.Check(harness.Diff("subnets in EKS", []string{"subnet-0b"}, p.Status.AtProvider.Subnets))
}

const ackManifests = `
apiVersion: eks.services.k8s.aws/v1alpha1
kind: FargateProfile
metadata:
  name: apps
  namespace: $NS
  finalizers: [finalizers.eks.services.k8s.aws/FargateProfile]
  annotations: {services.k8s.aws/region: ` + region + `}
spec:
  name: fp-apps
  clusterRef: {from: {name: main}}
  podExecutionRoleRef: {from: {name: pods, namespace: $NS-iam}}
  subnetRefs: [{from: {name: a}}, {from: {name: b}}]
  selectors: [{namespace: apps}]
  tags: {team: a}
---
{apiVersion: eks.services.k8s.aws/v1alpha1, kind: Cluster, metadata: {name: main, namespace: $NS}, spec: {name: demo}}
---
{apiVersion: iam.services.k8s.aws/v1alpha1, kind: Role, metadata: {name: pods, namespace: $NS-iam}, status: {ackResourceMetadata: {arn: "` + podRole + `"}}}
---
{apiVersion: ec2.services.k8s.aws/v1alpha1, kind: Subnet, metadata: {name: a, namespace: $NS}, status: {subnetID: subnet-0a}}
---
{apiVersion: ec2.services.k8s.aws/v1alpha1, kind: Subnet, metadata: {name: b, namespace: $NS}, status: {subnetID: subnet-0b}}`

func TestImportedACKProfileSurvivesLossOfTrust(t *testing.T) {
	e := eksIn(allNamespaces(t))
	e.NeedGarbageCollection()
	for kind, service := range map[string]string{"FargateProfile": "eks", "Cluster": "eks", "Role": "iam", "Subnet": "ec2"} {
		installKind(e.Env, service+".services.k8s.aws/v1alpha1", kind, nil)
	}
	e.AddNamespace(e.Namespace + "-iam")
	e.Must(e.Apply(ackManifests))
	runKubectl(e.Env, "annotate", "namespace", e.Namespace, "eks.services.k8s.aws/deletion-policy=retain")
	e.seed("fp-apps", map[string]string{"team": "a", "services.k8s.aws/namespace": e.Namespace})
	e.Start()

	p := &profile{ObjectMeta: e.Meta("apps")}
	importLive(e.Env).apply()
	e.AwaitSettled(p)
	e.checkUntouched()

	saved := importLive(e.Env, "--manage")
	saved.release(4)
	e.Check(lacks("a second import", importLive(e.Env).err, "nothing to import"))
	saved.apply()
	saved.finish(1)
	e.Check(harness.Diff("the mark, once the wait has ended", e.mark("apps"), e.tags("fp-apps")[ownerTag]))

	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
	e.Edit(p, func() { p.Spec.ForProvider.Tags["team"] = "b" })
	e.AwaitSettled(p)
	e.Delete(p)
	e.AwaitGone(p)
	e.Check(harness.Diff("tags of the retained profile", map[string]string{"team": "b", "services.k8s.aws/namespace": e.Namespace, ownerTag: e.mark("apps")}, e.tags("fp-apps")))
	e.checkCalls(0, sim.Call{Op: opCreate})
}
