package istiod

import (
	"slices"
	"strings"

	networkingv1alpha3 "istio.io/api/networking/v1alpha3"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	// localityLevels are region, zone and subzone.
	localityLevels = 3
	totalWeight    = 100
)

func checkLocalities(r *report, path string, setting *networkingv1alpha3.LocalityLoadBalancerSetting) {
	failsOver := len(setting.GetFailover()) > 0
	if failsOver && len(setting.GetDistribute()) > 0 {
		r.harmf(path, "cannot have both distribute and failover")
	}
	topologyLabels := []string{corev1.LabelTopologyRegion, corev1.LabelTopologyZone, "topology.istio.io/subzone"}
	for i, label := range setting.GetFailoverPriority() {
		if failsOver && slices.Contains(topologyLabels, label) {
			r.harmf(tree.Item(path+".failoverPriority", i), "cannot be a region, zone or subzone label beside failover")
		}
	}
	for i, failover := range setting.GetFailover() {
		onlyRegions := !strings.ContainsAny(failover.GetFrom()+failover.GetTo(), "/*")
		if !onlyRegions || failover.GetFrom() == failover.GetTo() {
			r.harmf(tree.Item(path+".failover", i), "from and to must be two different regions, with no / or *")
		}
	}

	sources := newLocalitySet()
	for i, distribute := range setting.GetDistribute() {
		at := tree.Item(path+".distribute", i)
		sources.add(r, at+".from", distribute.GetFrom())
		checkWeights(r, at+".to", distribute.GetTo())
	}
}

func checkWeights(r *report, path string, weights map[string]uint32) {
	destinations := newLocalitySet()
	var sum uint64
	// istiod reads a map in any order, so it may meet a star first. A star also sorts first.
	for _, locality := range tree.Keys(weights) {
		weight := weights[locality]
		sum += uint64(weight)
		if weight == 0 || weight > totalWeight {
			r.harmf(tree.Field(path, locality), "must be a weight from 1 to %d", totalWeight)
		}
		destinations.add(r, tree.Field(path, locality), locality)
	}
	if sum != totalWeight {
		r.harmf(path, "the weights must add up to %d, not %d", totalWeight, sum)
	}
}

// A localitySet finds localities that overlap.
type localitySet struct {
	// whole has those that were added, and partial has each region and zone that contains one.
	whole, partial map[string]bool
}

func newLocalitySet() localitySet {
	return localitySet{whole: map[string]bool{}, partial: map[string]bool{}}
}

// add reports a locality that is malformed, or that an earlier one covers. As in istiod, a final
// star may follow narrower localities, and then stands for the rest.
func (s localitySet) add(r *report, path, locality string) {
	levels := strings.SplitN(locality, "/", localityLevels)
	innerStar := strings.Contains(strings.TrimSuffix(locality, "*"), "*")
	if innerStar || slices.Contains(levels, "") {
		r.harmf(path, "must be <region>, <region>/<zone> or <region>/<zone>/<subzone>, with a * only at its end")
		return
	}
	overlaps := s.whole["*"] || s.whole[locality] || s.partial[locality]
	for depth := 1; depth < len(levels); depth++ {
		parent := strings.Join(levels[:depth], "/")
		overlaps = overlaps || s.whole[parent] || s.whole[parent+"/*"]
		s.partial[parent] = true
	}
	s.whole[locality] = true
	if overlaps {
		r.harmf(path, "overlaps another locality of this list")
	}
}
