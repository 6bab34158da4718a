package access

import (
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
)

func TestOnlyAFailedAuthorizerLeavesAReviewUndecided(t *testing.T) {
	const missing = `role.rbac.authorization.k8s.io "use" not found`
	for evaluation, want := range map[string]bool{
		"":      false,
		missing: false,
		"[" + missing + ", cluster" + missing + "]": false,
		"the webhook timed out":                     true,
		"[" + missing + ", the webhook timed out]":  true,
	} {
		if got := undecided(authorizationv1.SubjectAccessReviewStatus{EvaluationError: evaluation}) != nil; got != want {
			t.Errorf("%q: want undecided %t", evaluation, want)
		}
	}
}
