package plan

import (
	"cmp"
	"context"
	"reflect"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
)

// sampleReply stands in for the broker's credentials, to compare two layouts of a Secret.
const sampleReply = `{"sample": "value"}`

func decideBinding(ctx context.Context, p *planner, e *edit, before, after *btpv1alpha1.ServiceBinding) error {
	var targetBefore *access.Target
	if before != nil {
		targetBefore = btp.BindingTarget(before)
	}
	parameters := p.parameters(ctx, e)
	if !p.checkAccess(ctx, e, targetBefore, btp.BindingTarget(after)) || e.stopsAt(parameters.err) {
		return nil
	}
	status := after.Status.AtProvider
	if status.ID == "" {
		if e.begin(after, "Service Manager") && !e.stopsAt(parameters.after.CheckNumbers()) {
			p.firstCredential(e, after)
			e.unknownf("Only the broker can tell whether it accepts the binding.")
		}
		return nil
	}

	si := p.boundInstance(e, after)
	issued := issued{
		inputs:       payload.BindingInputs(status.InstanceID, before, parameters.before),
		wantedInputs: payload.BindingInputs(cmp.Or(si.after.Status.AtProvider.ID, status.InstanceID), after, parameters.after),
		guessed:      parameters.partial,
		rebinds:      after.Spec.ForProvider.RebindOnInstanceUpdate && si.newRevision,
	}
	if issued.inputs != issued.wantedInputs && e.stopsAt(parameters.after.CheckNumbers()) {
		return nil
	}
	p.decideCredential(ctx, e, after, issued)
	if e.Action != Rotate && e.Action != Delete {
		compareInPlace(e, before, after, si)
	}
	if si.isUpdated && e.Action != None {
		e.unknownf("What follows from the instance's update happens only if that succeeds.")
	}
	instanceIsBehind := e.config.Target != nil && !carriedOut(si.before)
	if after.Spec.ForProvider.RebindOnInstanceUpdate && (instanceIsBehind || e.changes("rebindOnInstanceUpdate")) {
		e.unknownf("Only Service Manager can tell whether the instance has had, or gets, an update that this binding has not followed. If so, it rotates.")
	}
	return nil
}

// compareInPlace plans the changes that keep the credential.
func compareInPlace(e *edit, before, after *btpv1alpha1.ServiceBinding, si boundInstance) {
	if e.changes("labels") && policy.Allows(after, policy.Update) {
		e.do(Update)
		e.effectf("The binding's labels change. The credential stays.")
	}
	compareSecrets(e, before, after, si)
}

// A boundInstance is a binding's ServiceInstance. Both versions are the same stand-in if the user may not read it.
type boundInstance struct {
	before, after *btpv1alpha1.ServiceInstance
	// isUpdated says that the broker is asked for an update, and newRevision that this is of the plan or the parameters.
	isUpdated, newRevision bool
}

func (p *planner) boundInstance(e *edit, mg *btpv1alpha1.ServiceBinding) boundInstance {
	after, known := e.config.Target.(*btpv1alpha1.ServiceInstance)
	if !known {
		after = &btpv1alpha1.ServiceInstance{}
		after.Name = btp.InstanceKey(mg).Name
	}
	si := boundInstance{before: after, after: after}
	if target := p.edits[dependency(mg)]; target != nil && target.before != nil {
		si.before, _ = target.before.(*btpv1alpha1.ServiceInstance)
		si.isUpdated = target.Action == Update
		si.newRevision = si.isUpdated && target.newRevision
	}
	return si
}

// compareSecrets says whether the Secret gets other keys or values for the same credential.
func compareSecrets(e *edit, before, after *btpv1alpha1.ServiceBinding, si boundInstance) {
	was, wasErr := sampleSecret(before, si.before)
	will, err := sampleSecret(after, si.after)
	if wasErr == nil && err == nil && reflect.DeepEqual(was, will) && !e.changes("secretTemplate") {
		return
	}
	hasTemplate := after.Spec.ForProvider.SecretTemplate != ""
	sameInstance := reflect.DeepEqual(payload.InstanceOf(si.before, before.Spec.ForProvider.InstanceNameFrom), payload.InstanceOf(si.after, after.Spec.ForProvider.InstanceNameFrom))
	switch {
	case !hasTemplate, e.changes("secretTemplate", "secretTemplateDialect"), wasErr == nil && err == nil:
		e.rewritesSecret(after, hasTemplate)
	case !sameInstance || e.changes("secretKey", "secretRootKey"):
		e.unknownf("Only the real credential can tell whether the template then gives another Secret.")
	}
}

func sampleSecret(mg *btpv1alpha1.ServiceBinding, si *btpv1alpha1.ServiceInstance) (secret.Content, error) {
	spec := mg.Spec.ForProvider
	template, err := payload.ParseTemplate(spec.SecretTemplateDialect, spec.SecretTemplate)
	if err != nil {
		return secret.Content{}, err
	}
	shape := payload.Shape{Key: string(spec.SecretKey), RootKey: string(spec.SecretRootKey), Template: template}
	shaped, err := shape.Apply([]byte(sampleReply), payload.InstanceOf(si, spec.InstanceNameFrom))
	return shaped.Content, err
}
