package plan

import (
	"strings"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

func nodes(count int32) string { return output.Count(int(count), "node") }

func describePools(pools []operator.Pool) string {
	var parts []string
	for _, pool := range pools {
		parts = append(parts, nodes(pool.Count)+" in pool "+pool.Name)
	}
	return strings.Join(cut(parts), ", ")
}

// describe says what an update does to the nodes, with the removals first.
func (s *searchPlan) describe(v *operator.Preview, d operator.Decision) {
	said := len(s.Effects)
	for _, pool := range v.Pools {
		s.describeRemoval(v, pool)
	}
	if from, to := v.Before.Version, v.After.Version; from != to {
		s.effectf("All nodes restart in turn, to go from %s to %s.", from, to)
	}
	s.describeFields("All nodes", "the nodes", v.Fields)
	for _, pool := range v.Pools {
		s.describePool(pool)
	}
	if d.Blocked != nil {
		s.effectf("The provider is %s.", d.Blocked)
	}
	switch {
	case len(s.Effects) > said:
	case len(s.Unknown) > 0:
		s.effectf("%s changes.", s.object())
	default:
		s.effectf("%s changes, and no node restarts.", s.object())
	}
}

func (s *searchPlan) describeRemoval(v *operator.Preview, pool operator.PoolChange) {
	lost := pool.Before.Count - pool.After.Count
	switch {
	case lost <= 0:
		return
	case pool.After.Name == "":
		s.effectf("Pool %s is removed, with its %s. %s", pool.Before.Name, nodes(lost), describeVolumes(v, pool.Before))
	default:
		s.effectf("Pool %s loses %s, and keeps %d. %s", pool.Before.Name, nodes(lost), pool.After.Count, describeVolumes(v, pool.Before))
	}
	switch {
	case !pool.Before.HoldsData():
	case v.MovesData:
		s.effectf("The data moves to the other nodes first, so those need room for it.")
	case s.want.Spec.Operator == searchv1alpha1.OperatorOpenShift:
		s.effectf("Data nodes go one at a time, each once the health is green. No data is moved, so every index needs a replica.")
	default:
		s.effectf("No data is moved first, since confMgmt.smartScaler is off.")
	}
}

func describeVolumes(v *operator.Preview, pool operator.Pool) string {
	switch {
	case pool.Size == "":
		return "They have no volumes."
	case v.DeletesVolumes:
		return "Their volumes are deleted, whatever the volumePolicy."
	default:
		return "Their volumes are kept."
	}
}

func (s *searchPlan) describePool(pool operator.PoolChange) {
	name := pool.After.Name
	switch gained := pool.After.Count - pool.Before.Count; {
	case pool.Before.Name == "":
		s.effectf("Pool %s is added, with %s.", name, nodes(gained))
	case gained > 0:
		s.effectf("Pool %s gains %s, and has %d.", name, nodes(gained), pool.After.Count)
	}
	if pool.Grows {
		s.effectf("The volumes of pool %s grow from %s to %s, if their storage class allows expansion. They can never shrink again.", name, pool.Before.Size, pool.After.Size)
	}
	s.describeFields("The nodes of pool "+name, "the nodes of pool "+name, pool.Fields)
}

// describeFields takes the nodes as the subject of a sentence, and as its object.
func (s *searchPlan) describeFields(subject, object string, fields operator.FieldChanges) {
	switch {
	case len(fields.Restarting) > 0:
		s.effectf("%s restart in turn, for a change of %s.", subject, listSome(fields.Restarting))
	case len(fields.Unknown) > 0:
		s.unknownf("Only %s can tell whether a change of %s restarts %s.", s.operator.Traits().Title, listSome(fields.Unknown), object)
	}
}
