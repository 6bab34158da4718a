// Package access decides whether a resource, the consumer, may use a target in another
// namespace. It asks the API server about the rights of the consumer's ServiceAccount.
package access

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The verbs of a reference across namespaces.
const (
	// Use is needed by every one.
	Use = "use"
	// Escalate is needed for a privileged credential.
	Escalate = "escalate"
)

// A Target is what a consumer acts through, such as the instance of a binding.
type Target struct {
	// Object is empty but for its kind, namespace and name. The consumer uses its provider
	// config. If it is nil, the target has none, and the consumer uses its own.
	Object resource.ModernManaged
	// HoldsCredentials says that the credentials live on the target itself, at an address that
	// the target's namespace chose. The consumer then needs no config once the target is gone.
	HoldsCredentials bool

	// ServiceAccount is the account in the consumer's namespace whose rights are reviewed.
	ServiceAccount string
	Links          []Link
	// MoreLinks returns the links that can be found only by reading the target. It is
	// optional, and is called only if Links are granted.
	MoreLinks func(context.Context) ([]Link, error)
}

// A Link is a right that a consumer needs on an object, if that is in another namespace.
type Link struct {
	Verb     string
	Resource schema.GroupResource
	Key      client.ObjectKey
	// ForOldCredential marks a right that only an old credential needs. Its denial blocks
	// nothing during the grace period, so that the consumer can replace that credential.
	ForOldCredential bool
	// ForEdit marks a right that only an edit needs. Its denial refuses that edit, and the
	// consumer keeps what it had.
	ForEdit bool
	// Advice says how to do without the right, and begins the link's denial. It is optional.
	Advice string
}

// right returns the link without the reason for which it is needed.
func (l Link) right() Link { return Link{Verb: l.Verb, Resource: l.Resource, Key: l.Key} }

// A Review holds the API server's answers for the links of one target.
type Review struct {
	// CrossesNamespaces says that at least one link leads into another namespace.
	CrossesNamespaces bool
	Granted           []Link
	// Denial is the error for the first denied link. A link for an old credential counts only
	// if no other is denied, and OnlyOldCredential is then set.
	Denial            error
	OnlyOldCredential bool
	// NamespaceDeleted says that Denial's namespace is gone or going. ExplainDenial sets it.
	NamespaceDeleted bool
	deniedLink       Link
	// Remark is for a consumer that has access. ExplainGrant sets it.
	Remark string
	// EditDenial is the error for a denied link that is for an edit.
	EditDenial error
	// Err is what kept the remaining links from being reviewed.
	Err error

	// SharedFrom is when the oldest of the grants that the review has shared was asked for. It is zero if there is none.
	SharedFrom time.Time
	shared     []question
	maxAge     time.Duration
}

func (r *Review) blocked() bool { return r.Err != nil || (r.Denial != nil && !r.OnlyOldCredential) }

// Review reviews the links of a consumer in the given namespace.
func (r *Reviewer) Review(ctx context.Context, namespace string, target *Target) Review {
	return r.ReviewSharing(ctx, namespace, target, 0)
}

// ReviewSharing is Review, but takes a grant that the same account got up to maxAge ago in place
// of asking. Nothing may be issued or disclosed on such a review without Confirm.
func (r *Reviewer) ReviewSharing(ctx context.Context, namespace string, target *Target, maxAge time.Duration) Review {
	account := client.ObjectKey{Namespace: namespace, Name: cmp.Or(target.ServiceAccount, "default")}
	review := Review{maxAge: maxAge}
	r.reviewLinks(ctx, &review, account, target.Links)
	if review.blocked() || target.MoreLinks == nil {
		return review
	}
	more, err := target.MoreLinks(ctx)
	review.Err = err
	r.reviewLinks(ctx, &review, account, more)
	return review
}

func (r *Reviewer) reviewLinks(ctx context.Context, review *Review, account client.ObjectKey, links []Link) {
	for _, link := range links {
		if review.blocked() {
			return
		}
		right := link.right()
		if link.Key.Namespace == account.Namespace || slices.Contains(review.Granted, right) {
			continue
		}
		review.CrossesNamespaces = true
		switch allowed, err := r.answer(ctx, review, question{account, right}); {
		case err != nil:
			review.Err = err
		case allowed:
			review.Granted = append(review.Granted, right)
		case link.ForEdit:
			review.EditDenial = denial(account, link)
		case review.Denial == nil || !link.ForOldCredential:
			review.Denial = denial(account, link)
			review.deniedLink = link
			review.OnlyOldCredential = link.ForOldCredential
		}
	}
}
