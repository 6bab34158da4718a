package servicebinding

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const noun = "service binding"

// An issuer makes one resource's bindings, for one pass.
type issuer struct {
	client   *sm.Client
	bindings *sm.ResourceClient
	mg       *resource
	cfg      *config.Config
	claim    owner.Claim
	secrets  *kube.Secrets
	poll     time.Duration

	// instance is nil with unbound, and the template with untemplated.
	instance                         *boundInstance
	template                         *payload.Template
	parameters                       payload.Parameters
	unbound, untemplated, unreadable error

	// existing is the data of the binding's Secret, whoever wrote it.
	existing map[string][]byte

	// unadopted is the refusal of the external name.
	unadopted error
	digest    string

	objects map[string]*sm.Object
	mends   map[string][]sm.LabelChange
}

func (i *issuer) Resolve(ctx context.Context) credential.Inputs {
	spec := i.mg.Spec.ForProvider
	i.template, i.untemplated = payload.ParseTemplate(spec.SecretTemplateDialect, spec.SecretTemplate)
	// The Secret's writer reports a failure to read it.
	if existing, err := i.secrets.In(ctx, i.mg.Namespace)(i.mg.SecretName()); err == nil {
		i.existing = existing.Data
	}
	i.parameters, i.unreadable = payload.ReadParameters(spec.BrokerInput, i.secrets.In(ctx, i.mg.Namespace))
	inputs := credential.Inputs{Rebind: spec.RebindOnInstanceUpdate}
	if i.instance, i.unbound = i.findInstance(ctx); i.unbound != nil {
		return inputs
	}
	if inputs.Revision = i.instance.revision(); i.unreadable == nil {
		i.digest = owner.Hash(i.instance.object.ID, string(spec.Name), i.parameters.Digest())
		inputs.Digest = i.digest
	}
	return inputs
}

// Check implements credential.Issuer.
func (i *issuer) Check(ctx context.Context, next *rotation.Stamp) error {
	if err := i.checkSpec(); err != nil || next == nil {
		return err
	}
	return i.checkIssue(ctx, *next)
}

func (i *issuer) checkSpec() error {
	return cmp.Or(i.unadopted, i.untemplated, i.unreadable, i.unbound)
}

func (i *issuer) List(ctx context.Context, query credential.Query) ([]rotation.Credential, error) {
	known, fresh := query.Published.Record.IDs(), sm.Freshness{Poll: i.poll, MaxAge: query.MaxAge}
	if query.Final {
		// Read only to be kept out of messages.
		i.parameters, _ = payload.ReadParameters(i.mg.Spec.ForProvider.BrokerInput, i.secrets.In(ctx, i.mg.Namespace))
	}
	owned, err := i.bindings.List(ctx, fresh)
	if err != nil {
		return nil, err
	}
	i.objects = map[string]*sm.Object{}
	for _, o := range owned {
		i.objects[o.ID] = o
	}
	named := meta.GetExternalName(i.mg)
	for _, id := range append(known, named) {
		if i.objects[id] != nil {
			continue
		}
		o, err := i.client.Bindings.Get(ctx, id, fresh)
		if err != nil {
			return nil, err
		}
		if o == nil {
			continue
		}
		// A record is only a hint, since whoever can edit the Secret can write one.
		if refusal := i.admit(o, len(owned) > 0 && !slices.Contains(known, id)); refusal == nil {
			i.objects[id] = o
		} else if id == named {
			i.unadopted = refusal
		}
	}
	if query.Final && len(i.objects) == 0 {
		return nil, i.bindings.AwaitRecentCreate()
	}

	var all []rotation.Credential
	for _, id := range slices.Sorted(maps.Keys(i.objects)) {
		all = append(all, i.asCredential(i.objects[id]))
	}
	return all, nil
}

