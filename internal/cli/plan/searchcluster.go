package plan

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// A searchPlan is the plan for one SearchCluster while it is made.
type searchPlan struct {
	*edit

	// old is nil for a new resource.
	old, next *searchv1alpha1.SearchCluster
	operator  operator.Operator
	want      operator.Desired
}

func newSearchPlan(e *edit, before, after *searchv1alpha1.SearchCluster, now time.Time) *searchPlan {
	return &searchPlan{
		edit: e, old: before, next: after,
		operator: operator.For(after.Spec.ForProvider.Operator), want: locate.Desired(after, e.config.Claim(after), now),
	}
}

func decideSearchCluster(ctx context.Context, p *planner, e *edit, before, after *searchv1alpha1.SearchCluster) error {
	own, err := p.ownCluster()
	if err != nil {
		return err
	}
	s := newSearchPlan(e, before, after, p.Now)
	if err := operator.CheckSharedKeys("this cluster", after.Spec.ForProvider.SharedSecrets); err != nil {
		e.warn("its Associations are refused: " + err.Error())
	}
	if why := p.outOfReach(e, after, own); why != nil {
		s.fromStatus(why)
		return nil
	}
	switch found, err := locate.Find(ctx, locate.In(own, e.Namespace), s.operator, s.want.Name, s.want.Claim); {
	case kube.IsForbidden(err):
		s.fromStatus(err)
	case err != nil:
		return err
	default:
		s.fromCluster(ctx, found)
	}
	return nil
}

// object names the operator's object in a sentence.
func (s *searchPlan) object() string { return s.operator.Traits().Kind + " " + s.want.Name }

func (s *searchPlan) owns(live *unstructured.Unstructured) bool {
	return live != nil && s.want.Claim.Owns(operator.MarkOf(live))
}

func (s *searchPlan) fromCluster(ctx context.Context, found *locate.Cluster) {
	if s.stopsAt(s.checkMoved(s.next, s.owns(found.Object))) {
		return
	}
	d, err := operator.Decide(s.want, found.Observed())
	if s.stopsAt(err) {
		return
	}
	// Without overrides, a new object has only fields that every operator takes.
	if d.Action == operator.ActionUpdate || (d.Action == operator.ActionCreate && s.hasOverrides()) {
		s.afterDryRun(found.DryRun(ctx, found.Resource, d.Object))
	}
	switch {
	case s.Action == Refused:
	case found.Object == nil:
		s.create(d)
	default:
		s.update(d, found.Object)
		s.checkCertificate(ctx, found)
	}
}

func (s *searchPlan) hasOverrides() bool {
	overridden := func(pool searchv1alpha1.NodePool) bool { return pool.Overrides != nil }
	return s.want.Spec.Overrides != nil || slices.ContainsFunc(s.want.Spec.NodePools, overridden)
}

// checkCertificate warns of a new URL that the server's certificate does not cover.
func (s *searchPlan) checkCertificate(ctx context.Context, found *locate.Cluster) {
	v, err := s.operator.Read(found.Object)
	if err != nil || s.Action == Refused || !s.changes("url") {
		return
	}
	switch mismatch, err := locate.CertificateWarning(ctx, found.Namespace, v.Service, cmp.Or(s.want.Spec.URL, v.Service.URL())); {
	case err != nil:
		s.unknownf("Only the server's certificate can tell whether it has the URL's host, and %s.", err)
	case mismatch != "":
		s.warnIfNew(mismatch, s.next.Warnings())
	}
}

// fromStatus plans without the operator's object, which could not be read for some reason.
func (s *searchPlan) fromStatus(why error) {
	if s.old == nil || s.old.Status.AtProvider.URL == "" {
		s.beginUnseen(why)
		return
	}
	had := locate.Desired(s.old, s.want.Claim, s.want.Now)
	had.Name = cmp.Or(s.old.Annotations[searchv1alpha1.AnnotationObject], had.Name)
	assumed := operator.Assume(had, s.old.Status.AtProvider.Version)
	if assumed == nil || !carriedOut(s.old) {
		s.fromUnsettledStatus(had, assumed, why)
		return
	}
	d, err := s.decideUnseen(assumed)
	if s.stopsAt(err) {
		return
	}
	s.update(d, assumed)
	if s.Action == Update {
		s.unknownf("%s was not read, since %s. The plan goes by the last spec, so it misses what others have set there, and what the operator's webhook refuses.", s.object(), why)
	}
}

// decideUnseen decides about an object that stands in for the live one, and may be nil.
func (s *searchPlan) decideUnseen(assumed *unstructured.Unstructured) (operator.Decision, error) {
	have := operator.Observed{Object: assumed, Resource: s.operator.Traits().Resources[0]}
	d, err := operator.Decide(s.want, have)
	if err != nil || d.Blocked != nil || s.configKnown {
		return d, err
	}
	untrusted := s.want
	untrusted.Claim.Trusted = false
	if other, _ := operator.Decide(untrusted, have); other.Blocked != nil {
		s.unknownf("You may not read its config, which may refuse this: %s.", other.Blocked)
	}
	return d, nil
}

// beginUnseen plans for a resource that has no object yet.
func (s *searchPlan) beginUnseen(why error) {
	if !s.begin(s.next, "its Kubernetes cluster") {
		return
	}
	d, err := s.decideUnseen(nil)
	if s.stopsAt(err) {
		return
	}
	s.create(d)
	if s.Action == Create {
		s.unknownf("Whether %s is installed, and whether the name is free, is not known, since %s.", s.operator.Traits().Title, why)
	}
}

