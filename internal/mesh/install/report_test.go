package install

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

// managedBy adds an entry to an object's managedFields.
func managedBy(o *object, manager, fields string) *object {
	entry := metav1.ManagedFieldsEntry{Manager: manager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(encode(parse(fields)))}
	o.SetManagedFields(append(o.GetManagedFields(), entry))
	return o
}

func TestDropped(t *testing.T) {
	const (
		annotated = `metadata: {annotations: {a: b}}`
		port      = `spec: {ports: [{port: 80, protocol: TCP, targetPort: 80, nodePort: 30000, appProtocol: h2}]}`
		portKey   = `'k:{"port":80,"protocol":"TCP"}'`
	)
	for name, tc := range map[string]struct{ body, live, ours, others, says string }{
		"Annotation":   {live: annotated, ours: `"f:metadata": {"f:annotations": {"f:a": {}}}`, says: "metadata.annotations.a: want none, have another"},
		"Rendered":     {body: annotated, live: annotated, ours: `"f:metadata": {"f:annotations": {"f:a": {}}}`},
		"AlsoAnothers": {live: annotated, ours: `"f:metadata": {"f:annotations": {"f:a": {}}}`, others: `"f:metadata": {"f:annotations": {"f:a": {}}}`},
		"AppliedEmpty": {live: annotated, ours: `"f:metadata": {"f:annotations": {}}`, others: `"f:metadata": {"f:annotations": {"f:a": {}}}`},
		"AtomicMap":    {live: `spec: {selector: {a: b}}`, ours: `"f:spec": {"f:selector": {}}`, says: "spec.selector: want none, have an entry"},
		"AtomicList":   {live: `spec: {externalIPs: [a]}`, ours: `"f:spec": {"f:externalIPs": {}}`, says: "spec.externalIPs: want none, have a list of 1"},
		"SetItem":      {live: `metadata: {finalizers: [a, b]}`, ours: `"f:metadata": {"f:finalizers": {'v:"b"': {}}}`, says: "metadata.finalizers[b]: want none, have b"},
		"Default":      {live: `spec: {externalTrafficPolicy: Cluster}`, ours: `"f:spec": {"f:externalTrafficPolicy": {}}`},
		"NotDefault":   {live: `spec: {externalTrafficPolicy: Local}`, ours: `"f:spec": {"f:externalTrafficPolicy": {}}`, says: "spec.externalTrafficPolicy: want none, have Local"},
		"FalseIsAValue": {
			live: `spec: {allocateLoadBalancerNodePorts: false}`, ours: `"f:spec": {"f:allocateLoadBalancerNodePorts": {}}`,
			says: "spec.allocateLoadBalancerNodePorts: want none, have false",
		},
		"Item": {live: port, ours: `"f:spec": {"f:ports": {` + portKey + `: {".": {}, "f:port": {}}}}`, says: "spec.ports[80]: want none, have an entry"},
		"FieldOfAnItem": {
			body: `spec: {ports: [{port: 80}]}`, live: port,
			ours: `"f:spec": {"f:ports": {` + portKey + `: {"f:protocol": {}, "f:targetPort": {}, "f:nodePort": {}, "f:appProtocol": {}}}}`,
			says: "spec.ports[80].appProtocol: want none, have h2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			const service = "{apiVersion: v1, kind: Service, "
			live := managedBy(&object{Object: parse(service + tc.live + "}")}, "helm", "{"+tc.ours+"}")
			managedBy(live, "kubectl", "{"+tc.others+"}")
			var report drift.Report
			for _, d := range Dropped(parse(service+tc.body+"}"), live) {
				d.report(&report, Ref{Kind: "K", Name: "n"})
			}
			check(t, "the report", tc.says, strings.TrimPrefix(report.String(), "K n "))
		})
	}
}

func TestReportOrder(t *testing.T) {
	target := small("a", older)
	c := newCluster()
	c.claim = func(claim *owner.Claim) {
		claim.Adopt = "ns/a"
		claim.ReadOnly = true
	}
	istiod := Ref{Kind: kindDeployment, Namespace: "ns", Name: "istiod-a"}
	for _, d := range target.Objects {
		d.Object.SetLabels(map[string]string{labelInstance: "istio"})
		if d.Ref == istiod {
			d.Object.Object["spec"] = parse(`{release: new, template: {spec: {serviceAccountName: new}}}`)
		}
		c.objects[d.Ref] = d.Object.DeepCopy()
	}
	c.objects[edge].SetLabels(map[string]string{labelInstance: "istio", "operator.istio.io/managed": "Reconcile"})
	managedBy(c.objects[edge], "istio-operator", `{"f:metadata": {"f:labels": {"f:operator.istio.io/managed": {}}}}`)
	check(t, "the report of istioctl's labels alone", nil, c.state("a").Plan(target).Drift)

	c.objects[istiod].Object["spec"] = parse(`{release: old, template: {spec: {serviceAccountName: old}}}`)
	c.objects[istiod].SetLabels(map[string]string{labelInstance: "istiod"})
	c.objects[edge].SetAnnotations(map[string]string{"internal": "true", "meta.helm.sh/release-name": "edge", "meta.helm.sh/release-namespace": "ns"})
	managedBy(c.objects[edge], "helm", `{"f:metadata": {"f:annotations": {"f:internal": {}, "f:meta.helm.sh/release-name": {}}}}`)
	check(t, "the report", drift.Report{
		"Service ns/edge metadata.annotations.internal: want none, have another",
		"Deployment ns/istiod-a: its pods restart",
		"Deployment ns/istiod-a spec.template.spec.serviceAccountName: want new, have old (a change of identity)",
		"Deployment ns/istiod-a spec.release: want new, have old",
		"Helm forgets its releases ns/edge",
		"bookkeeping, such as the installer's labels: 3 fields of 2 objects",
	}, c.state("a").Plan(target).Drift)
}

func TestObserverSeesWhatWouldBePruned(t *testing.T) {
	c := newCluster()
	c.converge("a", small("a", older))
	c.claim = func(claim *owner.Claim) { claim.ReadOnly = true }
	plan := c.state("a").Plan(without(small("a", older), edge))
	check(t, "the report", drift.Report{"Service ns/edge: want none, have it"}, plan.Drift)
	check(t, "the plan is empty", true, plan.Empty())
}

func TestReportOfMeshConfig(t *testing.T) {
	var c changes
	c.add(&object{Object: parse(`{kind: ConfigMap, metadata: {name: istio}}`)}, Difference{"data.mesh", "{a: 1, trustDomain: cluster.local}", "{a: 2, trustDomain: corp, ca: {token: hunter2}}"})
	check(t, "the report", drift.Report{
		"ConfigMap istio data.mesh.ca: want none, have an entry",
		"ConfigMap istio data.mesh.trustDomain: want the rendered value, have another (a change of identity)",
		"ConfigMap istio data.mesh.a: want the rendered value, have another",
	}, c.report(nil))
}

func TestLongReportCountsTheRest(t *testing.T) {
	c := changes{restarts: drift.Report{"a restart"}, others: drift.Report{"a change"}, helmReleases: []string{"ns/a"}}
	for i := range 200 {
		c.remove(Ref{Kind: kindService, Name: fmt.Sprintf("%03d", i)})
	}
	report := c.report(nil)
	listed := len(report) - 3
	more := fmt.Sprintf("%d more changes, of which %d are removals", 201-listed, 200-listed)
	check(t, "the end", drift.Report{"a restart", more, "Helm forgets its releases ns/a"}, report[listed:])
	check(t, "it fits in a condition", true, len(report.String()) <= 4096)
}
