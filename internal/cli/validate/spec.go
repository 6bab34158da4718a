package validate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	meshv1alpha1 "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/warning"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	forProvider  = "spec.forProvider"
	fieldName    = "metadata.name"
	fieldConfig  = "spec.providerConfigRef"
	fieldSecret  = "spec.writeConnectionSecretToRef.name" //nolint:gosec // It names a field.
	annotationAt = "metadata.annotations."
)

var (
	// The controllers' messages are written for a condition, so they name their field in words.
	namedAnnotation = regexp.MustCompile(`[Tt]he annotations? ([\w.-]+/[\w-]+)`)
	leadingField    = regexp.MustCompile(`^(?:forProvider\.)?((?:name|tags|rotation|consumers|overrides|objectMetadata)\b[\w.\[\]]*)`)
)

// Spec returns what the controllers would say of a typed object with its defaults, going by its
// spec and its metadata alone. It renders no mesh, and sets no File or Line.
func Spec(o client.Object) []Finding {
	return checkSpec(&Document{Key: live.KeyOf(o), Object: o})
}

func checkSpec(d *Document) []Finding {
	r := &report{about: d}
	for _, w := range warning.OfSpec(d.Object) {
		r.add(Warning, w.Field, w.Message)
	}
	if mg, ok := d.Object.(live.Managed); ok {
		r.checkPolicies(mg)
		r.checkAnnotations(mg)
	}
	if mg, ok := d.Object.(rotation.Resource); ok {
		r.checkRotation(mg)
	}
	switch o := d.Object.(type) {
	case *v1alpha1.ClusterProviderConfig:
		r.checkSections(o.Spec.Settings)
		r.checkTrustedNamespaces(o)
	case *v1alpha1.ProviderConfig:
		r.checkSections(o.Spec.Settings)
		r.checkTenantEndpoint(o.Spec.AWS)
	case *eksv1alpha1.FargateProfile:
		r.checkProfile(o)
	case *btpv1alpha1.ServiceInstance:
		r.checkParameters(o.Spec.ForProvider.BrokerInput)
	case *btpv1alpha1.ServiceBinding:
		r.checkBinding(o)
	case *searchv1alpha1.SearchCluster:
		r.checkSearchCluster(o)
	case *searchv1alpha1.Association:
		r.checkAssociation(o)
	case *meshv1alpha1.ControlPlane:
		r.checkControlPlane(o)
	}
	return r.findings
}

// trustedClaim is mg's claim under the most generous config.
func trustedClaim(mg resource.Managed) owner.Claim { return owner.NewClaim(mg, "owner", true) }

// checkNamed is check at the field or the annotation that the error names, or else at fallback.
func (r *report) checkNamed(fallback string, err error) {
	if err == nil {
		return
	}
	field := fallback
	if match := namedAnnotation.FindStringSubmatch(err.Error()); match != nil {
		field = annotationAt + match[1]
	}
	if match := leadingField.FindStringSubmatch(err.Error()); match != nil {
		field = tree.Field(forProvider, match[1])
	}
	r.check(field, err)
}

func (r *report) checkPolicies(mg live.Managed) {
	given := sets.New(mg.GetManagementPolicies()...)
	if !slices.ContainsFunc(policy.Supported(), given.Equal) {
		r.errorf("spec.managementPolicies", `these policies are not supported; give "*" alone, or Observe with any of the other actions`)
	}
}

func (r *report) checkReferences(fields []reference.Field) {
	for _, f := range fields {
		if err := f.Check(); err != nil {
			r.errorf(forProvider, "cannot resolve %s: %v", f.Name, err)
		}
	}
}

func (r *report) checkRotation(mg rotation.Resource) {
	const field = forProvider + ".rotation"
	spec, annotations := mg.RotationPolicy(), mg.GetAnnotations()
	schedule, scheduleErr := rotation.ParsePolicy(spec, mg.ConsumerSettings())
	_, windowsErr := rotation.ParseWindows(spec)
	_, lastErr := rotation.ParseLastRotation(annotations[v1alpha1.AnnotationLastRotation])
	_, revokeErr := rotation.ParseCutoff(annotations, v1alpha1.AnnotationRevokeBefore, "this resource")
	_, rotateErr := rotation.ParseCutoff(annotations, v1alpha1.AnnotationRotateBefore, "this resource")
	for _, err := range []error{scheduleErr, windowsErr, lastErr, revokeErr, rotateErr} {
		r.checkNamed(field, err)
	}
	if schedule.Every == 0 {
		return
	}
	number := strings.TrimSuffix(string(spec.Every), "m")
	if _, err := strconv.Atoi(number); err == nil && schedule.Every < time.Hour {
		r.warnf(field+".every", "%s means %s minutes, not months; write days, as in 30d, or seconds if it is meant to be so short", spec.Every, number)
	}
}