// fromUnsettledStatus plans for a cluster whose last spec was not carried out. Nothing records the
// spec before that, so the status is all that is known of the object. pending may be nil.
func (s *searchPlan) fromUnsettledStatus(had operator.Desired, pending *unstructured.Unstructured, why error) {
	status := s.old.Status.AtProvider
	running := s.want
	running.Name = had.Name
	wanted := operator.Assume(running, status.Version)
	sameRequest := pending != nil && wanted != nil && reflect.DeepEqual(pending.Object["spec"], wanted.Object["spec"])
	liftsRefusal := s.changes("allowDowngrade", "metadata.annotations", "spec.providerConfigRef", "objectMetadata") || !s.edited()
	if sameRequest && isRefused(s.old) && !liftsRefusal {
		s.refuse(syncedMessage(s.old))
		return
	}

	// This finds what is wrong with the spec itself, and with the step from the version that runs.
	creation := s.want
	creation.MayCreate = true
	if d, _ := operator.Decide(creation, operator.Observed{Resource: s.operator.Traits().Resources[0]}); s.stopsAt(d.Blocked) {
		return
	}
	if running.Spec.Version != "" {
		running.Spec.Version = cmp.Or(status.Version, running.Spec.Version)
	}
	assumed := operator.Assume(running, status.Version)
	d, err := s.decideUnseen(assumed)
	if s.stopsAt(err) {
		return
	}
	s.update(d, assumed)
	if s.Action == Refused || !s.want.MayUpdate {
		return
	}
	v, _ := s.operator.Read(assumed) // Decide has read it.
	if v.Desired() != status.DesiredNodes {
		s.do(Update)
		s.effectf("The cluster goes from %d to %d nodes.", status.DesiredNodes, v.Desired())
	}
	if url := cmp.Or(s.want.Spec.URL, v.Service.URL()); url != status.URL || (sameRequest && !isRefused(s.old)) {
		s.do(Update)
	}
	s.unknownf("Its last edit is not carried out, so only %s can tell what else changes or is refused, and %s.", s.object(), why)
}

// create plans for an object that does not exist.
func (s *searchPlan) create(d operator.Decision) {
	switch {
	case fault.Is(d.Blocked, fault.Invalid):
		s.refuse(d.Blocked.Error())
	case !s.want.MayCreate:
		s.refuse(s.object() + " does not exist, and may not be created; correct the annotation " + meta.AnnotationKeyExternalName + ", or allow Create in managementPolicies")
	case d.Blocked != nil:
		s.do(Create)
		s.effectf("%s is created later: the provider is %s.", s.object(), d.Blocked)
	default:
		s.do(Create)
		v, _ := s.operator.Read(d.Object) // Decide has read it.
		s.effectf("%s is created, with %s.", s.object(), describePools(v.Pools))
		s.addWarnings(d.Object)
	}
}

// update plans for an object that exists.
func (s *searchPlan) update(d operator.Decision, live *unstructured.Unstructured) {
	if fault.Is(d.Blocked, fault.Invalid) {
		s.refuse(d.Blocked.Error())
		return
	}
	takesOver := s.want.MayUpdate && operator.MarkOf(live) != s.want.Claim.Mark
	if takesOver || s.old == nil || s.old.Annotations[searchv1alpha1.AnnotationObject] == "" {
		s.do(Adopt)
		s.effectf("It takes up %s, which exists.", s.object())
	}
	// A removal in several steps is blocked between them.
	if d.Action == operator.ActionUpdate || d.Change != "" {
		preview, err := operator.PreviewUpdate(s.want, live)
		if s.stopsAt(err) {
			return
		}
		s.do(Update)
		s.describe(preview, d)
		s.addWarnings(cmp.Or(d.Object, live))
		return
	}
	switch v, err := s.operator.Read(live); {
	case s.stopsAt(cmp.Or(err, d.Blocked)):
	case v.Rejection != "":
		s.refuse(v.Rejection)
	case len(d.Diff) > 0:
		s.onlyReports(cut(fieldsOf(d.Diff)))
	}
}

// fieldsOf leaves out the values, since those of a pool's config may be secret.
func fieldsOf(report drift.Report) []string {
	var fields []string
	for _, line := range report {
		field, _, _ := strings.Cut(line, ": want ")
		fields = append(fields, field)
	}
	return fields
}

func (s *searchPlan) addWarnings(object *unstructured.Unstructured) {
	v, _ := s.operator.Read(object) // Decide has read it.
	for _, warning := range slices.Concat(v.Warnings, operator.AmountWarnings(object)) {
		s.warnIfNew(warning, s.next.Warnings())
	}
}

func searchClusterDeletion(_ context.Context, _ *planner, e *edit) error {
	mg, _ := e.before.(*searchv1alpha1.SearchCluster)
	name := mg.Annotations[searchv1alpha1.AnnotationObject]
	if name == "" {
		e.effectf("It has created nothing.")
		return nil
	}
	e.effectf("%s %s is deleted, with its %s.", operator.For(mg.Spec.ForProvider.Operator).Traits().Kind, name, nodes(mg.Status.AtProvider.DesiredNodes))
	if mg.Spec.ForProvider.VolumePolicy == searchv1alpha1.VolumesDelete {
		e.effectf("Its volumes are deleted, and all the data on them, since volumePolicy is Delete.")
	} else {
		e.effectf("Its volumes stay, and a cluster of the same name picks them up.")
	}
	return nil
}