// admit decides on a binding that no list of ours showed. late says that the
// resource has made others, and has no record of this one.
func (i *issuer) admit(o *sm.Object, late bool) error {
	mark := o.Mark(i.claim)
	if err := i.claim.Admit(noun, o.ID, mark); err != nil || i.claim.Owns(mark) {
		return err
	}
	switch shown := i.mg.Status.AtProvider; {
	case late:
		return fault.Invalidf("this resource has a binding already, so it cannot adopt %s; remove the annotation %s, or adopt with a new resource", o.ID, meta.AnnotationKeyExternalName)
	case i.instance != nil && o.InstanceID == i.instance.object.ID, i.instance == nil && o.ID == shown.ID:
		return nil
	default:
		return cmp.Or(i.unbound, fault.Invalidf("%s %s is of another instance than serviceInstanceRef names; correct the annotation %s", noun, o.ID, meta.AnnotationKeyExternalName))
	}
}

func (i *issuer) asCredential(o *sm.Object) rotation.Credential {
	c := rotation.Credential{ID: o.ID, State: rotation.Pending, Stamp: stampOf(o), CreatedAt: o.CreatedAt.Time}
	op := o.LastOperation
	c.CleaningUp, c.CorrelationID = op.CleaningUp(), op.Correlation()
	switch {
	case op.Is(sm.Delete) && op.Running():
		c.State = rotation.Revoking
	case o.Ready:
		c.State = rotation.Ready
	case op.Failed():
		// The broker is quoted only if the secrets that it was sent can be taken out.
		reason := sm.Withheld
		if c.Stamp.Inputs == i.digest {
			reason = op.Reason(i.parameters.Secrets)
		}
		c.State, c.Problem = rotation.Failed, "Service Manager could not create the binding: "+reason
	}
	if c.RevokeFailed = op.Is(sm.Delete) && op.Failed(); c.RevokeFailed {
		c.Problem = "Service Manager could not delete binding " + o.ID + ": " + op.Reason(i.parameters.Secrets)
	}
	return c
}

func stampOf(o *sm.Object) rotation.Stamp {
	return rotation.ParseStamp(cmp.Or(o.Labels[payload.LabelStamp]...))
}

func (i *issuer) Render(id string) (credential.Rendering, error) {
	if err := cmp.Or(i.untemplated, i.unbound); err != nil {
		return credential.Rendering{}, err
	}
	o, spec := i.objects[id], i.mg.Spec.ForProvider
	if mark := o.Mark(i.claim); i.claim.Foreign(mark) {
		return credential.Rendering{}, fault.Invalidf("%s %s belongs to %s, so its credentials are not published; take it over, or use that resource's Secret", noun, id, mark)
	}
	if o.InstanceID != i.instance.object.ID {
		return credential.Rendering{}, fault.Waitingf("waiting to replace %s %s, which is of another instance", noun, id)
	}
	shape := payload.Shape{Key: string(spec.SecretKey), RootKey: string(spec.SecretRootKey), Template: i.template, Existing: i.existing}
	shaped, err := shape.Apply(o.Credentials, i.instance.about(spec.InstanceNameFrom))
	return credential.Rendering(shaped), err
}

func (i *issuer) setStatus(id string) {
	if o, shown := i.objects[id], &i.mg.Status.AtProvider; o != nil {
		shown.Name, shown.InstanceID, shown.SubaccountID = o.Name, o.InstanceID, o.Subaccount()
	}
}

func (i *issuer) draft(stamp rotation.Stamp) sm.Draft {
	mg := i.mg
	labels := payload.ForOperatorPlan(payload.Labels(mg.Spec.ForProvider.Labels, i.claim.Mark), btp.ClusterID(i.cfg), mg.Namespace, mg.Name)
	labels[payload.LabelStamp] = []string{stamp.String()}
	return sm.Draft{
		Name:       payload.BindingName(cmp.Or(string(mg.Spec.ForProvider.Name), payload.DefaultName(mg.Namespace, mg.Name)), i.claim.Mark, stamp.Serial),
		UserNamed:  mg.Spec.ForProvider.Name != "" && stamp.Serial == 1,
		InstanceID: i.instance.object.ID,
		Parameters: i.parameters.JSON,
		Labels:     labels,
	}
}

