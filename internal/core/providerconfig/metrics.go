package providerconfig

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
)

type metrics struct{ failing, expiry *prometheus.GaugeVec }

func newMetrics(r prometheus.Registerer) metrics {
	m := metrics{
		failing: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "appstack_config_failing",
			Help: "1 while a section of a config is Invalid or Unreachable, and absent otherwise.",
		}, []string{"config", "section", "reason"}),
		expiry: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "appstack_config_expiry_timestamp_seconds",
			Help: "When the credentials of a section of a config expire.",
		}, []string{"config", "section"}),
	}
	r.MustRegister(m.failing, m.expiry)
	return m
}

// record drops the series of each section that has no result.
func (m metrics) record(id string, results sections) {
	for _, section := range config.Sections() {
		result := results[section]
		for _, state := range []v1alpha1.SectionState{v1alpha1.SectionInvalid, v1alpha1.SectionUnreachable} {
			if result.State == state {
				m.failing.WithLabelValues(id, string(section), string(state)).Set(1)
			} else {
				m.failing.DeleteLabelValues(id, string(section), string(state))
			}
		}
		if result.Expires != nil {
			m.expiry.WithLabelValues(id, string(section)).Set(float64(result.Expires.Unix()))
		} else {
			m.expiry.DeleteLabelValues(id, string(section))
		}
	}
}
