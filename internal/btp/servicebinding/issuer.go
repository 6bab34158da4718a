package servicebinding

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const noun = "service binding"

// An issuer issues one resource's bindings, for one reconcile.
type issuer struct {
	client   *sm.Client
	bindings *sm.ResourceClient
	mg       *resource
	cfg      *config.Config
	claim    owner.Claim
	maxAge   time.Duration
	// revokeOnly says that the resource is being deleted, or may not use its instance.
	revokeOnly bool

	// Each input is read when a method first needs it, and then kept.
	instance        func() (*boundInstance, error)
	parameters      func() (payload.Parameters, error)
	template        func() (*payload.Template, error)
	instanceSecrets func() (secrets []string, complete bool)
	// secret returns the binding's Secret, whoever wrote it.
	secret func() (*corev1.Secret, error)

	// listed has the bindings that List returned, by ID.
	listed map[string]*sm.Object
	// unmarked has the bindings that have lost their mark, and that the resource may not take back, by ID.
	unmarked map[string]error
	// published is what the Secret held at the last List.
	published credential.Published
	// named is the binding with the external name, unless List found it by its mark.
	named *candidate
	// repairs has the label changes that Drift found, by ID.
	repairs map[string][]sm.LabelChange
}

var (
	_ credential.Issuer   = (*issuer)(nil)
	_ credential.Repairer = (*issuer)(nil)
)

// newIssuer makes no calls. The inputs are read with ctx, which lasts for the reconcile.
func newIssuer(ctx context.Context, env *lifecycle.Env, req lifecycle.Request[*resource, state], manager *sm.Client) *issuer {
	mg, spec := req.Resource, req.Resource.Spec.ForProvider
	claim := req.Config.Claim(mg)
	i := &issuer{
		client:     manager,
		bindings:   manager.Bindings.For(mg, claim, &req.State.serviceManager),
		mg:         mg,
		cfg:        req.Config,
		claim:      claim,
		maxAge:     env.MaxAge(mg),
		revokeOnly: meta.WasDeleted(mg) || req.Access.Err != nil,
	}
	getSecret := env.Secrets.In(ctx, mg.Namespace)
	i.instance = sync.OnceValues(func() (*boundInstance, error) { return i.findInstance(ctx) })
	i.parameters = sync.OnceValues(func() (payload.Parameters, error) { return payload.ReadParameters(spec.BrokerInput, getSecret) })
	i.template = sync.OnceValues(func() (*payload.Template, error) {
		return payload.ParseTemplate(spec.SecretTemplateDialect, spec.SecretTemplate)
	})
	i.secret = sync.OnceValues(func() (*corev1.Secret, error) { return getSecret(mg.SecretName()) })
	i.instanceSecrets = sync.OnceValues(func() ([]string, bool) { return readInstanceSecrets(ctx, env, req.Config) })
	scope.From(ctx).Hide(i.secrets)
	return i
}

// secrets returns those of the resource's parameters, of its instance's, and of all its bindings.
func (i *issuer) secrets() []string {
	// If they cannot be read, knowsParameters keeps the broker from being quoted.
	parameters, _ := i.parameters()
	ofInstance, _ := i.instanceSecrets()
	all := slices.Concat(parameters.Secrets, ofInstance)
	for _, o := range i.listed {
		all = append(all, o.Secrets()...)
	}
	return all
}

// knowsParameters reports whether o and its instance have the present parameters, as far as can be told.
func (i *issuer) knowsParameters(o *sm.Object) bool {
	parameters, err := i.parameters()
	_, knowsInstance := i.instanceSecrets()
	same := stampOf(o).Inputs == payload.BindingInputs(o.InstanceID, i.mg, parameters)
	if stampOf(o).Inputs == "" {
		same = len(parameters.Secrets) == 0
	}
	return err == nil && knowsInstance && same
}

// Resolve leaves out what it cannot read, so that revocation goes on. Check reports the errors.
func (i *issuer) Resolve(context.Context) credential.Inputs {
	inputs := credential.Inputs{Rebind: i.mg.Spec.ForProvider.RebindOnInstanceUpdate}
	parameters, parametersErr := i.parameters()
	bound, err := i.instance()
	if err != nil {
		return inputs
	}
	inputs.Revision = bound.revision()
	if parametersErr == nil {
		inputs.Digest = payload.BindingInputs(bound.object.ID, i.mg, parameters)
	}
	return inputs
}

