package payload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

// The provider's labels, beside the marks. They are stored formats.
const (
	ownPrefix = "appstack_"

	// labelKeys lists the keys that came from the spec, so that one dropped from it can be removed.
	labelKeys = ownPrefix + "labels"
	// LabelStamp holds a binding's rotation.Stamp.
	LabelStamp = ownPrefix + "stamp"
	// parametersPrefix is followed by a digest of an instance's parameters. It is in
	// the key because one request can swap two keys, but not one key's values.
	parametersPrefix = ownPrefix + "parameters_"
	// formerPlanPrefix is followed by a digest of the correlation ID of the update that set it.
	formerPlanPrefix = ownPrefix + "former_plan_"

	maxName = 100
)

// DefaultName returns a name that is unique to a namespace and name.
func DefaultName(namespace, name string) string {
	return owner.Suffixed(namespace+"-"+name, owner.Hash(namespace, name), maxName)
}

// BindingName returns the name of a resource's binding with this serial. Since
// Service Manager refuses a name twice, a repeated create makes no duplicate.
func BindingName(base string, mark owner.Mark, serial int) string {
	if serial == 1 {
		return base
	}
	// Cutting a name can split a character.
	return strings.ToValidUTF8(owner.Suffixed(base, owner.Hash(string(mark), fmt.Sprint(serial)), maxName), "")
}

// UserLabels returns those of an object's labels that came from a spec.
func UserLabels(have sm.Labels) btpv1alpha1.Labels {
	user := btpv1alpha1.Labels{}
	for _, key := range have[labelKeys] {
		if len(have[key]) > 0 {
			user[key] = asSet(have[key])
		}
	}
	return user
}

// Labels returns all the labels that an object should have: the user's labels and ours.
func Labels(user btpv1alpha1.Labels, mark owner.Mark) sm.Labels {
	ownerID, _, _ := strings.Cut(string(mark), "/")
	all := sm.Labels{sm.LabelOwner: {string(mark)}, sm.LabelOwnerID: {ownerID}}
	for key, values := range user {
		all[key] = asSet(values)
	}
	if len(user) > 0 {
		all[labelKeys] = slices.Sorted(maps.Keys(user))
	}
	return all
}

// WithParameters adds to an instance's labels the digest of its parameters.
func WithParameters(labels sm.Labels, digest string) sm.Labels {
	if digest != "" {
		labels[parametersPrefix+digest] = []string{"sent"}
	}
	return labels
}

// ParametersOf returns the digest that an instance's labels hold, or "".
func ParametersOf(labels sm.Labels) string {
	var digests []string
	for key := range labels {
		if digest, ok := strings.CutPrefix(key, parametersPrefix); ok {
			digests = append(digests, digest)
		}
	}
	return strings.Join(asSet(digests), "")
}

// WithFormerPlan adds to an instance's labels the plan that an update is to replace.
func WithFormerPlan(labels sm.Labels, correlationID, planID string) sm.Labels {
	labels[formerPlanPrefix+owner.Hash(correlationID)] = []string{planID}
	return labels
}

// PlanReplacedBy returns the plan that an update of ours was to replace, or "".
func PlanReplacedBy(labels sm.Labels, correlationID string) string {
	return cmp.Or(labels[formerPlanPrefix+owner.Hash(correlationID)]...)
}

// HasFormerPlan reports whether the labels came with an update that was to replace this plan.
func HasFormerPlan(labels sm.Labels, planID string) bool {
	for key, values := range labels {
		if strings.HasPrefix(key, formerPlanPrefix) && slices.Contains(values, planID) {
			return true
		}
	}
	return false
}

// MadeByOperatorFor reports whether SAP's operator, in this cluster, made an object for a namespace.
func MadeByOperatorFor(labels sm.Labels, clusterID, namespace string) bool {
	return slices.Equal(labels["_clusterid"], []string{clusterID}) && slices.Equal(labels["_namespace"], []string{namespace})
}

// MadeInOtherCluster reports whether an object's labels name a cluster, and not this one.
func MadeInOtherCluster(labels sm.Labels, clusterID string) bool {
	named := labels["_clusterid"]
	return len(named) > 0 && !slices.Contains(named, clusterID)
}

// ForOperatorPlan adds the labels that a create needs under the credentials that
// SAP issues for its operator.
func ForOperatorPlan(labels sm.Labels, clusterID, namespace, name string) sm.Labels {
	maps.Copy(labels, sm.Labels{"_clusterid": {clusterID}, "_namespace": {namespace}, "_k8sname": {name}})
	return labels
}

// Shown returns the labels that a status may show.
func Shown(labels sm.Labels) sm.Labels {
	shown := sm.Labels{}
	for key, values := range labels {
		if !strings.HasPrefix(key, ownPrefix) {
			shown[key] = asSet(values)
		}
	}
	return shown
}

// HasOtherLabelKeys reports whether an object's record of our keys lists one that the spec lacks.
func HasOtherLabelKeys(have sm.Labels, user btpv1alpha1.Labels) bool {
	return slices.ContainsFunc(have[labelKeys], func(key string) bool { return user[key] == nil })
}

// A LabelPlan holds the next changes toward an object's desired labels.
type LabelPlan struct {
	Changes []sm.LabelChange
	// Drift names the differences in the user's labels, and Upkeep those in ours.
	Drift, Upkeep drift.Report
}

// PlanLabels leaves others' labels alone. One request cannot both add to a key and
// remove from it, so a changed value takes two plans, and is never missing.
// formerKeys are keys that the spec has had, which the object may have no record of.
func PlanLabels(want, have sm.Labels, formerKeys ...string) LabelPlan {
	var plan LabelPlan
	recorded := sets.New(have[labelKeys]...).Insert(formerKeys...)
	for _, key := range sets.List(sets.KeySet(want).Union(sets.KeySet(have))) {
		_, wanted := want[key]
		ours := strings.HasPrefix(key, ownPrefix)
		foreign := !wanted && !ours && !recorded.Has(key)
		missing := sets.List(sets.New(want[key]...).Delete(have[key]...))
		surplus := sets.List(sets.New(have[key]...).Delete(want[key]...))
		switch {
		case foreign, len(missing)+len(surplus) == 0:
			continue
		case !wanted:
			plan.Changes = append(plan.Changes, sm.LabelChange{Op: "remove", Key: key})
		case len(missing) > 0:
			plan.Changes = append(plan.Changes, sm.LabelChange{Op: "add", Key: key, Values: missing})
		default:
			plan.Changes = append(plan.Changes, sm.LabelChange{Op: "remove", Key: key, Values: surplus})
		}
		if ours {
			// The values are not shown, because they include digests of secrets.
			plan.Upkeep = drift.Report{"labels: the provider's own are out of date"}
		} else {
			plan.Drift.Add("labels["+key+"]", formatValues(want[key]), formatValues(have[key]))
		}
	}
	return plan
}

func formatValues(values []string) string {
	if len(values) == 0 {
		return drift.None
	}
	return fmt.Sprintf("%q", asSet(values))
}

func asSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
