package policy

import (
	"slices"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/fake"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	all     = xpv2.ManagementActionAll
	observe = xpv2.ManagementActionObserve
)

type actions = xpv2.ManagementPolicies

func TestAllows(t *testing.T) {
	cases := map[string]struct {
		policies, asked actions
		want            bool
	}{
		"Wildcard":    {actions{all}, actions{Create, Update, Delete}, true},
		"Listed":      {actions{observe, Create}, actions{Create}, true},
		"NotListed":   {actions{observe, Create}, actions{Delete}, false},
		"EachListed":  {actions{observe, Create, Delete}, actions{Create, Delete}, true},
		"OneIsAbsent": {actions{observe, Create}, actions{Create, Delete}, false},
		"Paused":      {actions{}, actions{Create}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := Allows(&fake.Manageable{Policy: tc.policies}, tc.asked...); got != tc.want {
				t.Errorf("want %t, got %t", tc.want, got)
			}
		})
	}
}

func TestReadOnly(t *testing.T) {
	cases := map[string]struct {
		policies actions
		want     bool
	}{
		"Paused":         {actions{}, true},
		"Observe":        {actions{observe}, true},
		"LateInitialize": {actions{observe, LateInitialize}, true},
		"Create":         {actions{observe, Create}, false},
		"Update":         {actions{observe, Update}, false},
		"Delete":         {actions{observe, Delete}, false},
		"Wildcard":       {actions{all}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := ReadOnly(&fake.Manageable{Policy: tc.policies}); got != tc.want {
				t.Errorf("want %t, got %t", tc.want, got)
			}
		})
	}
}

func TestSupported(t *testing.T) {
	cases := map[string]struct {
		policies actions
		want     bool
	}{
		"Paused":           {actions{}, true},
		"Wildcard":         {actions{all}, true},
		"Observe":          {actions{observe}, true},
		"NoCreate":         {actions{observe, Update, Delete}, true},
		"NoUpdate":         {actions{observe, Delete, LateInitialize}, true},
		"EveryAction":      {actions{observe, Create, Update, Delete, LateInitialize}, true},
		"NoObserve":        {actions{Create, Update, Delete}, false},
		"WildcardAndOther": {actions{all, observe}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := slices.ContainsFunc(Supported(), sets.New(tc.policies...).Equal); got != tc.want {
				t.Errorf("want %t, got %t", tc.want, got)
			}
		})
	}
}
