package credentials

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// A Listing is the inventory of a selection.
type Listing struct {
	Items []Item
	// Notes say what the items leave out, or why there are none.
	Notes []string
	// At is the API server's time.
	At time.Time
}

// An Item is a resource with its credentials. A time is nil if there is none.
type Item struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Secret    string `json:"secret"`
	Target    string `json:"target"`
	// Type is an Association's type of credential.
	Type    searchv1alpha1.CredentialType `json:"type"`
	ID      string                        `json:"id"`
	Issued  *metav1.Time                  `json:"issued"`
	Next    *metav1.Time                  `json:"next"`
	Expires *metav1.Time                  `json:"expires"`
	// Retired are the replaced credentials that are still valid.
	Retired []v1alpha1.RetiredCredential `json:"retired"`
	// Consumers is nil if the user may not list pods.
	Consumers []string `json:"consumers"`
	// Reason is the latest that was given for a rotation or a revocation of the resource itself.
	Reason string `json:"reason"`
}

// List fails if it cannot list both kinds, since a review would take a part for the whole.
func List(ctx context.Context, cluster *live.Cluster, s Selection) (*Listing, error) {
	now, err := cluster.Now(ctx)
	if err != nil {
		return nil, err
	}
	v := inventory.New(cluster)
	m, err := s.match(ctx, v)
	if err != nil {
		return nil, err
	}
	if m.isEmpty() && m.targetMissing {
		return nil, errors.New(m.explainEmpty())
	}
	workloads, err := v.Workloads(ctx, m.holders)
	if err != nil {
		return nil, err
	}
	listing := &Listing{At: now}
	if m.isEmpty() {
		listing.Notes = append(listing.Notes, m.explainEmpty())
	}
	for _, hidden := range m.hidden {
		listing.Notes = append(listing.Notes, fmt.Sprintf("%s also holds a credential, and is not listed: %s", hidden.key, hidden.err))
	}
	listing.Notes = slices.Concat(listing.Notes, m.notes, v.Notes())
	for _, holder := range m.holders {
		listing.Items = append(listing.Items, newItem(holder, workloads[live.KeyOf(holder)]))
	}
	return listing, nil
}

func newItem(holder inventory.Holder, consumers []string) Item {
	key, status := live.KeyOf(holder), inventory.RotationOf(holder)
	return Item{
		Kind: key.Kind.Kind, Namespace: key.Namespace, Name: key.Name,
		Secret: output.Line(holder.SecretName()), Target: targetName(holder), Type: typeOf(holder), ID: output.Line(holder.CredentialStatus().ID),
		Issued: issued(holder), Next: nextRotation(holder), Expires: status.Expires,
		Retired: output.OrEmpty(status.Retired), Consumers: consumers, Reason: lastReason(holder),
	}
}

// issued takes the last switch where an earlier release has recorded no time of issue.
func issued(holder inventory.Holder) *metav1.Time {
	status := inventory.RotationOf(holder)
	if status.Issued != nil {
		return status.Issued
	}
	return status.Last
}

// nextRotation returns the earlier of the schedule's time, and of the renewal before an expiry.
func nextRotation(holder inventory.Holder) *metav1.Time {
	status := inventory.RotationOf(holder)
	renews := rotation.Renews(holder.RotationPolicy(), status) && status.RenewAt != nil
	if renews && (status.Next == nil || status.RenewAt.Before(status.Next)) {
		return status.RenewAt
	}
	return status.Next
}

func targetName(holder inventory.Holder) string {
	target, hasTarget := inventory.TargetOf(holder)
	if !hasTarget {
		return ""
	}
	return output.Line(target.String())
}

// typeOf returns "" for a ServiceBinding.
func typeOf(holder inventory.Holder) searchv1alpha1.CredentialType {
	if association, ok := holder.(*searchv1alpha1.Association); ok {
		return association.Spec.ForProvider.Credential.Type
	}
	return ""
}

func lastReason(holder inventory.Holder) string {
	rotated := rotation.ParseJustification(holder.GetAnnotations()[v1alpha1.AnnotationRotateReason])
	revoked := rotation.ParseJustification(holder.GetAnnotations()[v1alpha1.AnnotationRevokeReason])
	// Times in UTC sort as text.
	if rotated.Request > revoked.Request {
		return rotated.Text
	}
	return revoked.Text
}