func (i *issuer) Check(ctx context.Context, next *rotation.Stamp) error {
	template, templateErr := i.template()
	parameters, parametersErr := i.parameters()
	bound, instanceErr := i.instance()
	var adoptionErr error
	if i.named != nil {
		adoptionErr = i.checkOwnership(*i.named)
	}
	if ids := slices.Sorted(maps.Keys(i.unmarked)); len(ids) > 0 {
		adoptionErr = i.unmarked[ids[0]]
	}
	if err := cmp.Or(adoptionErr, templateErr, parametersErr, instanceErr); err != nil || next == nil {
		return err
	}

	neverBound := len(i.listed) == 0 && i.mg.Status.AtProvider.InstanceID == "" && next.Serial == 1
	if i.claim.Adopt != "" && neverBound {
		return fault.Invalidf("no %s has the ID %q; correct the annotation %s, or remove it to have one made", noun, i.claim.Adopt, meta.AnnotationKeyExternalName)
	}
	if err := template.Try(bound.templateData(i.mg.Spec.ForProvider.InstanceNameFrom)); err != nil {
		return err
	}
	if err := cmp.Or(bound.checkBindable(len(i.listed) > 0), i.client.Paused(), i.bindings.AwaitLastCreate()); err != nil {
		return err
	}
	// Parameters that a binding has already must not stop its rotation.
	inUse := slices.ContainsFunc(i.sorted(), func(o *sm.Object) bool { return stampOf(o).Inputs == next.Inputs })
	if err := parameters.CheckNumbers(); err != nil && !inUse {
		return err
	}
	return i.bindings.CheckName(ctx, i.draft(*next, bound, parameters))
}

func (i *issuer) Issue(ctx context.Context, stamp rotation.Stamp) (string, error) {
	parameters, parametersErr := i.parameters()
	bound, instanceErr := i.instance()
	if err := cmp.Or(parametersErr, instanceErr); err != nil {
		return "", err
	}
	o, err := i.bindings.Create(ctx, i.draft(stamp, bound, parameters))
	if err != nil {
		return "", err
	}
	// The reply is as current as a list, so a request to reconcile needs no further call.
	i.maxAge = cmp.Or(i.maxAge, time.Second)
	return o.ID, nil
}

func (i *issuer) draft(stamp rotation.Stamp, bound *boundInstance, parameters payload.Parameters) sm.Draft {
	mg := i.mg
	labels := payload.ForOperatorPlan(payload.Labels(mg.Spec.ForProvider.Labels, i.claim.Mark), btp.ClusterID(i.cfg), mg.Namespace, mg.Name)
	labels[payload.LabelStamp] = []string{stamp.String()}
	return sm.Draft{
		Name:       i.bindingName(stamp),
		UserNamed:  mg.Spec.ForProvider.Name != "" && stamp.Serial == 1,
		InstanceID: bound.object.ID,
		Parameters: parameters.JSON,
		Labels:     labels,
	}
}

func (i *issuer) bindingName(stamp rotation.Stamp) string {
	base := cmp.Or(string(i.mg.Spec.ForProvider.Name), payload.DefaultName(i.mg.Namespace, i.mg.Name))
	return payload.BindingName(base, i.claim.Mark, stamp.Serial)
}

func (i *issuer) Render(id string) (credential.Rendering, error) {
	template, templateErr := i.template()
	bound, instanceErr := i.instance()
	if err := cmp.Or(templateErr, instanceErr); err != nil {
		return credential.Rendering{}, err
	}
	o, spec := i.listed[id], i.mg.Spec.ForProvider
	if mark := o.Mark(i.claim); i.claim.Foreign(mark) {
		return credential.Rendering{}, fault.Invalidf("%s %s belongs to %s, so its credentials are not published; take it over, or use that resource's Secret", noun, id, mark)
	}
	if o.InstanceID != bound.object.ID {
		return credential.Rendering{}, fault.Waitingf("waiting to replace %s %s, which is of another instance", noun, id)
	}
	if !o.HasCredentials() && i.expectsCredentials() {
		return credential.Rendering{}, errors.Errorf("Service Manager shows %s %s without credentials, so it is not published; if the service no longer gives any, delete this resource and create it again", noun, id)
	}
	shape := payload.Shape{Key: string(spec.SecretKey), RootKey: string(spec.SecretRootKey), Template: template}
	// The Secret's writer reports a failure to read it.
	if existing, err := i.secret(); err == nil {
		shape.Existing = existing.Data
	}
	shaped, err := shape.Apply(o.Credentials, bound.templateData(spec.InstanceNameFrom))
	return credential.Rendering(shaped), err
}

// expectsCredentials reports whether the resource's bindings are known to have some. A few
// services give none, so a first binding is published as it is, once a GET has confirmed that.
func (i *issuer) expectsCredentials() bool {
	hadSome := i.published.Record.Fingerprint != "" && !i.published.Intact(payload.NoCredentials())
	return hadSome || slices.ContainsFunc(i.sorted(), (*sm.Object).HasCredentials)
}

func (i *issuer) setStatus(id string) {
	o := i.listed[id]
	if o == nil {
		return
	}
	status := &i.mg.Status.AtProvider
	status.Name = o.Name
	status.InstanceID = o.InstanceID
	status.SubaccountID = o.Subaccount()
}
