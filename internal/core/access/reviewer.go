package access

import (
	"context"
	"fmt"
	"regexp"

	"github.com/pkg/errors"
	authorizationv1 "k8s.io/api/authorization/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

// A Reviewer asks the API server.
type Reviewer struct {
	client  client.Writer
	live    client.Reader
	clock   clock.PassiveClock
	answers *memo.Cache[question, *lastAnswer]
}

// NewReviewer returns a Reviewer that sends its reviews through c, and reads namespaces through live.
func NewReviewer(c client.Writer, live client.Reader) *Reviewer {
	return &Reviewer{client: c, live: live, clock: clock.RealClock{}, answers: memo.New[question, *lastAnswer](maxQuestions)}
}

// WithClock sets the clock that tells the age of a grant, and returns r.
func (r *Reviewer) WithClock(c clock.PassiveClock) *Reviewer {
	r.clock = c
	return r
}

// allowed asks whether a ServiceAccount has a right. An error means that it is neither granted nor denied.
func (r *Reviewer) allowed(ctx context.Context, account client.ObjectKey, right Link) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   fmt.Sprintf("system:serviceaccount:%s:%s", account.Namespace, account.Name),
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, "system:authenticated"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:      right.Verb,
			Group:     right.Resource.Group,
			Resource:  right.Resource.Resource,
			Namespace: right.Key.Namespace,
			Name:      right.Key.Name,
		},
	}}
	switch err := r.client.Create(ctx, review); {
	case kerrors.IsForbidden(err):
		return false, fault.Invalidf("the provider may not review references across namespaces; apply cluster/rbac-access-reviews.yaml")
	case err != nil:
		return false, errors.Wrap(err, "cannot review access")
	}
	return review.Status.Allowed, undecided(review.Status)
}

// denial returns the error for a right that a ServiceAccount lacks. It says how to grant the
// right, and does not say whether the target exists.
func denial(account client.ObjectKey, right Link) error {
	message := fmt.Sprintf("ServiceAccount %s may not %s %s %s; ask for a Role and RoleBinding in namespace %q that grant it the verb %s there",
		account, right.Verb, right.Resource, right.Key, right.Key.Namespace, right.Verb)
	if right.Advice != "" {
		message = right.Advice + "; as a last resort: " + message
	}
	return fault.Invalidf("%s", message)
}

// undecided tells an authorizer's failure from a denial. RBAC also reports a
// binding to a missing role as an error, and deleting the role is a denial.
func undecided(s authorizationv1.SubjectAccessReviewStatus) error {
	if s.Allowed || s.Denied || s.EvaluationError == "" || missingRoles.MatchString(s.EvaluationError) {
		return nil
	}
	return errors.New("cannot review access: one of the API server's authorizers failed; see its log")
}

var missingRoles = regexp.MustCompile(`^(RBAC: )?\[?((cluster)?role\.rbac\.authorization\.k8s\.io "[^"]*" not found(, )?)+\]?$`)
