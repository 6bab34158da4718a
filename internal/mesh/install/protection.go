package install

import (
	"strings"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// checkKeepsWorkloads refuses a target that would delete an istiod, a gateway or a node agent.
// Other objects come and go with upgrades and tags, and take nothing down with them.
func (s *LiveState) checkKeepsWorkloads(t *Target) error {
	rendered := map[Ref]bool{}
	for _, d := range t.Objects {
		rendered[d.Ref] = true
	}
	var lost []string
	for _, e := range s.Held() {
		record, _ := s.record(e.Ref)
		// A gateway's Service has its load balancer, whose address would not come back.
		isGatewayService := e.Kind == kindService && strings.Contains(e.Component, "Gateways/")
		isWorkload := e.Kind == kindDeployment || e.Kind == kindDaemonSet || isGatewayService
		runs := s.Objects[e.Ref] != nil && s.plausible(e.Ref)
		othersKeepIt := len(record.without(s.Claim).Holders) > 0
		if isWorkload && runs && !rendered[e.Ref] && !othersKeepIt {
			lost = append(lost, e.String())
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return fault.Invalidf("the spec would delete %s, which the annotation %s forbids; restore the spec, or remove the annotation",
		strings.Join(lost, ", "), v1alpha1.AnnotationProtected)
}
