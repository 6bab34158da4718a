package kube

import (
	"fmt"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"
)

// OfUser returns a Cluster that has the rights of the CLI's user, and watches nothing. It makes no call.
func OfUser(cfg *rest.Config) (*Cluster, error) {
	client, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return nil, errors.Wrap(err, "cannot use the kubeconfig")
	}
	cluster, err := (&Clusters{}).connect(cfg, client, client)
	if err != nil {
		return nil, errors.Wrap(err, "cannot use the kubeconfig")
	}
	cluster.Account = accountOf(cfg)
	cluster.ofUser = true
	cluster.watches = nil
	return cluster, nil
}

// A ForbiddenError names a right that the CLI's user lacks. It is no fault of a resource, since
// the provider has rights of its own.
type ForbiddenError struct{ verb, what, namespace string }

func (e *ForbiddenError) Error() string {
	if e.namespace == "" {
		return fmt.Sprintf("you may not %s %s across the cluster", e.verb, e.what)
	}
	return fmt.Sprintf("you may not %s %s in namespace %s", e.verb, e.what, e.namespace)
}

// IsForbidden reports whether err is a ForbiddenError.
func IsForbidden(err error) bool {
	var forbidden *ForbiddenError
	return errors.As(err, &forbidden)
}
