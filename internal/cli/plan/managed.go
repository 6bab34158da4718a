package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
	"github.com/providerappstack/provider-appstack/internal/eks"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/near"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
)

// maxSuggestions bounds the searches for a near name, each of which visits every name.
const maxSuggestions = 20

// A step adds to a resource's plan. It returns an error only if the plan cannot be made.
type step func(ctx context.Context, p *planner, e *edit) error

// A kind is all that differs between the plans of managed kinds.
type kind struct {
	// section is the part of the config that the kind needs, if any.
	section config.Section
	// references is optional.
	references func(client.Object) []reference.Field
	// decide plans for a resource that stays, and deletion for one that takes its external object along.
	decide, deletion step
}

var kinds = map[live.Kind]kind{
	live.FargateProfile:  {config.AWS, referencesOf(eks.References), typed(decideProfile), profileDeletion},
	live.ServiceInstance: {config.ServiceManager, nil, typed(decideInstance), instanceDeletion},
	live.ServiceBinding:  {config.ServiceManager, referencesOf(btp.BindingReferences), typed(decideBinding), credentialDeletion},
	live.SearchCluster:   {config.Kubernetes, nil, typed(decideSearchCluster), searchClusterDeletion},
	live.ControlPlane:    {config.Kubernetes, nil, typed(decideControlPlane), controlPlaneDeletion},
	live.Association:     {"", referencesOf(grant.References), typed(decideAssociation), credentialDeletion},
}

// typed gives a kind's function the resource before and after. The first is nil for a new one.
func typed[T live.Managed](decide func(ctx context.Context, p *planner, e *edit, before, after T) error) step {
	return func(ctx context.Context, p *planner, e *edit) error {
		before, _ := e.before.(T)
		after, _ := e.after.(T)
		return decide(ctx, p, e, before, after)
	}
}

func referencesOf[T live.Managed](fields func(T) []reference.Field) func(client.Object) []reference.Field {
	return func(o client.Object) []reference.Field {
		mg, _ := o.(T)
		return fields(mg)
	}
}

// decideManaged takes a resource through the steps of a reconcile.
func (p *planner) decideManaged(ctx context.Context, e *edit) error {
	mg, _ := e.after.(live.Managed)
	mg.GetObjectKind().SetGroupVersionKind(e.key.Kind.GroupVersionKind)
	switch {
	case meta.WasDeleted(mg):
		e.effectf("It is being deleted. Apply it again once it has gone.")
		return nil
	case !e.edited() && !p.affected(ctx, mg):
		return nil
	}

	e.checkSpec()
	p.resolveReferences(ctx, e, mg)
	for _, step := range []func(context.Context, *edit, live.Managed) error{p.findConfig, p.checkSecretName, p.decideKind} {
		if e.Action == Refused {
			break
		}
		if err := step(ctx, e, mg); err != nil {
			return err
		}
	}

	failsAlready := !e.edited() && e.Action == Refused && isRefused(e.before)
	switch {
	case failsAlready:
		e.Action = None
		e.Effects = []string{}
	case inventory.IsPaused(mg) && !e.despitePause && e.Action != None:
		e.Effects = slices.Insert(e.Effects, 0, "It is paused, so nothing happens now. Once it is resumed, the action is "+string(e.Action)+".")
		e.Action = None
	}
	return nil
}

func (p *planner) decideKind(ctx context.Context, e *edit, mg live.Managed) error {
	if err := kinds[e.key.Kind].decide(ctx, p, e); err != nil || e.before == nil {
		return err
	}
	_, hasCredential := mg.(credentialResource)
	mayBeBehind := inventory.IsPaused(e.oldManaged()) || !carriedOut(e.before)
	if hasCredential && mayBeBehind && e.Action == None && !inventory.IsPaused(mg) {
		e.unknownf("It was paused, or its last edit is not carried out, so its Secret and its labels may yet change.")
	}
	claim := e.config.Claim(mg)
	hasOnlyObserved := e.before.GetAnnotations()[v1alpha1.AnnotationAccount] == "" && isTrue(e.before, xpv2.TypeReady)
	switch {
	case claim.ReadOnly:
	case hasOnlyObserved && claim.Adopt != "":
		e.do(Adopt)
		e.effectf("It begins to manage what it has only observed.")
	case claim.TakeOver != "" && e.changes(annotation(v1alpha1.AnnotationTakeOverFrom)):
		e.unknownf("Only the external system can tell whether %s has anything to take over.", claim.TakeOver)
	}
	if claim.Adopt != "" && claim.Adopt != meta.GetExternalName(e.before) {
		e.unknownf("Only the external system can tell what the external name %s leads to.", claim.Adopt)
	}
	return nil
}

// oldManaged returns the resource before the edit, which must exist.
func (e *edit) oldManaged() live.Managed {
	mg, _ := e.before.(live.Managed)
	return mg
}

func annotation(key string) string { return "metadata.annotations[" + key + "]" }

// resolveReferences fills in the fields that the provider would, from what the user may read.
func (p *planner) resolveReferences(ctx context.Context, e *edit, mg live.Managed) {
	fields := kinds[e.key.Kind].references
	if fields == nil {
		return
	}
	switch err := reference.NewResolver(p.cluster, p.cluster.RESTMapper(), nil).Resolve(ctx, mg, fields(mg)); {
	case fault.Is(err, fault.Waiting):
		e.unknownf("What a reference leads to is not known yet: %s.", err)
	case err != nil:
		// The error may come from the user's rights, which are not the provider's.
		e.unknownf("A reference could not be followed with your rights, so the plan keeps its last value.")
	}
}

