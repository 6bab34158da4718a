package render

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/pkg/errors"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/bounded"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

const (
	// releaseName is istioctl's. It is in pods' labels, so another would restart them.
	releaseName = "istio"

	configMap          = "ConfigMap"
	deployment         = "Deployment"
	daemonSet          = "DaemonSet"
	service            = "Service"
	autoscaler         = "HorizontalPodAutoscaler"
	disruptionBudget   = "PodDisruptionBudget"
	mutatingWebhooks   = "MutatingWebhookConfiguration"
	validatingWebhooks = "ValidatingWebhookConfiguration"
)

// applyOrder puts what a pod needs before the pod, and what calls a pod after it. The empty
// string stands for every other kind.
var applyOrder = []string{
	"CustomResourceDefinition", "ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", configMap, "Secret", "",
	service, deployment, daemonSet, autoscaler, disruptionBudget,
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", mutatingWebhooks, validatingWebhooks,
}

// runChart renders a part's chart, and returns the objects in the order to apply them.
func (r *render) runChart(ctx context.Context, p *part) []*unstructured.Unstructured {
	masked, _ := maskValue("", r.valuesFor(p)).(tree.Map)
	files, err := r.execute(ctx, p, mask(p.Namespace, syntax), masked)
	if err != nil {
		cause := strings.Join(strings.Fields(unmask(err.Error())), " ")
		if strings.Contains(cause, "nil pointer") {
			cause += "; remove the null, or the heading with nothing under it, that erases this value"
		}
		r.refusef("", "the chart of %s refuses the values: %s", p.path, cause)
		return nil
	}
	if !r.withinOutputLimit(p, files) {
		return nil
	}
	var objects []*unstructured.Unstructured
	for _, name := range tree.Keys(files) {
		if path.Base(name) == "NOTES.txt" {
			r.reportNotices(unmask(files[name]))
			continue
		}
		parsed, err := parseObjects(files[name])
		if err != nil {
			r.refusef("", "the chart of %s writes no valid YAML in %s (%v); look for a value of the wrong type", p.path, name, err)
			return nil
		}
		objects = append(objects, parsed...)
		if hasConfigMap(files[name]) && isMasked(files[name]) {
			p.masksDocument = true
		}
	}
	rank := func(o *unstructured.Unstructured) int {
		if i := slices.Index(applyOrder, o.GetKind()); i >= 0 {
			return i
		}
		return slices.Index(applyOrder, "")
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}

func (r *render) execute(ctx context.Context, p *part, namespace string, given tree.Map) (map[string]string, error) {
	capabilities := common.DefaultCapabilities.Copy()
	if r.cluster.Version != "" {
		version, err := common.ParseKubeVersion(r.cluster.Version)
		if err != nil {
			return nil, err
		}
		capabilities.KubeVersion = *version
	}
	chart := r.release.Charts[p.chart]
	options := common.ReleaseOptions{Name: releaseName, Namespace: namespace, IsInstall: true}
	// Skip schema validation, because Helm would fetch any URL that a values schema names.
	values, err := util.ToRenderValuesWithSchemaValidation(chart, given, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	funcs := template.FuncMap{"tpl": boundedTpl}
	if p.chart == release.Base {
		maps.Copy(funcs, crdFuncs())
	}
	return engine.Engine{CustomTemplateFuncs: funcs}.RenderWithContext(ctx, chart, values)
}

// boundedTpl replaces Helm's tpl. istiod's chart runs the user's initContainers through tpl,
// and Helm's version has no limit on time or memory.
func boundedTpl(source string, data tree.Map) (string, error) {
	if !strings.Contains(source, "{{") {
		return source, nil
	}
	t, err := bounded.Parse("tpl", unmask(source), bounded.MissingKeyIsEmpty)
	if err != nil {
		return "", err
	}
	// A user's template may compare or encode a value, so it gets the unmasked values.
	if values, ok := data["Values"].(tree.Map); ok {
		data = maps.Clone(data)
		data["Values"] = convertMap(values, unmask)
	}
	out, err := t.Execute(data)
	return mask(strings.ReplaceAll(out, "<no value>", ""), masks), err
}

func (r *render) reportNotices(notes string) {
	for line := range strings.Lines(notes) {
		if notice, ok := strings.CutPrefix(line, "WARNING: "); ok {
			// A notice begins with the quoted path of a value.
			value, _, _ := strings.Cut(strings.TrimPrefix(notice, `"`), `"`)
			r.warnf(r.origin(value, "values"), "%s", notice)
		}
	}
}

func parseObjects(file string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(file)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		object := &unstructured.Unstructured{}
		object.Object, err = parseObject(document)
		if err != nil {
			return nil, err
		}
		if len(object.Object) == 0 {
			continue
		}
		restoreText(object, document)
		if isMasked(string(document)) {
			unmaskObject(object)
		}
		if object.GetKind() == "" || object.GetName() == "" {
			return nil, errors.New("an object has no kind, or no name that is text")
		}
		objects = append(objects, object)
	}
}
