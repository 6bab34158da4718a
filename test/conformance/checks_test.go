package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// settle waits until every check of a world at rest holds, with no help. If that does not
// come, it enters what is wrong in the ledger, and returns false.
func (w *world) settle(more ...func() []finding) bool {
	var wrong []finding
	objects := map[*kind][]object{}
	// The cheap checks go first, and the rest are made once those hold.
	stages := append([]func() []finding{w.checkResources, func() []finding { return w.checkOutside(objects) }, w.checkSecrets}, more...)
	rested, struck := false, true
	// The patience starts again after a fault, since each can cost a loaded machine a minute.
	for !rested && struck {
		struck = false
		rested = w.eventually(func() bool {
			if w.disturbed() {
				struck = true
				return false
			}
			return !slices.ContainsFunc(stages, func(stage func() []finding) bool { return len(stage()) > 0 }) && !w.disturbed()
		})
	}
	if !rested {
		for _, stage := range stages {
			wrong = append(wrong, stage()...)
		}
		if len(wrong) == 0 {
			wrong = []finding{{person, "the world came to rest too late"}}
		}
		w.ledger.add(wrong...)
		return false
	}
	for _, k := range w.kinds {
		for _, r := range w.of(k) {
			r.rest(objects[k])
		}
	}
	return true
}

// disturbed reports whether a fault is under way, such as a write that has yet to land.
func (w *world) disturbed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.resources, func(r *resource) bool { return r.stack.wire.busy.Load() > 0 })
}

func refusedForGood(err error) bool { return kerrors.IsInvalid(err) || kerrors.IsBadRequest(err) }

// checkResources wants each resource gone, or else Ready, Synced and UpToDate.
func (w *world) checkResources() []finding {
	var wrong []finding
	for _, k := range w.kinds {
		for _, r := range w.of(k) {
			switch have, err := r.get(); {
			case r.expected().deleted && kerrors.IsNotFound(err):
			case err != nil:
				wrong = append(wrong, finding{person, fmt.Sprintf("%s cannot be read: %v", r, err)})
			case r.expected().deleted:
				wrong = append(wrong, finding{stuck, fmt.Sprintf("%s is not gone: %s", r, have)})
			case r.expected().refused && have.turnedDown(k):
			case !have.atRest():
				wrong = append(wrong, finding{person, fmt.Sprintf("%s is not at rest: %s", r, have)})
			}
		}
	}
	return wrong
}

// turnedDown holds for a resource that says why it has no object, or that waits for a target.
func (s stored) turnedDown(k *kind) bool {
	c := s.condition(xpv2.TypeSynced)
	return c.Reason == "Invalid" || c.Reason == "Waiting" && k.target != "" && strings.Contains(c.Message, k.target)
}

// checkOutside compares what the outside systems hold with what was asked for.
func (w *world) checkOutside(into map[*kind][]object) []finding {
	var wrong []finding
	for _, k := range w.kinds {
		objects, err := k.outside(w)
		if into[k] = objects; err != nil {
			return []finding{{person, fmt.Sprintf("the objects of %s cannot be listed: %v", k.name, err)}}
		}
		resources := w.of(k)
		for _, o := range objects {
			if !slices.ContainsFunc(resources, func(r *resource) bool { return r.owner == o.owner && !r.expected().deleted }) {
				wrong = append(wrong, finding{orphan, fmt.Sprintf("%s %s has no resource: %s", k.name, o.id, o.state)})
			}
		}
		for _, r := range resources {
			wrong = append(wrong, r.checkObjects(objects)...)
		}
	}
	return wrong
}

func (r *resource) checkObjects(all []object) []finding {
	e := r.expected()
	if e.deleted {
		return nil
	}
	var wrong []finding
	complain := func(c check, format string, args ...any) {
		wrong = append(wrong, finding{c, r.String() + " " + fmt.Sprintf(format, args...)})
	}
	mine, slots := slices.DeleteFunc(slices.Clone(all), func(o object) bool { return o.owner != r.owner }), map[string]object{}
	for _, o := range mine {
		if first, taken := slots[o.slot]; taken || o.astray {
			complain(duplicate, "has %s beside %s (in the wrong account: %t)", o.id, first.id, o.astray)
		}
		slots[o.slot] = o
	}
	if len(mine) == 0 && !e.refused {
		complain(loss, "has no object")
	}
	renewed := slices.ContainsFunc(e.pending, func(c change) bool { return c.phase.renews() })
	for slot, before := range e.rested {
		switch now, exists := slots[slot]; {
		case renewed && slot == "" && now.id == before.id:
			complain(loss, "still has %s, which was to be replaced", before.id)
		case renewed && slot == "", e.renewable:
		case exists && now.id != before.id:
			complain(loss, "has %s in place of %s", now.id, before.id)
		case len(e.pending) == 0 && now != before:
			complain(loss, "has %q, changed unasked from %q", now.state, before.state)
		}
	}
	for _, c := range e.pending {
		if len(mine) > 0 && !slices.ContainsFunc(mine, func(o object) bool { return strings.Contains(o.state, c.shows) }) {
			complain(loss, "does not show %q outside", c.shows)
		}
	}
	return wrong
}

