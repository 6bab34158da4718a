package plan

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	"go.opentelemetry.io/otel/trace/noop"

	meshv1alpha1 "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/observe"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// A FindRelease returns an Istio release. releaseURL is that of the config, and may be empty. An
// Invalid fault says that the provider would get the same answer.
type FindRelease func(ctx context.Context, releaseURL string, pin release.Pin) (*release.Release, error)

type releaseKey struct {
	url string
	pin release.Pin
}

// A meshPlan is the plan for one ControlPlane while it is made.
type meshPlan struct {
	*edit

	// old is nil for a new resource.
	old, next *meshv1alpha1.ControlPlane
	observer  *observe.Observer
	// missing is the first release that could not be had, and missingErr says why.
	missing    release.Pin
	missingErr error
}

func (p *planner) newMeshPlan(e *edit, before, after *meshv1alpha1.ControlPlane, cluster *kube.Cluster) *meshPlan {
	m := &meshPlan{edit: e, old: before, next: after}
	find := func(ctx context.Context, pin release.Pin) (*release.Release, error) {
		url := e.config.ReleaseURL
		found, err := p.releases.get(releaseKey{url, pin}, func() (*release.Release, error) { return p.FindRelease(ctx, url, pin) })
		if err != nil && m.missingErr == nil {
			m.missing = pin
			m.missingErr = err
		}
		return found, err
	}
	m.observer = &observe.Observer{
		Cluster: observe.In(cluster), Resource: after.DeepCopy(), Claim: e.config.Claim(after),
		Release: find, Tracer: noop.Tracer{}, Cache: &observe.Cache{}, Shared: observe.NewShared(),
	}
	return m
}

func decideControlPlane(ctx context.Context, p *planner, e *edit, before, after *meshv1alpha1.ControlPlane) error {
	if e.stopsAt(checkTrusted(e, after)) {
		return nil
	}
	if before != nil && !p.meshMayChange(e, before, after) {
		if isRefused(before) && !carriedOut(before) {
			e.refuse(syncedMessage(before))
		}
		return nil
	}
	own, err := p.ownCluster()
	if err != nil {
		return err
	}

	m := p.newMeshPlan(e, before, after, own)
	why := p.outOfReach(e, after, own)
	if why == nil {
		err = m.fromCluster(ctx)
	}
	if kube.IsForbidden(err) {
		why = err
	}
	if why != nil {
		err = m.fromAcceptedSpec(ctx, why)
	}
	switch {
	case err == nil:
	case m.missingErr != nil:
		m.withoutRelease()
	case fault.Is(err, fault.Waiting):
		m.bySpecAlone()
		e.stopsAt(err)
	case fault.Is(err, fault.Invalid):
		e.refuse(err.Error())
	default:
		return err
	}
	return ctx.Err()
}

// checkTrusted goes by the provider's last answer if the user may not read the config.
func checkTrusted(e *edit, mg *meshv1alpha1.ControlPlane) error {
	if e.configKnown {
		return install.CheckTrusted(e.config.Trusted, mg.Namespace, e.config.String())
	}
	key := dependency(mg)
	refusal := install.CheckTrusted(false, mg.Namespace, (&config.Config{Namespace: key.Namespace, Name: key.Name}).String())
	if strings.Contains(syncedMessage(mg), refusal.Error()) {
		return refusal
	}
	return nil
}

// meshMayChange is false if the provider would decide as it last did. The plan then needs no release.
func (p *planner) meshMayChange(e *edit, before, after *meshv1alpha1.ControlPlane) bool {
	otherSpec := !reflect.DeepEqual(before.Spec.ForProvider, after.Spec.ForProvider)
	otherClaim := e.changes(annotation(meta.AnnotationKeyExternalName), annotation(v1alpha1.AnnotationTakeOverFrom)) || policy.ReadOnly(before) != policy.ReadOnly(after)
	otherConfig := p.changesConfig(e, after, "spec.istio", "spec.kubernetes", "spec.ownerID")
	if otherSpec || otherClaim || otherConfig {
		return true
	}
	mayUnblock := e.changes("spec.managementPolicies", annotation(v1alpha1.AnnotationProtected), annotation(meta.AnnotationKeyReconciliationPaused)) ||
		p.changesConfig(e, after, "spec.trustedNamespaces", "spec.allowedNamespaces")
	return !carriedOut(before) && (mayUnblock || !isInstalled(before))
}

// isInstalled reports whether the status says that a mesh is there.
func isInstalled(mg *meshv1alpha1.ControlPlane) bool {
	return mg != nil && mg.Status.AtProvider.Revision != ""
}

