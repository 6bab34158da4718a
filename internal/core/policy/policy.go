// Package policy answers what a resource's management policies allow.
package policy

import (
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The actions beyond Observe.
const (
	Create         = xpv2.ManagementActionCreate
	Update         = xpv2.ManagementActionUpdate
	Delete         = xpv2.ManagementActionDelete
	LateInitialize = xpv2.ManagementActionLateInitialize
)

// Allows reports whether mg's policies allow all of the actions.
func Allows(mg resource.Manageable, actions ...xpv2.ManagementAction) bool {
	policies := mg.GetManagementPolicies()
	return slices.Contains(policies, xpv2.ManagementActionAll) || sets.New(policies...).HasAll(actions...)
}

// ReadOnly reports whether mg may change nothing in the external system.
func ReadOnly(mg resource.Manageable) bool {
	return !Allows(mg, Create) && !Allows(mg, Update) && !Allows(mg, Delete)
}

// Supported lists the policies that the provider accepts: none (paused), all, and
// Observe with any other actions. The runtime's own list has gaps.
func Supported() []sets.Set[xpv2.ManagementAction] {
	supported := []sets.Set[xpv2.ManagementAction]{sets.New(xpv2.ManagementActionObserve)}
	for _, action := range []xpv2.ManagementAction{Create, Update, Delete, LateInitialize} {
		for _, without := range supported {
			supported = append(supported, without.Clone().Insert(action))
		}
	}
	return append(supported, sets.New[xpv2.ManagementAction](), sets.New(xpv2.ManagementActionAll))
}
