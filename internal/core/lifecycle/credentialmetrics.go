package lifecycle

import (
	"cmp"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// credentialMetrics repeat the status of each resource with a credential. A series is absent while it does not apply.
type credentialMetrics struct {
	issued, rotationDue, renewalDue, expiry, stalePods, revocationPending *prometheus.GaugeVec
}

func newCredentialMetrics(r prometheus.Registerer, labels []string) credentialMetrics {
	gauge := func(name, help string, more ...string) *prometheus.GaugeVec {
		g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, slices.Concat(labels, more))
		r.MustRegister(g)
		return g
	}
	return credentialMetrics{
		issued:            gauge("appstack_credential_issued_timestamp_seconds", "When the credential in a resource's Secret was issued."),
		rotationDue:       gauge("appstack_rotation_due_timestamp_seconds", "When the schedule is to replace a resource's credential."),
		renewalDue:        gauge("appstack_credential_renewal_due_timestamp_seconds", "When a credential that expires is due for renewal."),
		expiry:            gauge("appstack_credential_expiry_timestamp_seconds", "When a credential ends by itself."),
		stalePods:         gauge("appstack_stale_pods", "Pods that began with an older credential than their Secret holds."),
		revocationPending: gauge("appstack_revocation_pending", "1 while a revocation is asked for and not confirmed.", "reason"),
	}
}

// record takes the reason of RevocationPending, which is empty without that condition.
func (m credentialMetrics) record(kind string, key client.ObjectKey, status v1alpha1.CredentialObservation, pending xpv2.ConditionReason) {
	set := func(g *prometheus.GaugeVec, value int64, more ...string) {
		labels := append([]string{kind, key.Namespace, key.Name}, more...)
		if value == 0 {
			g.DeleteLabelValues(labels...)
			return
		}
		g.WithLabelValues(labels...).Set(float64(value))
	}
	rotation := cmp.Or(status.Rotation, &v1alpha1.RotationStatus{})
	set(m.issued, seconds(rotation.Issued))
	set(m.rotationDue, seconds(rotation.Next))
	set(m.renewalDue, seconds(rotation.RenewAt))
	set(m.expiry, seconds(rotation.Expires))
	set(m.stalePods, int64(cmp.Or(status.Delivery, &v1alpha1.DeliveryStatus{}).StalePods))
	for _, reason := range []xpv2.ConditionReason{reasonInProgress, reasonIsPaused, reasonNotAllowed, reasonOutage, reasonRejected} {
		var value int64
		if reason == pending {
			value = 1
		}
		set(m.revocationPending, value, string(reason))
	}
}

func seconds(t *metav1.Time) int64 {
	if t == nil {
		return 0
	}
	return t.Unix()
}
