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

	"github.com/providerappstack/provider-appstack/internal/lib/memo"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/package/crds"
)

// kinds caches the validators, whose CEL rules are slow to compile.
var kinds = memo.New[schema.GroupKind, *kind](64)

type kind struct {
	structure *structural.Structural
	fields    validation.SchemaValidator
	rules     *cel.Validator
}

// validatorsOf returns nil for a kind that is not the provider's.
func validatorsOf(gk schema.GroupKind) (*kind, error) {
	k, err := kinds.Try(gk, func() (*kind, error) { return load(gk) })
	return k, errors.Wrapf(err, "cannot use the CRD of %s", gk)
}

func load(wanted schema.GroupKind) (*kind, error) {
	content, err := crds.FS.ReadFile(wanted.Group + "_" + strings.ToLower(wanted.Kind) + "s.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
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
	k.structure, err = structural.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	k.rules = cel.NewValidator(k.structure, true, celconfig.PerCallLimit)
	k.fields, _, err = validation.NewSchemaValidator(&props)
	return k, err
}

// Create returns the errors for which the API server would refuse to create u, apart from those
// in its metadata. It returns none for a kind that is not the provider's.
func Create(ctx context.Context, u *unstructured.Unstructured) (field.ErrorList, error) {
	k, err := validatorsOf(u.GroupVersionKind().GroupKind())
	if err != nil || k == nil {
		return nil, err
	}
	return k.admit(ctx, u.DeepCopy().Object), nil
}

// admit gives an object its defaults, and validates it.
func (k *kind) admit(ctx context.Context, stored tree.Map) field.ErrorList {
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, k.structure)
	defaulting.Default(stored, k.structure)
	errs := validation.ValidateCustomResource(nil, stored, k.fields)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, k.structure, stored)...)
	// The CEL rules assume that the object fits the schema.
	if len(errs) == 0 && k.rules != nil {
		errs, _ = k.rules.Validate(ctx, nil, k.structure, stored, nil, celconfig.RuntimeCELCostBudget)
	}
	return errs
}
