package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// kinds has an adapter for each managed kind, with targets before their dependents.
var kinds = []*kind{fargateProfile, serviceInstance, serviceBinding, searchCluster, association, controlPlane}

// A kind is all that the suite needs to know about a managed kind.
type kind struct {
	name string
	// target is the kind that this one acts through, if any.
	target string
	// samples returns the resources that a stack gets, and creates what they read.
	samples func(s *stack) []*resource

	// writes matches the paths of the kind's external writes.
	writes *regexp.Regexp
	// writesPerPhase is about how many of those a phase takes, for all samples.
	writesPerPhase int
	// calls matches its calls to external systems, reads included, as the endpoint's name and the path.
	calls *regexp.Regexp
	// fields are those that a reply may come to lack. The first matters most.
	fields []string

	// external returns all that the kind has made. It asks the external system, and not the provider.
	external func(env *environment) ([]object, error)
	// showsOnce says that an object is of no use if its create's reply is lost, and is then made again.
	showsOnce bool

	// strip removes the provider's marks from an object, as another tool might.
	strip func(env *environment, o object) error
	// marksOnEdit says that marks are written only with a user's edit.
	marksOnEdit bool
	// hide, if the system's lists can be incomplete, leaves an object out of them for d.
	hide func(env *environment, o object, d time.Duration)

	// typo is a wrong name in its spec, if it has a name there.
	typo typo

	// works does what an application would with the connection Secret's data.
	works func(env *environment, secret map[string]string) error
	// confidential are the Secret's keys whose values may appear nowhere else.
	confidential []string
}

// A typo is a wrong value for a field of forProvider, and the advice that the resource is to give.
type typo struct{ field, value, advice string }

// hasCredential reports whether the kind's objects are credentials, which can be rotated and revoked.
func (k *kind) hasCredential() bool { return len(k.confidential) > 0 }

// A phase is what a resource is going through.
type phase string

const (
	create      phase = "create"
	update      phase = "update"
	rotation    phase = "rotation"
	revocation  phase = "revocation"
	replacement phase = "replacement"
	upgrade     phase = "upgrade"
	deletion    phase = "delete"
)

var phases = []phase{create, update, rotation, revocation, replacement, upgrade, deletion}

// renews reports whether the phase is to end with another object than it began with.
func (p phase) renews() bool { return p == rotation || p == revocation || p == replacement }

// A change is an edit to a resource.
type change struct {
	phase phase
	// patch is a merge patch in YAML. If it is empty, the resource skips the phase.
	patch string
	// shows is in the state of one of the resource's objects, once the edit has arrived.
	shows string
}

func annotate(p phase, key, value string) change {
	return change{phase: p, patch: "metadata: {annotations: {" + key + ": " + value + "}}"}
}

func rotate(pass int) change {
	return annotate(rotation, v1alpha1.AnnotationRotate, numbered("pass", pass))
}

// numbered returns a value that no other pass has.
func numbered(prefix string, pass int) string { return fmt.Sprintf("%s-%03d", prefix, pass) }

// alternate returns the first choice in the first pass, and the next in each later one.
func alternate[T any](pass int, choices ...T) T { return choices[(pass-1)%len(choices)] }

func edit(p phase, forProvider, shows string) change {
	return change{phase: p, patch: "spec: {forProvider: {" + forProvider + "}}", shows: shows}
}

// An object is something that the provider has made in an external system.
type object struct {
	// owner is the digest of its mark. An object that has none keeps the owner that it was seen with.
	owner string
	// marked says that it carries marks that another tool could strip.
	marked bool
	// remnant says that it is only what is left of a credential, such as a role with no user.
	remnant bool
	// slot tells apart the objects of one resource. In a steady state, each slot has one object.
	slot string
	// id is never used for a second object, and state changes with every write.
	id, state string
	// wrongAccount marks an object in the account that must stay empty.
	wrongAccount bool
}

// registered returns the managed kinds of the provider, by name.
func registered() map[string]schema.GroupVersionKind {
	all := map[string]schema.GroupVersionKind{}
	for _, k := range provider.Kinds(nil, nil) {
		gvk, err := k.Install(runtime.NewScheme())
		if err != nil {
			panic(err)
		}
		all[gvk.Kind] = gvk
	}
	return all
}

var gvks = registered()

func TestEveryKindHasAnAdapter(t *testing.T) {
	var want, have []string
	for name := range gvks {
		want = append(want, name)
	}
	for _, k := range kinds {
		have = append(have, k.name)
	}
	slices.Sort(want)
	slices.Sort(have)
	if diff := harness.Diff("adapters in kinds", want, have); diff != "" {
		t.Error(diff)
	}
}
