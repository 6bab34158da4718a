package access

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/pkg/errors"
	authorizationv1 "k8s.io/api/authorization/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Request asks whether a ServiceAccount may apply a verb to a target.
type Request struct {
	// ServiceAccount is the consumer's. With no name, it is default.
	ServiceAccount client.ObjectKey
	Verb           string
	Resource       schema.GroupResource
	Target         client.ObjectKey
}

// Denial returns the error for a denied request. It says how to grant the request,
// and does not say whether the target exists.
func (r Request) Denial() error {
	return fault.Invalidf("ServiceAccount %s/%s may not %s %s %s; ask for a Role and RoleBinding in namespace %q that grant it the verb %s there",
		r.ServiceAccount.Namespace, r.name(), r.Verb, r.Resource, r.Target, r.Target.Namespace, r.Verb)
}

func (r Request) name() string { return cmp.Or(r.ServiceAccount.Name, "default") }

// A Reviewer asks the API server.
type Reviewer struct{ client client.Writer }

// NewReviewer returns a Reviewer that sends its reviews through c.
func NewReviewer(c client.Writer) *Reviewer { return &Reviewer{client: c} }

// Allowed reviews a request. An error means that it is neither granted nor denied.
func (r *Reviewer) Allowed(ctx context.Context, request Request) (bool, error) {
	namespace := request.ServiceAccount.Namespace
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   fmt.Sprintf("system:serviceaccount:%s:%s", namespace, request.name()),
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:      request.Verb,
			Group:     request.Resource.Group,
			Resource:  request.Resource.Resource,
			Namespace: request.Target.Namespace,
			Name:      request.Target.Name,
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

// undecided tells an authorizer's failure from a denial. RBAC also reports a
// binding to a missing role as an error, and deleting the role is a denial.
func undecided(s authorizationv1.SubjectAccessReviewStatus) error {
	if s.Allowed || s.Denied || s.EvaluationError == "" || missingRoles.MatchString(s.EvaluationError) {
		return nil
	}
	return errors.New("cannot review access: one of the API server's authorizers failed; see its log")
}

var missingRoles = regexp.MustCompile(`^(RBAC: )?\[?((cluster)?role\.rbac\.authorization\.k8s\.io "[^"]*" not found(, )?)+\]?$`)
