package validate

import (
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	"github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	fieldParameters     = forProvider + ".parameters"
	fieldParametersFrom = forProvider + ".parametersFrom"
	fieldTemplate       = forProvider + ".secretTemplate"
)

// checkInline checks the parameters that are in the spec itself.
func checkInline(in btpv1alpha1.BrokerInput) error {
	in.ParametersFrom = nil
	parameters, err := payload.ReadParameters(in, nil)
	if err != nil {
		return err
	}
	return parameters.CheckNumbers()
}

func (r *report) checkParameters(in btpv1alpha1.BrokerInput) {
	r.check(fieldParameters, checkInline(in))
	for i := range in.ParametersFrom {
		if slices.Contains(in.ParametersFrom[:i], in.ParametersFrom[i]) {
			r.warnf(tree.Item(fieldParametersFrom, i), "repeats an earlier item, so each of its parameters would be given twice; remove it")
		}
	}
}

func (r *report) checkBinding(mg *btpv1alpha1.ServiceBinding) {
	p := mg.Spec.ForProvider
	r.checkParameters(p.BrokerInput)
	r.checkReferences(btp.BindingReferences(mg))
	template, err := payload.ParseTemplate(p.SecretTemplateDialect, p.SecretTemplate)
	if r.check(fieldTemplate, err) {
		r.check(fieldTemplate, template.Try(payload.Instance{Name: "name", ID: "id", Offering: "offering", Plan: "plan", Tags: []string{"tag"}}))
	}
}

func (c *comparison) compareInstance(mg *btpv1alpha1.ServiceInstance) {
	p, account := mg.Spec.ForProvider, configKeyOf(mg).String()
	if id := owner.UserExternalName(mg); id != "" {
		c.claimExternal(mg, annotationAt+meta.AnnotationKeyExternalName, "", "service instance "+id)
	}
	if p.Name != "" {
		c.claimExternal(mg, forProvider+".name", account, fmt.Sprintf("the service instance named %q", p.Name))
	}

	known := *mg
	known.Spec.ForProvider.BrokerInput = c.knownInput(p.BrokerInput)
	if len(known.Spec.ForProvider.ParametersFrom) > 0 {
		want := instance.NewDesired(&known, trustedClaim(mg), "", c.getSecret)
		c.checkMerged(want.Parameters, want.ParametersErr)
	}

	cfg := c.ownConfig(mg, config.ServiceManager)
	planIsNamed := p.ServiceOfferingName != "" && p.ServicePlanName != ""
	if cfg != nil && planIsNamed {
		plan := &servicemanager.Plan{ID: mg.Status.AtProvider.ServicePlanID, Name: p.ServicePlanName, Offering: &servicemanager.Offering{Name: p.ServiceOfferingName}}
		c.check(forProvider+".servicePlanName", instance.NewLimits(cfg.String(), cfg.ServiceManager).Check(plan, mg.Status.Exemption))
	}
}

func (c *comparison) compareBinding(mg *btpv1alpha1.ServiceBinding) {
	p := mg.Spec.ForProvider
	if id := owner.UserExternalName(mg); id != "" {
		c.claimExternal(mg, annotationAt+meta.AnnotationKeyExternalName, "", "service binding "+id)
	}
	if known := c.knownInput(p.BrokerInput); len(known.ParametersFrom) > 0 {
		c.checkMerged(payload.ReadParameters(known, c.getSecret))
	}

	var target live.Key
	if p.ServiceInstanceRef != nil {
		key := btp.InstanceKey(mg)
		target = live.Key{Kind: live.ServiceInstance, Namespace: key.Namespace, Name: key.Name}
		c.suggestTarget(forProvider+".serviceInstanceRef", target)
	} else {
		target = c.selectOne(forProvider+".serviceInstanceSelector", live.ServiceInstance, p.ServiceInstanceSelector)
	}
	if p.Name != "" && target.Name != "" {
		c.claimExternal(mg, forProvider+".name", "", fmt.Sprintf("the binding named %q of %s", p.Name, target))
	}
	if si, ok := c.object(target).(*btpv1alpha1.ServiceInstance); ok {
		c.checkTargetsConfig(mg, si)
		c.checkTargetManages(forProvider+".serviceInstanceRef", si)
	}
}

// knownInput leaves out the Secrets that are not among the files, and the parameters that Spec refuses.
func (c *comparison) knownInput(in btpv1alpha1.BrokerInput) btpv1alpha1.BrokerInput {
	var known btpv1alpha1.BrokerInput
	for _, from := range in.ParametersFrom {
		if found, _ := c.getSecret(from.SecretKeyRef.Name); found != nil {
			known.ParametersFrom = append(known.ParametersFrom, from)
		}
	}
	if len(known.ParametersFrom) > 0 && checkInline(in) == nil {
		known.Parameters = in.Parameters
	}
	return known
}

func (c *comparison) getSecret(name string) (*corev1.Secret, error) {
	return c.secrets.readable(client.ObjectKey{Namespace: c.about.Key.Namespace, Name: name}), nil
}

func (c *comparison) checkMerged(parameters payload.Parameters, err error) {
	if c.check(fieldParametersFrom, err) {
		c.check(fieldParametersFrom, parameters.CheckNumbers())
	}
}
