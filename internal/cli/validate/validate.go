// Package validate judges a new resource by the package's CRDs with the API server's
// own validators, so that the CLI needs no cluster and repeats no rule.
package validate

import (
	"context"
	"io/fs"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/package/crds"
)

// A Judge prepares each kind's rules when it first meets the kind. Its zero value is
// ready to use, by one goroutine.
type Judge struct {
	kinds map[schema.GroupKind]*kind
}

type kind struct {
	structure *structural.Structural
	fields    validation.SchemaValidator
	rules     *cel.Validator
}

// load returns nil for a kind that is not the package's.
func load(wanted schema.GroupKind) (*kind, error) {
	content, err := crds.FS.ReadFile(wanted.Group + "_" + strings.ToLower(wanted.Kind) + "s.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(content, &crd); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	k := &kind{}
	if k.structure, err = structural.NewStructural(&props); err != nil {
		return nil, err
	}
	k.rules = cel.NewValidator(k.structure, true, celconfig.PerCallLimit)
	k.fields, _, err = validation.NewSchemaValidator(&props)
	return k, err
}

func (j *Judge) kind(wanted schema.GroupKind) (*kind, error) {
	if k, known := j.kinds[wanted]; known {
		return k, nil
	}
	k, err := load(wanted)
	if err != nil {
		return nil, errors.Wrapf(err, "cannot use the CRD of %s", wanted)
	}
	if j.kinds == nil {
		j.kinds = map[schema.GroupKind]*kind{}
	}
	j.kinds[wanted] = k
	return k, nil
}

// Refusals returns why the API server would not create u, apart from its metadata.
// Kinds that are not the package's have none.
func (j *Judge) Refusals(ctx context.Context, u *unstructured.Unstructured) (field.ErrorList, error) {
	k, err := j.kind(u.GroupVersionKind().GroupKind())
	if k == nil {
		return nil, err
	}
	stored := u.DeepCopy().Object
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, k.structure)
	defaulting.Default(stored, k.structure)
	refusals := append(validation.ValidateCustomResource(nil, stored, k.fields), listtype.ValidateListSetsAndMaps(nil, k.structure, stored)...)
	// The rules count on the schema being met.
	if len(refusals) == 0 && k.rules != nil {
		refusals, _ = k.rules.Validate(ctx, nil, k.structure, stored, nil, celconfig.RuntimeCELCostBudget)
	}
	return refusals, nil
}