// fromCluster reads and decides as the controller does.
func (m *meshPlan) fromCluster(ctx context.Context) error {
	ob := m.observer
	warnings, err := ob.SetTarget(ctx)
	if err != nil {
		return err
	}
	if err := ob.ReadCluster(ctx); err != nil {
		return err
	}
	ob.Resource.Status.AtProvider.Warnings = warnings.Lines()
	if err := ob.ReadForTarget(ctx); err != nil {
		return err
	}
	if err := m.checkMoved(m.next, ob.Live.Exists()); err != nil {
		return err
	}
	d := m.decide()
	if fault.Is(d.Blocked, fault.Invalid) {
		return d.Blocked
	}
	preview := m.preview(d)
	m.dryRun(ctx, preview.Writes)
	if m.Action != Refused {
		m.conclude(d, preview, ob.Resource.Status.AtProvider.Warnings)
	}
	return nil
}

// fromAcceptedSpec plans without the mesh's objects, which could not be read for some reason.
func (m *meshPlan) fromAcceptedSpec(ctx context.Context, why error) error {
	ob := m.observer
	ob.Offline = true
	warnings, err := ob.SetTarget(ctx)
	if err != nil {
		return err
	}
	var running *install.Target
	switch {
	case !isInstalled(m.old):
		if !m.begin(m.next, "its Kubernetes cluster") {
			return nil
		}
	case ob.Accepted() == nil:
		m.bySpecAlone()
		m.unknownf("Which objects change is not known, since it has no record of an accepted spec, and %s.", why)
		return nil
	default:
		running, _, err = ob.RenderAccepted(ctx)
		if err != nil {
			return err
		}
	}
	ob.Live, err = install.Assume(ob.Claim, running)
	if err != nil {
		return err
	}
	d := m.decide()
	if fault.Is(d.Blocked, fault.Invalid) {
		return d.Blocked
	}
	m.conclude(d, m.preview(d), warnings.Lines())

	// A spec counts as accepted once the provider begins to apply it, or would but for its policies.
	if running != nil && !carriedOut(m.old) && reflect.DeepEqual(ob.Accepted(), &m.old.Spec.ForProvider) {
		m.unknownf("Its last spec is not carried out in full, so only its objects can tell what is left to do.")
		if policy.Allows(m.next, policy.Update) && !isRefused(m.old) {
			m.do(Update)
		}
	}
	if m.Action != None {
		m.unknownf("Its objects were not read, since %s. The plan goes by its specs alone, so it misses other revisions, edits by hand, and what the cluster refuses.", why)
	}
	return nil
}

// decide leaves out the differences that the provider has found it cannot remove, as those of a webhook.
func (m *meshPlan) decide() install.Decision {
	want, have := m.observer.Request(), install.Observed{LiveState: m.observer.Live}
	d := install.Decide(want, have)
	if !carriedOut(m.before) {
		return d
	}
	ignored := false
	for _, w := range d.Writes {
		if w.OnlyUndoesEdit() {
			have.IgnoredDifferences[w.Ref] = w.DifferenceDigest(w.Live)
			ignored = true
		}
	}
	if ignored {
		return install.Decide(want, have)
	}
	return d
}

// preview returns the part of the way to the target that the management policies allow.
func (m *meshPlan) preview(d install.Decision) *install.Preview {
	ob := m.observer
	switch {
	case policy.Allows(m.next, policy.Update), d.Action == install.Create && !ob.Live.Exists():
		return ob.Live.Preview(ob.Target)
	case d.Action == install.Create:
		whole := ob.Live.Preview(ob.Target)
		creations := slices.DeleteFunc(whole.Writes, func(w *install.Write) bool { return w.Live != nil })
		return &install.Preview{Writes: creations, Created: whole.Created}
	default:
		return &install.Preview{}
	}
}

// dryRun asks the cluster about the objects that a spec can make invalid.
func (m *meshPlan) dryRun(ctx context.Context, writes []*install.Write) {
	for _, w := range writes {
		if w.Body == nil || w.Kind == "CustomResourceDefinition" || !isOnlyOurs(w) {
			continue
		}
		ns, resource := m.observer.Locate(w.Ref)
		_, err := ns.DryRunApply(ctx, resource, w.Body, w.Live)
		if !m.afterDryRun(errors.WithMessage(err, w.String())) {
			return
		}
	}
}

// isOnlyOurs is false while an earlier installer has fields that an apply would merge with ours.
// The provider takes those over first, by a write.
func isOnlyOurs(w *install.Write) bool {
	if w.Live == nil {
		return true
	}
	inherited, err := install.InheritFields(w.Live, owner.FieldManager)
	return inherited == nil && err == nil
}

