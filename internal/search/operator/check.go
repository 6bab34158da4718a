package operator

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
)

const (
	roleMaster  = "master"
	roleManager = "cluster_manager"
	roleData    = "data"

	adviceNewPool = "add a pool under a new name, and remove this one once the data has moved"
	noDataNode    = "no node holds data; give the role data to a pool whose count is at least 1"
)

// has reports whether the pool's nodes can serve in a role.
func (p Pool) has(role string) bool {
	if role == roleMaster && slices.Contains(p.Roles, "voting_only") {
		return false
	}
	asManager := role == roleMaster && slices.Contains(p.Roles, roleManager)
	return p.Roles == nil || slices.Contains(p.Roles, role) || asManager
}

// isDataTier reports whether a role is one of Elastic's for data of some age, such as data_hot.
func isDataTier(role string) bool { return strings.HasPrefix(role, roleData+"_") }

// HoldsData reports whether the pool's nodes have shards.
func (p Pool) HoldsData() bool { return p.has(roleData) || slices.ContainsFunc(p.Roles, isDataTier) }

// pool finds the pool in v that matches p, which is from another view. v may be nil.
func (v *View) pool(p Pool) (Pool, bool) {
	if v != nil {
		if i := slices.IndexFunc(v.Pools, func(q Pool) bool { return cmp.Or(q.id, q.Name) == cmp.Or(p.id, p.Name) }); i >= 0 {
			return v.Pools[i], true
		}
	}
	return Pool{}, false
}

// checkObject rejects what an operator would accept and then fail on, or silently ignore.
// It checks the object and not the spec, so that overrides are checked too.
func checkObject(operator Operator, object, live *unstructured.Unstructured, allowDowngrade bool) error {
	want, err := operator.Read(object)
	if err != nil {
		return err
	}
	var have *View
	if live != nil {
		have, err = operator.Read(live)
		if err != nil {
			return err
		}
	}
	return cmp.Or(
		checkRoles(operator.Traits(), want),
		checkAmounts(object, live),
		checkVersion(want, have, allowDowngrade),
		operator.check(want, have),
		checkVolumes(want, have),
		checkPoolReplacement(operator.Traits(), want, have),
	)
}

func checkRoles(traits Traits, want *View) error {
	for _, p := range want.Pools {
		for _, role := range p.Roles {
			if !slices.Contains(traits.roles, role) {
				return fault.Invalidf("pool %q has the role %q, which %s does not know; use %s", p.Name, role, traits.Title, strings.Join(traits.roles, ", "))
			}
		}
	}
	if want.count(roleMaster) == 0 {
		return fault.Invalidf("no node is a master; give the role master to a pool whose count is at least 1")
	}
	return nil
}

// PoolWarnings describes pools that the operator accepts, and that are likely a mistake.
func (v *View) PoolWarnings() []string {
	var warnings []string
	if v.count(roleMaster) == 2 {
		warnings = append(warnings, "two masters tolerate no failure, since an election needs a majority; use three, or one")
	}
	holdsData := func(p Pool) bool { return p.Count > 0 && (p.has(roleData) || slices.ContainsFunc(p.Roles, isDataTier)) }
	if !slices.ContainsFunc(v.Pools, holdsData) {
		warnings = append(warnings, noDataNode)
	}
	return warnings
}

func checkVersion(want, have *View, allowDowngrade bool) error {
	to, err := version.ParseSemantic(want.Version)
	if err != nil {
		return fault.Invalidf("the version %q is none; give three parts, as in 9.1.0", want.Version)
	}
	if have == nil || have.Version == want.Version {
		return nil
	}
	if lower(want.Version, have.recorded) {
		return fault.Invalidf("the version cannot fall from %s to %s, even with allowDowngrade, since the OpenSearch operator would stop restarting and upgrading the nodes; set it back, restore a snapshot into a new cluster, or, if no node ever ran %[1]s, delete OpenSearchCluster %[3]q, which is then made again", have.recorded, want.Version, have.Name)
	}
	// Some nodes may run the version last asked for, while the status has the lowest.
	for _, current := range []string{have.Version, cmp.Or(have.recorded, have.Running)} {
		switch from, err := version.ParseSemantic(current); {
		case err != nil:
		case to.LessThan(from) && !allowDowngrade:
			return fault.Invalidf("the version cannot fall from %s to %s, since nodes do not start on newer data; set it back, restore a snapshot into a new cluster, or set allowDowngrade if no node ever ran it", current, want.Version)
		case to.Major() > from.Major()+1:
			return fault.Invalidf("the version cannot rise from %s to %s at once; go to the last %d.x first, and wait until it runs", current, want.Version, from.Major()+1)
		}
	}
	return nil
}

// lower reports whether a and b are both versions, and a is below b.
func lower(a, b string) bool {
	x, errA := version.ParseSemantic(a)
	y, errB := version.ParseSemantic(b)
	return errA == nil && errB == nil && x.LessThan(y)
}

func checkVolumes(want, have *View) error {
	for _, p := range want.Pools {
		before, existed := have.pool(p)
		switch order, ok := quantity.Compare(p.Size, before.Size); {
		case !existed:
		case ok && order < 0:
			return fault.Invalidf("the volumes of pool %q cannot shrink from %s to %s; set the size back, or %s", p.Name, before.Size, p.Size, adviceNewPool)
		case p.Class != before.Class:
			return fault.Invalidf("the storage class of pool %q cannot change from %s to %s; set it back, or %s", p.Name, cmp.Or(before.Class, drift.None), cmp.Or(p.Class, drift.None), adviceNewPool)
		}
	}
	return nil
}

// checkPoolReplacement rejects replacing all master or data pools at once, as a rename
// does, because the cluster would lose its state or data.
func checkPoolReplacement(traits Traits, want, have *View) error {
	for _, role := range []string{roleMaster, roleData} {
		remains := func(p Pool) bool {
			before, existed := have.pool(p)
			return existed && p.Count > 0 && before.Count > 0 && p.has(role) && before.has(role)
		}
		if have != nil && !traits.migrates && have.count(role) > 0 && !slices.ContainsFunc(want.Pools, remains) {
			return fault.Invalidf("every %s node would go at once, and %s does not hand over first; add the new pool beside the old one, and remove that when the cluster is Ready", role, traits.Title)
		}
	}
	return nil
}

// Reached reports whether a server's version is at least the minimum, which may have
// one to three parts. A snapshot counts as its release.
func Reached(running, minimum string) bool {
	have, err := version.ParseGeneric(running)
	if !strings.Contains(minimum, ".") {
		minimum += ".0"
	}
	least, minimumErr := version.ParseGeneric(minimum)
	return err == nil && minimumErr == nil && have.AtLeast(least)
}
