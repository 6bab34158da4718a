package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	compositionv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	activationv1alpha1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1alpha1"
	definitionv2 "github.com/crossplane/crossplane/apis/v2/apiextensions/v2"
	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	"github.com/pkg/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A snippet is a YAML document of the examples or the manual.
type snippet struct {
	*unstructured.Unstructured

	place string
}

var yamlBlock = regexp.MustCompile("(?ms)^( *)```ya?ml\n(.*?)^ *```$")

func snippets(e *harness.Env) []snippet {
	e.Helper()
	root := os.DirFS(filepath.Join("..", ".."))
	var all []snippet
	add := func(file string, offset int, source string) {
		documents, err := tree.Parser{}.Parse(source)
		e.Must(errors.Wrapf(err, "%s, after line %d", file, offset))
		for _, d := range documents {
			fields, _ := d.Value().(tree.Map)
			all = append(all, snippet{&unstructured.Unstructured{Object: fields}, fmt.Sprintf("%s:%d", file, offset+d.Line(""))})
			e.Check(harness.Diff("repeated keys in "+file, nil, d.Repeated()))
		}
	}
	for _, top := range []string{"examples", "README.md", "docs"} {
		e.Must(fs.WalkDir(root, top, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(root, file)
			if filepath.Ext(file) == ".yaml" {
				add(file, 0, string(content))
			}
			for _, at := range yamlBlock.FindAllSubmatchIndex(content, -1) {
				add(file, strings.Count(string(content[:at[4]]), "\n"), string(content[at[4]:at[5]]))
			}
			return err
		}))
	}
	return all
}

// A manual checks snippets.
type manual struct {
	*harness.Env

	// crossplane has the kinds that only a real Crossplane serves.
	crossplane *runtime.Scheme
	// whole has the manifests of our own kinds.
	whole []snippet
}

func TestEveryExampleAndManifestInTheManualApplies(t *testing.T) {
	t.Parallel()
	m := &manual{Env: harness.New(t), crossplane: runtime.NewScheme()}
	builder := runtime.NewSchemeBuilder(compositionv1.AddToScheme, activationv1alpha1.AddToScheme, definitionv2.AddToScheme, pkgv1.AddToScheme, pkgv1beta1.AddToScheme)
	m.Must(builder.AddToScheme(m.crossplane))
	all := snippets(m.Env)
	for _, s := range all {
		if strings.HasSuffix(s.GroupVersionKind().Group, v1alpha1.Group) {
			m.whole = append(m.whole, s)
		} else if s.GetKind() == "CompositeResourceDefinition" {
			m.define(s)
		}
	}
	for _, file := range []string{"examples/btp/serviceinstance.yaml", "docs/reference/serviceinstance.md", "docs/guides/canary.md"} {
		if !slices.ContainsFunc(m.whole, func(s snippet) bool { return strings.HasPrefix(s.place, file) }) {
			t.Errorf("no manifest was found in %s", file)
		}
	}
	for _, s := range all {
		if err := m.check(s); err != nil {
			t.Errorf("%s: %v", s.place, err)
		}
	}
}

// define serves a composite's kind with the schema of its definition, as Crossplane would.
func (m *manual) define(s snippet) {
	version, schema := tree.Maps(s.Object, "spec.versions")[0], &apiextensionsv1.JSONSchemaProps{}
	m.Must(tree.Convert(tree.Get[tree.Map](version, "schema.openAPIV3Schema"), schema))
	installKind(m.Env, tree.Get[string](s.Object, "spec.group")+"/"+tree.Get[string](version, "name"), tree.Get[string](s.Object, "spec.names.kind"), schema)
}

func (m *manual) check(s snippet) error {
	typed, unknown := m.crossplane.New(s.GroupVersionKind())
	switch {
	case s.Object["jobs"] != nil:
		// TestPlanForATenant runs the workflow for GitHub Actions.
		return nil
	case s.GetAPIVersion() == "":
		return m.checkFragment(s)
	case unknown == nil:
		return runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(s.Object, typed, true)
	}
	if err := m.validate(s.Unstructured); err != nil {
		return err
	}
	err := tryCreate(m.Env, s.Unstructured)
	if !apimeta.IsNoMatchError(err) {
		return err
	}
	// Another controller's resource is in the manual as something to import.
	document, err := s.MarshalJSON()
	m.Must(err)
	result := runImport(m.Env, string(document))
	if len(result.manifests) == 0 {
		return errors.New("its kind is unknown")
	}
	for _, u := range result.manifests {
		if err := tryCreate(m.Env, u); err != nil {
			return err
		}
	}
	return nil
}

// checkFragment lays some fields over the manifests of their own page, or else of any.
func (m *manual) checkFragment(s snippet) error {
	if s.Object["overlays"] != nil {
		return m.render(tree.At("components.pilot.k8s", s.Object))
	}
	page, _, _ := strings.Cut(s.place, ":")
	bases := slices.DeleteFunc(slices.Clone(m.whole), func(base snippet) bool { return !strings.HasPrefix(base.place, page+":") })
	if len(bases) == 0 {
		bases = m.whole
	}
	var refusals []string
	for _, base := range bases {
		for _, layer := range []tree.Map{s.Object, tree.At("spec", s.Object), tree.At("spec.forProvider", s.Object)} {
			merged := &unstructured.Unstructured{Object: tree.Merge(base.Object, layer)}
			err := tryCreate(m.Env, merged)
			if err == nil {
				err = m.validate(merged)
			}
			if err == nil {
				return nil
			}
			refusals = append(refusals, fmt.Sprintf("over %s: %v", base.place, err))
		}
	}
	return errors.Errorf("the fields fit no manifest:\n%s", strings.Join(refusals, "\n"))
}

// validate wants no error and no warning from appstack validate. Any version of Istio is rendered with one release.
func (m *manual) validate(u *unstructured.Unstructured) error {
	document, err := u.MarshalJSON()
	m.Must(err)
	files, err := validate.Read(m.Context(), []string{input.Stdin}, bytes.NewReader(document), "")
	m.Must(err)
	findings, err := files.Check(m.Context(), func(context.Context, release.Pin) (*release.Release, error) {
		return release.Open(istiotest.Folder(m, "1.30.3"))
	})
	if len(findings) > 0 {
		return errors.Errorf("appstack validate finds %+v", findings)
	}
	return err
}

// render checks an IstioOperator's spec, of which the API server takes any.
func (m *manual) render(spec tree.Map) error {
	rel, err := release.Open(istiotest.Folder(m, "1.30.3"))
	m.Must(err)
	operator, err := json.Marshal(spec)
	m.Must(err)
	mesh, err := render.Render(m.Context(), render.Spec{Operator: operator}, rel, render.Cluster{})
	if err == nil && len(mesh.Warnings) > 0 {
		return mesh.Warnings
	}
	return err
}