// findConfig sets the config that the resource acts through, and refuses what that does not allow.
func (p *planner) findConfig(ctx context.Context, e *edit, mg live.Managed) error {
	e.config = &config.Config{Trusted: true}
	e.config.OwnerID = mg.GetAnnotations()[v1alpha1.AnnotationOwnerID]

	named := mg
	key, hasTarget := inventory.TargetOf(mg)
	if _, isConsumer := mg.(credentialResource); isConsumer && !hasTarget {
		return nil
	}
	if inventory.IsOurs(key) {
		o, err := p.find(ctx, e, key)
		if o == nil {
			return err
		}
		named, _ = o.(live.Managed)
		e.config.Target = named
	}
	o, err := p.find(ctx, e, dependency(named))
	if o == nil {
		return err
	}

	target := e.config.Target
	e.config = config.New(o, named.GetNamespace(), mg.GetNamespace())
	e.config.Target = target
	e.configKnown = true
	for _, key := range inventory.UsedConfigs(e.before) {
		// One that is deleted covers nothing, and a tenant may not read them all.
		if used, _ := p.stored(ctx, key); used != nil {
			e.config.Others = append(e.config.Others, config.New(used, key.Namespace, key.Namespace))
		}
	}
	var sectionErr error
	if section := kinds[e.key.Kind].section; section != "" {
		sectionErr = e.config.Use(section)
	}
	claim := e.config.Claim(mg)
	e.stopsAt(cmp.Or(e.config.Denied, claim.CheckTakeOver(), sectionErr, claim.CheckOwnerID(mg)))
	if e.changes("spec.providerConfigRef") && target == nil {
		e.unknownf("Only a login can tell whether %s leads to the same account.", e.config)
	}
	return nil
}

// find returns a resource's target or config. If there is none, or the user may not read it, the plan says so.
func (p *planner) find(ctx context.Context, e *edit, key live.Key) (client.Object, error) {
	o, err := p.stored(ctx, key)
	switch {
	case live.IsForbidden(err):
		if e.before == nil || e.changes("spec.providerConfigRef") {
			e.unknownf("%s may be missing, or may refuse this resource: %s.", key, err)
		}
		return nil, nil
	case o != nil || err != nil:
		return o, err
	}

	e.refuse(key.String() + " does not exist, and the files do not create it; " + p.adviseOnMissing(ctx, key))
	return nil, nil
}

func (p *planner) adviseOnMissing(ctx context.Context, key live.Key) string {
	const usual = "create it, or name another"
	p.suggestions++
	if p.suggestions > maxSuggestions {
		return usual
	}
	// Whoever may not list them gets no suggestion.
	others, _ := p.list(ctx, key.Kind, key.Namespace)
	var names []string
	for _, other := range slices.Concat(slices.Collect(maps.Keys(others)), slices.Collect(maps.Keys(p.edits))) {
		if other.Kind == key.Kind && other.Namespace == key.Namespace {
			names = append(names, other.Name)
		}
	}
	if meant := near.Name(key.Name, names); meant != "" {
		return "did you mean " + meant + "?"
	}
	return usual
}

// begin plans for a resource that has no external object yet. It reports whether one is to be created.
// system is the subject of a sentence, such as "EKS".
func (e *edit) begin(mg live.Managed, system string) bool {
	adopt := cmp.Or(owner.UserExternalName(mg), mg.GetAnnotations()[v1alpha1.AnnotationTakeOverFrom])
	switch {
	case adopt != "" && policy.ReadOnly(mg):
		e.do(Adopt)
		e.effectf("It only observes %s, and changes nothing.", adopt)
		e.unknownf("Only %s can tell whether that exists, and how it differs.", system)
	case adopt != "":
		e.do(Adopt)
		e.effectf("It takes over %s, and changes what differs from the spec.", adopt)
		e.unknownf("Only %s can tell whether that exists, and how it differs. To see that first, apply it with managementPolicies: [Observe].", system)
	case !policy.Allows(mg, policy.Create):
		e.refuse("it has nothing to observe, and may create nothing; set the annotation " + meta.AnnotationKeyExternalName + ", or allow Create in managementPolicies")
		e.unknownf("Only %s can tell whether something has this resource's owner mark already.", system)
	default:
		e.do(Create)
		return true
	}
	return false
}

// onlyReports plans for differences that the management policies leave alone.
func (e *edit) onlyReports(differences []string) {
	e.effectf("managementPolicies lack Update, so UpToDate only reports this: %s.", strings.Join(differences, "; "))
}

// limitsUnknown notes that a limit of a config that the user may not read could refuse the action.
func (e *edit) limitsUnknown() {
	if !e.configKnown && e.before != nil {
		e.unknownf("You may not read its config, whose limits may refuse this.")
	}
}

// isTrue goes by the latest generation. It is false for nil.
func isTrue(o client.Object, t xpv2.ConditionType) bool {
	mg, isManaged := o.(live.Managed)
	if !isManaged {
		return false
	}
	c := mg.GetCondition(t)
	return c.Status == corev1.ConditionTrue && c.ObservedGeneration == mg.GetGeneration()
}

// carriedOut reports whether the external object is as the resource's spec says.
func carriedOut(o client.Object) bool { return isTrue(o, xpv2.TypeUpToDate) }

func syncedMessage(mg live.Managed) string { return mg.GetCondition(xpv2.TypeSynced).Message }

func isRefused(o client.Object) bool {
	mg, isManaged := o.(live.Managed)
	return isManaged && mg.GetCondition(xpv2.TypeSynced).Reason == xpv2.ConditionReason(fault.Invalid)
}
