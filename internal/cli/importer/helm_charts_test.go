package importer

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// gatewayManifest returns what Helm makes of Istio's chart gateway.
func gatewayManifest(t *testing.T, version, values string) string {
	t.Helper()
	chart := must(loader.Load(filepath.Join(istiotest.Folder(t, version), "manifests/charts/gateway")))
	given := must(tree.FromJSON(must(yaml.ToJSON([]byte("---\n" + values)))))
	options := common.ReleaseOptions{Name: "edge", Namespace: istioNamespace, IsInstall: true}
	files := must(engine.Engine{}.RenderWithContext(t.Context(), chart, must(util.ToRenderValuesWithSchemaValidation(chart, given, options, common.DefaultCapabilities, true))))
	var documents []string
	for _, name := range tree.Keys(files) {
		if strings.HasSuffix(name, ".yaml") {
			documents = append(documents, files[name])
		}
	}
	return strings.Join(documents, "\n---\n")
}

// TestHelmGatewayRendersTheSame compares the objects of Istio's chart gateway with those of the imported spec.
func TestHelmGatewayRendersTheSame(t *testing.T) {
	for _, version := range []string{"1.29.6", "1.30.3"} {
		charts := must(release.Read(bytes.NewReader(istiotest.Archive(t, version))))
		for name, tc := range map[string]struct{ istiod, values string }{
			"Defaults":      {values: `{}`},
			"Revision":      {istiod: `{revision: a}`, values: `{revision: a, name: istio-ingressgateway, labels: {release: prometheus, team: x}}`},
			"Tag":           {istiod: `{revision: a, revisionTags: [prod]}`, values: `{revision: prod, annotations: {a: b}, strategy: {type: Recreate}}`},
			"EastWest":      {istiod: `{revision: a}`, values: `{networkGateway: east, serviceAccount: {name: other}}`},
			"Egress":        {values: `{service: {type: ClusterIP, selectorLabels: {zone: a}}, autoscaling: {enabled: false}, replicaCount: 3, podDisruptionBudget: {minAvailable: 2}}`},
			"NetworkPolicy": {istiod: `{global: {networkPolicy: {enabled: true}}}`, values: `{global: {networkPolicy: {enabled: true}}}`},
		} {
			t.Run(version+"/"+name, func(t *testing.T) {
				manifest := gatewayManifest(t, version, tc.values)
				file := stored("istiod", tc.istiod) + storedRelease{name: "edge", chart: "gateway", values: tc.values, manifest: manifest}.secret()
				result := must(Import(t.Context(), readText(t, file), Options{IstioVersion: version}))
				spec := tree.Get[tree.Map]((&output{encoded: result.Manifests[0].JSON}).decode().Object, "spec.forProvider.istioOperator")
				mesh := must(render.Render(t.Context(), render.Spec{Operator: raw(spec).Raw}, charts, render.Cluster{}))

				rendered := map[string]tree.Map{}
				for _, o := range mesh.Components[len(mesh.Components)-1].Objects {
					rendered[o.GetKind()] = o.Object
				}
				problems := mesh.Warnings.Lines()
				for _, document := range readText(t, manifest) {
					problems = append(problems, gatewayDifferences(document.Map(), rendered[document.Kind()])...)
					delete(rendered, document.Kind())
				}
				problems = append(problems, tree.Keys(rendered)...)
				if len(problems) > 0 {
					t.Errorf("warnings, differences and added objects:\n%s", strings.Join(problems, "\n"))
				}
			})
		}
	}
}

func gatewayDifferences(helms, ours tree.Map) []string {
	helms, _ = withoutNulls(helms).(tree.Map)
	ours, _ = withoutNulls(ours).(tree.Map)
	var all []string
	for _, d := range slices.Concat(install.Compare(helms, ours), install.Compare(ours, helms)) {
		label, isLabel := strings.CutPrefix(d.Path, "metadata.labels.")
		addsRelease := label == "release" && d.Have == nil
		chartsOwn := install.IsInstallerKey(label) || label == render.LabelRevision || addsRelease
		// The provider keeps this label as it is.
		kept := strings.HasSuffix(d.Path, "app.kubernetes.io/instance")
		bookkeeping := isLabel && chartsOwn
		if !kept && !bookkeeping {
			all = append(all, fmt.Sprintf("%s %v", helms["kind"], d))
		}
	}
	return all
}

// A listedCluster has Istio's CRDs. It records the queries for Secrets.
type listedCluster struct {
	resources []input.Resource
	secrets   []input.Query
}

func (*listedCluster) Serves(schema.GroupKind) bool { return true }

func (c *listedCluster) List(_ context.Context, q input.Query) ([]input.Resource, error) {
	if q.Kind == secretKind {
		c.secrets = append(c.secrets, q)
	}
	return slices.DeleteFunc(slices.Clone(c.resources), func(r input.Resource) bool { return kindOf(r) != q.Kind }), nil
}

func TestGatherFetchesOnlyIstiosReleases(t *testing.T) {
	cluster := &listedCluster{resources: readText(t, stored("istiod", "")+tagOf("a")+`---
{apiVersion: apps/v1, kind: Deployment, metadata: {annotations: {meta.helm.sh/release-name: istiod, meta.helm.sh/release-namespace: istio-system}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {annotations: {meta.helm.sh/release-name: "a,b", meta.helm.sh/release-namespace: istio-system}}}`)}
	var kinds []string
	for _, r := range must(Gather(t.Context(), cluster, "")) {
		kinds = append(kinds, r.Kind())
	}
	if diff := cmp.Diff([]string{"Secret", "MutatingWebhookConfiguration"}, kinds); diff != "" {
		t.Errorf("what was gathered: -want, +got:\n%s", diff)
	}
	want := []input.Query{{Kind: secretKind, Namespace: istioNamespace, Selector: "owner=helm,status!=superseded,name=istiod"}}
	if diff := cmp.Diff(want, cluster.secrets); diff != "" {
		t.Errorf("the queries for Secrets: -want, +got:\n%s", diff)
	}
}
