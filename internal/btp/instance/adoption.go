package instance

import (
	"time"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// An adopted instance gets its owner mark only with the first update that its user asks
// for, because a change of labels goes to the broker, and many brokers refuse it.

// Adoption returns what the status holds of an unmarked instance that claim has adopted, or "".
func Adoption(claim owner.Claim, o *sm.Object) string {
	if o.Mark(claim) != "" || claim.ReadOnly {
		return ""
	}
	return keyedDigest(o, string(claim.Mark))
}

// CheckOwnership returns an error if mg may not treat o as its own. An unmarked instance needs no
// trusted namespace if mg has adopted it already, or if SAP's operator made it for mg's namespace.
func CheckOwnership(claim owner.Claim, mg *btpv1alpha1.ServiceInstance, clusterID string, o *sm.Object) error {
	adopted := mg.Status.AtProvider.Adoption == keyedDigest(o, string(claim.Mark))
	migrated := claim.Adopt == o.ID && payload.MadeByOperatorFor(o.Labels, clusterID, mg.Namespace)
	if o.Mark(claim) == "" && (adopted || migrated) {
		return nil
	}
	if o.Mark(claim) == "" && o.ID == claim.Assigned {
		return claim.Reclaim("service instance", o.ID, o.Name == payload.DefaultName(mg.Namespace, mg.Name))
	}
	return claim.Admit("service instance", o.ID, o.Mark(claim))
}

// hasLostMark tells an instance whose labels were removed from one that was adopted without them.
func hasLostMark(claim owner.Claim, have Observed) bool {
	return have.Object.Mark(claim) == "" && have.Object.ID == claim.Assigned && have.Confirmed.Parameters == ""
}

// keyedDigest is keyed with o's creation time, to the microsecond. Kubernetes does not
// show that, which makes it much harder to forge a digest, or to test a guess against one.
func keyedDigest(o *sm.Object, value string) string {
	return owner.Hash(o.CreatedAt.UTC().Format(time.RFC3339Nano), o.ID, value)
}
