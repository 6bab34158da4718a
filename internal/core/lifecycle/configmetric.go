package lifecycle

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

func newConfigFaults() *prometheus.GaugeVec {
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "appstack_config_dependent_failing",
		Help: "1 while a resource fails on the credentials of its config, or on an outage, and absent otherwise.",
	}, []string{"kind", "resource_namespace", "resource_name", "config", "section"})
}

// recordConfigFault links a failing resource to its config, so that the alert about the config can
// stand in for those about its resources.
func (m *Metrics) recordConfigFault(kind string, rec *reconciliation) {
	var labels []string
	if section := rec.config.Suspect(rec.err); section != "" {
		labels = []string{kind, rec.mg.GetNamespace(), rec.mg.GetName(), rec.config.ID(), string(section)}
		m.configFaults.WithLabelValues(labels...).Set(1)
	}
	if !slices.Equal(labels, rec.state.configFault) {
		m.forgetConfigFault(rec.state)
		rec.state.configFault = labels
	}
}

func (m *Metrics) forgetConfigFault(state *resourceState) {
	if state.configFault != nil {
		m.configFaults.DeleteLabelValues(state.configFault...)
	}
}