// conclude sets the action, and says what follows.
func (m *meshPlan) conclude(d install.Decision, preview *install.Preview, warnings []string) {
	ob := m.observer
	installed := ob.Live.Exists()
	takesOver := slices.ContainsFunc(ob.Live.Marks(), func(mark owner.Mark) bool { return mark != ob.Claim.Mark })
	switch {
	case !installed && !d.Exists && !policy.Allows(m.next, policy.Create):
		m.refuse("the mesh " + ob.Target.Name() + " does not exist, and may not be created; set the annotation " + meta.AnnotationKeyExternalName + " to adopt one, or allow Create in managementPolicies")
		return
	case !installed && !d.Exists && (ob.Claim.Adopt == "" || !d.Found):
		m.do(Create)
	case !isInstalled(m.old), !ob.Claim.ReadOnly && (takesOver || !installed):
		m.do(Adopt)
		m.effectf("It takes up the mesh %s, which exists.", ob.Target.Name())
	case !preview.Empty(), d.Action == install.Create, d.Action == install.Update:
		m.do(Update)
	}
	m.describe(preview)
	if d.Action == install.Wait && m.Action != None {
		m.effectf("The provider is %s.", d.Blocked)
	}
	if !policy.Allows(m.next, policy.Update) && m.Action != Create && len(d.Drift) > 0 {
		m.onlyReports(cut(d.Drift))
	}
	for _, warning := range warnings {
		m.warnIfNew(warning, m.next.Status.AtProvider.Warnings)
	}
}

// withoutRelease makes the checks that need no charts.
func (m *meshPlan) withoutRelease() {
	spec := m.next.Spec.ForProvider
	// A server may refuse the user's address, and not the provider's.
	sameAnswer := m.configKnown && fault.Is(m.missingErr, fault.Invalid) && !errors.Is(m.missingErr, release.ErrNoAccess)
	if sameAnswer && m.missing == (release.Pin{Version: spec.Version, SHA256: spec.ReleaseSHA256}) {
		m.refuse(m.missingErr.Error())
		return
	}
	var tolerated render.Findings
	if accepted := m.observer.Accepted(); accepted != nil && !accepted.Force {
		tolerated, _, _ = render.Check(observe.SpecOf(accepted).Operator, accepted.Version)
	}
	errs, warnings, err := render.Check(observe.SpecOf(&spec).Operator, spec.Version)
	m.stopsAt(err)
	for _, f := range errs {
		if allowed := f.Forcible && (spec.Force || slices.Contains(tolerated, f)); !allowed {
			m.refuse("istioOperator." + f.String())
		}
	}
	if m.Action == Refused {
		return
	}
	for _, warning := range warnings.Lines() {
		m.warnIfNew(warning, m.next.Status.AtProvider.Warnings)
	}
	m.bySpecAlone()
	m.unknownf("Without Istio %s, the plan cannot tell which objects change, or whether the charts take the spec: %s. Give its folder, archive or mirror as --release.", m.missing.Version, m.missingErr)
}

// bySpecAlone sets the action from whether the spec differs from the one that runs.
func (m *meshPlan) bySpecAlone() {
	if !isInstalled(m.old) {
		m.begin(m.next, "its Kubernetes cluster")
		return
	}
	running, next := *cmp.Or(m.observer.Accepted(), &m.old.Spec.ForProvider), m.next.Spec.ForProvider
	differs := running.Version != next.Version || !reflect.DeepEqual(running.IstioOperator, next.IstioOperator) || !reflect.DeepEqual(running.DefaultRevision, next.DefaultRevision)
	if differs && policy.Allows(m.next, policy.Update) {
		m.do(Update)
		m.describeVersion()
	}
}

func controlPlaneDeletion(ctx context.Context, p *planner, e *edit) error {
	mg, _ := e.before.(*meshv1alpha1.ControlPlane)
	own, err := p.ownCluster()
	if err != nil {
		return err
	}
	// Nothing that a config refuses stops a deletion, so only its cluster and its claim count.
	e.config = &config.Config{Trusted: true}
	e.config.OwnerID = mg.Annotations[v1alpha1.AnnotationOwnerID]
	if o, _ := p.stored(ctx, dependency(mg)); o != nil {
		e.config = config.New(o, mg.Namespace, mg.Namespace)
		e.configKnown = true
	}

	m := p.newMeshPlan(e, mg, mg, own)
	why := p.outOfReach(e, mg, own)
	if why == nil {
		why = m.observer.ReadCluster(ctx)
	}
	if why != nil {
		m.describeUnseenTeardown(why)
		return nil // The status has stood in for the objects.
	}
	preview := m.observer.Live.PreviewTeardown()
	if preview.Empty() {
		e.effectf("It has created nothing.")
	}
	m.describeRemovals(preview)
	return nil
}
