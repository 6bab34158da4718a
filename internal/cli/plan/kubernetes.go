package plan

import (
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

var (
	errOtherCluster  = errors.New("its config leads to a cluster by a kubeconfig, which the plan does not use")
	errHiddenCluster = errors.New("you may not read its config, which says which cluster it is in")
)

// ownCluster returns the user's cluster, for the calls that the controllers make too.
func (r *reads) ownCluster() (*kube.Cluster, error) {
	return r.kubernetes.get(struct{}{}, func() (*kube.Cluster, error) { return kube.OfUser(r.from.Config) })
}

// changesConfig reports whether a resource gets another config, or the files change one of some fields of it.
func (p *planner) changesConfig(e *edit, mg live.Managed, fields ...string) bool {
	config := p.edits[dependency(mg)]
	return e.changes("spec.providerConfigRef") || (config.edited() && (config.before == nil || config.changes(fields...)))
}

// outOfReach says why a resource's objects cannot be looked for in the user's own cluster, or returns nil.
func (p *planner) outOfReach(e *edit, mg live.Managed, own *kube.Cluster) error {
	account := mg.GetAnnotations()[v1alpha1.AnnotationAccount]
	wasHere := account == kube.LocalAccount || account == own.Account
	switch {
	case e.usesOwnIdentity(), wasHere && !p.changesConfig(e, mg, "spec.kubernetes"):
		return nil
	case e.configKnown:
		return errOtherCluster
	default:
		return errHiddenCluster
	}
}

func (e *edit) usesOwnIdentity() bool {
	return e.config.Kubernetes != nil && e.config.Kubernetes.Credentials.Source == v1alpha1.SourceInjectedIdentity
}

// checkMoved refuses a resource whose config has come to lead to the provider's cluster, unless its objects are there.
func (e *edit) checkMoved(mg live.Managed, found bool) error {
	if found || !e.usesOwnIdentity() {
		return nil
	}
	return owner.CheckAccount(mg, kube.LocalAccount)
}

// afterDryRun records the cluster's answer to the dry run of an object. It reports whether another is worth making.
func (e *edit) afterDryRun(err error) bool {
	switch {
	case err == nil, fault.Is(err, fault.Waiting):
		// The object has just changed, or its namespace is yet to be created.
		return true
	case fault.Is(err, fault.Invalid):
		e.refuse(err.Error())
	default:
		e.unknownf("Only a dry run can tell whether the cluster accepts the change, and %s.", err)
	}
	return false
}