// rest makes the objects that passed the checks the ones that later must not be lost.
func (r *resource) rest(all []object) {
	rested := map[string]object{}
	for _, o := range all {
		if o.owner == r.owner {
			rested[o.slot] = o
		}
	}
	r.expect(func(e *expectation) { e.rested, e.pending, e.renewable, e.pardoned = rested, nil, false, nil })
}

// noteObjects finds the duplicates that come and go between two rests.
func (w *world) noteObjects(k *kind) {
	objects, _ := k.outside(w)
	for _, r := range w.of(k) {
		r.expect(func(e *expectation) {
			for _, o := range objects {
				if o.owner == r.owner && o.astray {
					w.ledger.add(finding{duplicate, fmt.Sprintf("%s made %s in the wrong account", r, o.id)})
				}
				if o.owner == r.owner && o.slot == "" {
					e.made[o.id] = true
				}
			}
			if len(e.made) > 1+e.renewals && !k.showsOnce {
				w.ledger.add(finding{duplicate, fmt.Sprintf("%s was to make %d objects, and made %v", r, 1+e.renewals, slices.Sorted(maps.Keys(e.made)))})
			}
		})
	}
}

// checkSecrets wants a Secret that works for each resource, and none for one that is gone.
func (w *world) checkSecrets() []finding {
	var wrong []finding
	holders := map[string]*resource{}
	for _, k := range w.kinds {
		for _, r := range w.of(k) {
			secret, err := r.secret()
			data, e := harness.Strings(secret), r.expected()
			if kerrors.IsNotFound(err) && (e.deleted || e.refused) {
				continue
			}
			if e.deleted {
				wrong = append(wrong, finding{orphan, fmt.Sprintf("%s has left its Secret, with the owners %v (%v)", r, secret.OwnerReferences, err)})
				continue
			}
			if err == nil {
				err = w.try(r, data)
			}
			if err != nil {
				wrong = append(wrong, finding{lapse, fmt.Sprintf("the Secret of %s does not work: %v", r, err)})
			}
			for _, key := range k.confidential {
				if first := holders[data[key]]; first != nil && data[key] != "" {
					wrong = append(wrong, finding{loan, fmt.Sprintf("%s publishes the credential of %s", r, first)})
				}
				holders[data[key]] = r
			}
		}
	}
	return wrong
}

func (w *world) try(r *resource, secret map[string]string) error {
	for _, key := range r.kind.confidential {
		w.ears.plant(secret[key])
	}
	totals.tried()
	return r.kind.works(w, secret)
}

// tryCredentials is called after each write that can end a credential or publish one.
func (w *world) tryCredentials(k *kind) {
	for _, r := range w.of(k) {
		before := r.expected()
		if before.unwatched {
			continue
		}
		secret, err := r.secret()
		if err != nil {
			if kerrors.IsNotFound(err) && before.published && !r.expected().unwatched {
				w.ledger.add(finding{lapse, fmt.Sprintf("the Secret of %s has vanished", r)})
			}
			continue
		}
		r.expect(func(e *expectation) { e.published = !e.unwatched })
		data := harness.Strings(secret)
		refusal := w.try(r, data)
		if refusal == nil || maps.Equal(data, before.pardoned) {
			continue
		}
		// Only a Secret that was the same before and after held the credential during the try.
		if again, err := r.secret(); err == nil && again.ResourceVersion == secret.ResourceVersion && !r.expected().unwatched {
			w.ledger.add(finding{lapse, fmt.Sprintf("the Secret of %s did not work: %v", r, refusal)})
		}
	}
}

// checkGone wants the objects gone, and with them every usage of a config.
func (s *stack) checkGone(objects ...*unstructured.Unstructured) func() []finding {
	return func() []finding {
		var wrong []finding
		for _, u := range objects {
			have := u.DeepCopy()
			if err := s.cluster.Client.Get(s.ctx(), client.ObjectKeyFromObject(u), have); !kerrors.IsNotFound(err) {
				wrong = append(wrong, finding{stuck, fmt.Sprintf("%s %s is not gone (%v): %v %v", u.GetKind(), u.GetName(), err, have.GetFinalizers(), have.Object["status"])})
			}
		}
		for _, namespace := range []string{s.namespace, s.guests()} {
			usages := &v1alpha1.ProviderConfigUsageList{}
			if err := s.cluster.Client.List(s.ctx(), usages, client.InNamespace(namespace)); err != nil || len(usages.Items) > 0 {
				wrong = append(wrong, finding{stuck, fmt.Sprintf("usages are left in %s (%v): %+v", namespace, err, usages.Items)})
			}
		}
		return wrong
	}
}