func (i *issuer) checkIssue(ctx context.Context, stamp rotation.Stamp) error {
	if i.claim.Adopt != "" && len(i.objects) == 0 && i.mg.Status.AtProvider.InstanceID == "" && stamp.Serial == 1 {
		return fault.Invalidf("no %s has the ID %q; correct the annotation %s, or remove it to have one made", noun, i.claim.Adopt, meta.AnnotationKeyExternalName)
	}
	if err := cmp.Or(i.template.Try(i.instance.about(i.mg.Spec.ForProvider.InstanceNameFrom)), i.admitBinding(), i.client.Paused()); err != nil {
		return err
	}
	if err := i.bindings.AwaitLastCreate(); err != nil {
		return err
	}
	// Parameters that a binding has already must not stop its rotation.
	inUse := func(o *sm.Object) bool { return stampOf(o).Inputs == stamp.Inputs }
	if err := i.parameters.CheckNumbers(); err != nil && !slices.ContainsFunc(slices.Collect(maps.Values(i.objects)), inUse) {
		return err
	}
	return i.bindings.CheckName(ctx, i.draft(stamp))
}

func (i *issuer) announce(stamp rotation.Stamp) { i.bindings.AnnotateCreate(i.draft(stamp).Name) }

func (i *issuer) Issue(ctx context.Context, stamp rotation.Stamp) (string, error) {
	o, err := i.bindings.Create(ctx, i.draft(stamp), i.parameters.Secrets)
	if err != nil {
		return "", err
	}
	// The request to reconcile has been met, and the reply is as current as a list.
	i.poll = cmp.Or(i.poll, time.Second)
	return o.ID, nil
}

func (i *issuer) Revoke(ctx context.Context, id string) error {
	return i.client.Bindings.Delete(ctx, i.objects[id])
}

// Drift looks at the labels of the published binding, and at the marks of all.
func (i *issuer) Drift(published rotation.Record) drift.Report {
	var report drift.Report
	var marks []owner.Mark
	i.mends = map[string][]sm.LabelChange{}
	for _, id := range slices.Sorted(maps.Keys(i.objects)) {
		o := i.objects[id]
		if marks = append(marks, o.Mark(i.claim)); o.Busy() || !o.Ready || id != published.Published && o.Mark(i.claim) == i.claim.Mark {
			continue
		}
		want := payload.Labels(i.mg.Spec.ForProvider.Labels, i.claim.Mark)
		switch {
		case o.Labels[payload.LabelStamp] != nil:
			want[payload.LabelStamp] = o.Labels[payload.LabelStamp]
		case id == published.Published && i.instance != nil && published.Key != "":
			want[payload.LabelStamp] = []string{rotation.Stamp{Serial: 1, Inputs: published.Inputs, Revision: i.instance.revision(), Key: published.Key}.String()}
		}
		plan := payload.PlanLabels(want, o.Labels)
		if report = append(report, plan.Drift...); policy.Allows(i.mg, policy.Update) && len(plan.Changes) > 0 {
			report, i.mends[id] = append(report, plan.Upkeep...), plan.Changes
		}
	}
	i.claim.CompleteTakeOver(i.mg, marks...)
	return slices.Compact(report)
}

func (i *issuer) Repair(ctx context.Context, except []string) error {
	for _, id := range slices.Sorted(maps.Keys(i.mends)) {
		if slices.Contains(except, id) {
			continue
		}
		if err := i.client.Bindings.Patch(ctx, i.objects[id], sm.Patch{Labels: i.mends[id]}, nil); err != nil {
			return err
		}
	}
	return nil
}
