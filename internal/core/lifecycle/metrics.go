package lifecycle

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// Metrics are the provider's own, beside the runtime's standard ones.
type Metrics struct {
	faults     *prometheus.CounterVec
	conditions *prometheus.GaugeVec
	backlog    *prometheus.GaugeVec

	credentials  credentialMetrics
	configFaults *prometheus.GaugeVec
}

// NewMetrics registers the metrics.
func NewMetrics(r prometheus.Registerer) *Metrics {
	// Prometheus gives the label namespace to the provider's own pod.
	resource := []string{"kind", "resource_namespace", "resource_name"}
	m := &Metrics{
		faults: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "appstack_reconcile_faults_total",
			Help: "Reconciles that ended in a fault or a wait, by the reason of the Synced condition.",
		}, []string{"gvk", "reason"}),
		conditions: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "appstack_condition_false",
			Help: "1 while a resource's Ready, Synced or UpToDate is False, and absent otherwise.",
		}, append([]string{"condition"}, resource...)),
		backlog: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "appstack_passes_waiting",
			Help: "Reconciles that are due, and wait for their config's share of the workers.",
		}, []string{"kind"}),
		credentials:  newCredentialMetrics(r, resource),
		configFaults: newConfigFaults(),
	}
	r.MustRegister(m.faults, m.conditions, m.backlog, m.configFaults)
	return m
}

func reportedConditions() []xpv2.ConditionType {
	return []xpv2.ConditionType{xpv2.TypeReady, xpv2.TypeSynced, xpv2.TypeUpToDate}
}

func (m *Metrics) record(gvk schema.GroupVersionKind, mg Managed) {
	if reason := mg.GetCondition(xpv2.TypeSynced).Reason; reason != xpv2.ReasonReconcileSuccess && reason != xpv2.ReasonReconcilePaused {
		m.faults.WithLabelValues(gvk.String(), string(reason)).Inc()
	}
	for _, t := range reportedConditions() {
		labels := []string{string(t), gvk.Kind, mg.GetNamespace(), mg.GetName()}
		if mg.GetCondition(t).Status == corev1.ConditionFalse {
			m.conditions.WithLabelValues(labels...).Set(1)
		} else {
			m.conditions.DeleteLabelValues(labels...)
		}
	}
	if holder, ok := mg.(withCredential); ok {
		m.credentials.record(gvk.Kind, client.ObjectKeyFromObject(mg), *holder.CredentialStatus(), mg.GetCondition(v1alpha1.TypeRevocationPending).Reason)
	}
}

func (m *Metrics) forget(gvk schema.GroupVersionKind, key client.ObjectKey) {
	for _, t := range reportedConditions() {
		m.conditions.DeleteLabelValues(string(t), gvk.Kind, key.Namespace, key.Name)
	}
	m.credentials.record(gvk.Kind, key, v1alpha1.CredentialObservation{}, "")
}
