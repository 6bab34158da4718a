package plan

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

func decideAssociation(ctx context.Context, p *planner, e *edit, before, after *searchv1alpha1.Association) error {
	want := after.Spec.ForProvider.Credential
	cluster, _ := e.config.Target.(*searchv1alpha1.SearchCluster)
	clusterBefore := cluster
	if target := p.edits[dependency(after)]; target != nil && cluster != nil {
		clusterBefore, _ = target.before.(*searchv1alpha1.SearchCluster)
	}
	if !p.checkAccess(ctx, e, neededRights(e, before, clusterBefore), neededRights(e, after, cluster)) {
		return nil
	}
	offer, offered := findOffer(e, after, cluster)
	if !offered {
		return nil
	}
	// The Secret has the cluster's address, its version and what it shares.
	target := p.edits[dependency(after)]
	status, version := after.Status.AtProvider, after.Status.AtProvider.Version
	isUnderWay := target.edited() && (target.Action == Update || target.Action == Create)
	if cluster != nil && (isUnderWay || version == "") {
		version = cmp.Or(cluster.Spec.ForProvider.Version, version)
	}
	checkMinVersion(e, after, version)

	if status.ID == "" {
		if e.begin(after, "the search cluster") {
			p.firstCredential(e, after)
		}
		return nil
	}
	had, published := before.Spec.ForProvider.Credential, operator.TypeOf(status.ID)
	have := issued{
		inputs: operator.Inputs(had, offer.Engine), wantedInputs: operator.Inputs(want, offer.Engine),
		static: !operator.IsIssued(published), wantsStatic: !operator.IsIssued(want.Type),
	}
	switch {
	case published != want.Type:
		have.outdated = "its type changes"
	case needsNewCredentialToMove(after):
		have.outdated = "the old one cannot be read again for another Secret"
	}
	if cannotFillSecret(after) {
		e.warn("Secret " + after.SecretName() + " needs a new credential, so this is not Ready until managementPolicies allow Update")
	}
	p.decideCredential(ctx, e, after, have)
	if e.Action == Rotate || e.Action == Delete {
		return nil
	}
	if want.Type == searchv1alpha1.CredentialUser && policy.Allows(after, policy.Update) {
		compareUsers(e, had, want, offer.Engine)
	}
	if version != status.Version || (target.edited() && target.changes("url", "sharedSecrets")) || e.changes("secretTemplate") {
		e.rewritesSecret(after, after.Spec.ForProvider.SecretTemplate != "")
	}
	return nil
}

// needsNewCredentialToMove reports whether the spec names another Secret for a credential that cannot be read back.
func needsNewCredentialToMove(a *searchv1alpha1.Association) bool {
	status := a.Status.AtProvider
	return operator.IsShownOnce(operator.TypeOf(status.ID)) && status.SecretName != a.SecretName()
}

// cannotFillSecret reports whether the provider leaves a newly named Secret alone, since it may not issue what goes in it.
func cannotFillSecret(o client.Object) bool {
	a, isAssociation := o.(*searchv1alpha1.Association)
	return isAssociation && needsNewCredentialToMove(a) && !policy.Allows(a, policy.Update)
}

// neededRights returns what an Association needs on its target, or nil. The cluster is nil for another kind of target.
func neededRights(e *edit, a *searchv1alpha1.Association, cluster *searchv1alpha1.SearchCluster) *access.Target {
	if a == nil || a.Spec.ForProvider.TargetRef == nil || a.Spec.ForProvider.TargetRef.Kind == searchv1alpha1.TargetSecret {
		return nil
	}
	kind := a.Spec.ForProvider.TargetRef.Kind
	key, _ := inventory.TargetOf(a)
	var grants []searchv1alpha1.Grant
	if cluster != nil {
		grants = cluster.Spec.ForProvider.Grants
	}
	links := grant.Links(a, operator.TargetResource(kind).GroupResource(), client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, grants)
	hasHiddenRule := kind == searchv1alpha1.TargetKibana || (kind == searchv1alpha1.TargetSearchCluster && cluster == nil)
	if hasHiddenRule && len(links) > 1 {
		// Whether escalate is needed, and on what, depends on an object that was not read.
		links = links[:1]
		if e.before == nil || e.changes("credential", "serviceAccountName") {
			e.unknownf("These rights go beyond the namespace's own indices. If the cluster is another namespace's, they need a grant or the verb escalate there.")
		}
	}
	return &access.Target{ServiceAccount: a.Spec.ForProvider.ServiceAccountName, Links: links}
}

// findOffer returns what the target may offer, and refuses a credential that no such target can give.
func findOffer(e *edit, a *searchv1alpha1.Association, cluster *searchv1alpha1.SearchCluster) (operator.Offer, bool) {
	want := a.Spec.ForProvider.Credential
	possible := possibleOffers(a, cluster)
	accepting := slices.DeleteFunc(slices.Clone(possible), func(o operator.Offer) bool { return o.Check(want) != nil })
	if len(accepting) == 0 {
		e.stopsAt(possible[0].Check(want))
		return operator.Offer{}, false
	}
	if len(accepting) < len(possible) && (e.before == nil || e.changes("credential")) {
		e.unknownf("Only the target can tell whether it has such a credential.")
	}
	return accepting[0], true
}

func possibleOffers(a *searchv1alpha1.Association, cluster *searchv1alpha1.SearchCluster) []operator.Offer {
	switch {
	case cluster != nil:
		return []operator.Offer{{Engine: operator.For(cluster.Spec.ForProvider.Operator).Traits().Engine}}
	case a.Status.AtProvider.Serverless:
		return []operator.Offer{{Engine: operator.Serverless, HasLogin: true}}
	case a.Spec.ForProvider.TargetRef == nil:
		return operator.PossibleOffers(searchv1alpha1.TargetSearchCluster)
	default:
		return operator.PossibleOffers(a.Spec.ForProvider.TargetRef.Kind)
	}
}

func checkMinVersion(e *edit, a *searchv1alpha1.Association, running string) {
	minVersion := a.Spec.ForProvider.MinVersion
	if minVersion != "" && running != "" && !a.Status.AtProvider.Serverless && !operator.Reached(running, minVersion) {
		e.heldUp = "the target runs " + running + ", which is below minVersion"
		e.warn(e.heldUp + ", so this is not Ready until that is upgraded")
	}
}

func compareUsers(e *edit, had, want searchv1alpha1.Credential, engine operator.Engine) {
	if !carriedOut(e.before) || isRefused(e.before) {
		e.unknownf("Its last edit is not carried out, so only the search cluster can tell which rights the user has.")
	}
	sameRights := operator.Translate(had, engine).String() == operator.Translate(want, engine).String()
	sameRoles := sets.New(had.Roles...).Equal(sets.New(want.Roles...))
	if !sameRights || !sameRoles {
		e.do(Update)
		e.effectf("The user's rights change in place. The password stays, and nothing restarts.")
	}
	if !sameRoles && len(want.Roles) > 0 {
		e.unknownf("Only the search cluster can tell whether it has the roles.")
	}
}
