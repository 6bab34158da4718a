package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// settle waits until every steady-state check holds. If that takes too long, it logs the
// findings and returns false.
func (env *environment) settle(more ...func() []finding) bool {
	objects := map[*kind][]object{}
	// The cheap checks go first, and the rest are made once those hold.
	stages := append([]func() []finding{func() []finding { return env.checkExternal(objects) }, env.checkSecrets, env.checkDeliveries}, more...)
	var settled bool
	sawFault := true
	// The timeout starts again after a fault, since each can cost a loaded machine a minute.
	for !settled && sawFault {
		sawFault = false
		settled = env.eventually(func() bool {
			if env.faultInProgress() {
				sawFault = true
				return false
			}
			before := env.faultsSoFar()
			if !env.resourcesSettled() || slices.ContainsFunc(stages, func(stage func() []finding) bool { return len(stage()) > 0 }) {
				return false
			}
			// A fault during the checks may have changed what they saw.
			env.disarm()
			return env.faultsSoFar() == before
		})
	}
	for _, k := range env.kinds {
		env.checkRevocations(k)
		env.checkPods(k)
	}
	if !settled {
		findings := env.checkResources()
		for _, stage := range stages {
			findings = append(findings, stage()...)
		}
		if len(findings) == 0 {
			findings = []finding{{notSettled, "the environment settled too late"}}
		}
		env.findingLog.add(findings...)
		return false
	}
	for _, k := range env.kinds {
		for _, r := range env.of(k) {
			r.setBaseline(objects[k])
		}
		for _, a := range env.applications(k) {
			a.setBaseline()
		}
	}
	return true
}

// faultInProgress reports whether a fault is under way, such as a write that is not delivered yet.
func (env *environment) faultInProgress() bool {
	env.mu.Lock()
	defer env.mu.Unlock()
	return slices.ContainsFunc(env.resources, func(r *resource) bool { return r.stack.proxy.busy.Load() > 0 })
}

// faultsSoFar grows with each fault that a proxy injects.
func (env *environment) faultsSoFar() int64 {
	env.mu.Lock()
	defer env.mu.Unlock()
	var sum int64
	for _, r := range env.resources {
		sum += r.stack.proxy.injected.Load()
	}
	return sum
}

func (env *environment) disarm() {
	env.mu.Lock()
	defer env.mu.Unlock()
	for _, r := range env.resources {
		r.stack.proxy.disarm()
	}
}

func isPermanent(err error) bool { return kerrors.IsInvalid(err) || kerrors.IsBadRequest(err) }

// checkResources wants each resource gone, or else Ready, Synced and UpToDate.
func (env *environment) checkResources() []finding {
	var findings []finding
	for _, k := range env.kinds {
		for _, r := range env.of(k) {
			findings = append(findings, r.checkStatus()...)
		}
	}
	return findings
}

// resourcesSettled is checkResources for polling. It begins with the resource that last held it
// up, and stops at the first finding, so that a long wait costs the API server little.
func (env *environment) resourcesSettled() bool {
	if env.slowest != nil && len(env.slowest.checkStatus()) > 0 {
		return false
	}
	for _, k := range env.kinds {
		for _, r := range env.of(k) {
			if len(r.checkStatus()) > 0 {
				env.slowest = r
				return false
			}
		}
	}
	return true
}

func (r *resource) checkStatus() []finding {
	have, err := r.get()
	switch e := r.expected(); {
	case e.deleted && kerrors.IsNotFound(err):
		return nil
	case err != nil:
		return []finding{{notSettled, fmt.Sprintf("%s cannot be read: %v", r, err)}}
	case e.deleted:
		return []finding{{stuck, fmt.Sprintf("%s is not gone: %s", r, have)}}
	case e.refused && have.rejected(r.kind), have.settled():
		return nil
	default:
		return []finding{{notSettled, fmt.Sprintf("%s is not settled: %s", r, have)}}
	}
}

// rejected is true for a resource that says why it has no object, or that waits for a target.
func (s stored) rejected(k *kind) bool {
	c := s.condition(xpv2.TypeSynced)
	waitsForTarget := c.Reason == "Waiting" && k.target != "" && strings.Contains(c.Message, k.target)
	return c.Reason == "Invalid" || waitsForTarget
}

// objects returns what a kind has made or is to adopt. One that has no mark is known by its ID.
func (env *environment) objects(k *kind) ([]object, error) {
	all, err := k.external(env)
	for i, o := range all {
		if o.owner != "" {
			env.owners.Store(o.id, o.owner)
			continue
		}
		known, _ := env.owners.Load(o.id)
		all[i].owner, _ = known.(string)
	}
	return all, err
}

// checkExternal compares what the external systems hold with what was asked for.
func (env *environment) checkExternal(into map[*kind][]object) []finding {
	var findings []finding
	for _, k := range env.kinds {
		objects, err := env.objects(k)
		into[k] = objects
		if err != nil {
			return []finding{{notSettled, fmt.Sprintf("the objects of %s cannot be listed: %v", k.name, err)}}
		}
		resources := env.of(k)
		for _, o := range objects {
			if !slices.ContainsFunc(resources, func(r *resource) bool { return r.owner == o.owner && !r.expected().deleted }) {
				findings = append(findings, finding{orphan, fmt.Sprintf("%s %s has no resource: %s", k.name, o.id, o.state)})
			}
		}
		for _, r := range resources {
			findings = append(findings, r.checkObjects(objects)...)
		}
	}
	return findings
}

func (r *resource) checkObjects(all []object) []finding {
	e := r.expected()
	if e.deleted {
		return nil
	}
	var findings []finding
	addFinding := func(c check, format string, args ...any) {
		findings = append(findings, finding{c, r.String() + " " + fmt.Sprintf(format, args...)})
	}
	mine := slices.DeleteFunc(slices.Clone(all), func(o object) bool { return o.owner != r.owner })
	slots := map[string]object{}
	for _, o := range mine {
		if first, taken := slots[o.slot]; taken || o.wrongAccount {
			addFinding(duplicate, "has %s beside %s (in the wrong account: %t)", o.id, first.id, o.wrongAccount)
		}
		slots[o.slot] = o
		needsMark := r.adoptedID == o.id || slices.Contains(e.stripped, o.id)
		if needsMark && !o.marked && !r.kind.marksOnEdit {
			addFinding(loss, "has not marked %s", o.id)
		}
	}
	if len(mine) == 0 && !e.refused {
		addFinding(loss, "has no object")
	}
	renewed := slices.ContainsFunc(e.pending, func(c change) bool { return c.phase.renews() })
	for slot, before := range e.baseline {
		switch now, exists := slots[slot]; {
		case renewed && slot == "" && now.id == before.id:
			addFinding(loss, "still has %s, which was to be replaced", before.id)
		case renewed && slot == "", e.renewable:
		case exists && now.id != before.id:
			addFinding(loss, "has %s in place of %s", now.id, before.id)
		case exists && slices.Contains(e.stripped, now.id):
		case len(e.pending) == 0 && now != before:
			addFinding(loss, "has %q, changed unasked from %q", now.state, before.state)
		}
	}
	for _, c := range e.pending {
		if len(mine) > 0 && !slices.ContainsFunc(mine, func(o object) bool { return strings.Contains(o.state, c.shows) }) {
			addFinding(loss, "does not show %q in the external system", c.shows)
		}
	}
	return findings
}

// setBaseline records the objects that passed the checks. Later checks fail if one is lost.
func (r *resource) setBaseline(all []object) {
	baseline := map[string]object{}
	for _, o := range all {
		if o.owner == r.owner {
			baseline[o.slot] = o
		}
	}
	r.expect(func(e *expectation) {
		e.baseline = baseline
		e.pending = nil
		e.lastEdit = sentEdit{}
		e.renewable = false
		e.restoredSecret = nil
		e.renewals = e.allowedRenewals()
		e.scheduledAt = time.Time{}
		e.stripped = nil
		e.revoking = false
	})
	if r.feature != "" && len(baseline) > 0 {
		totals.cover(r.feature)
	}
}

// checkDuplicates finds the duplicates that exist only between two steady states.
func (env *environment) checkDuplicates(k *kind) {
	objects, _ := env.objects(k)
	for _, r := range env.of(k) {
		r.expect(func(e *expectation) {
			for _, o := range objects {
				if o.owner == r.owner && o.wrongAccount {
					env.findingLog.add(finding{duplicate, fmt.Sprintf("%s made %s in the wrong account", r, o.id)})
				}
				if o.owner == r.owner && o.slot == "" {
					e.made[o.id] = true
				}
			}
			if allowed := 1 + e.allowedRenewals(); len(e.made) > allowed && !k.showsOnce {
				env.findingLog.add(finding{duplicate, fmt.Sprintf("%s was to make %d objects, and made %v", r, allowed, slices.Sorted(maps.Keys(e.made)))})
			}
		})
	}
}

// checkSecrets wants a Secret that works for each resource, and none for one that is gone.
func (env *environment) checkSecrets() []finding {
	var findings []finding
	holders := map[string]*resource{}
	for _, k := range env.kinds {
		for _, r := range env.of(k) {
			secret, err := r.secret()
			data := harness.Strings(secret)
			e := r.expected()
			if kerrors.IsNotFound(err) && (e.deleted || e.refused) {
				continue
			}
			if e.deleted {
				findings = append(findings, finding{orphan, fmt.Sprintf("%s has left its Secret, with the owners %v (%v)", r, secret.OwnerReferences, err)})
				continue
			}
			if err == nil {
				err = env.try(r, data)
			}
			if err != nil {
				findings = append(findings, finding{invalidCredential, fmt.Sprintf("the Secret of %s does not work: %v", r, err)})
			}
			for _, key := range k.confidential {
				if first := holders[data[key]]; first != nil && data[key] != "" {
					findings = append(findings, finding{sharedCredential, fmt.Sprintf("%s publishes the credential of %s", r, first)})
				}
				holders[data[key]] = r
			}
		}
	}
	return findings
}

func (env *environment) try(r *resource, secret map[string]string) error {
	for _, key := range r.kind.confidential {
		env.recorder.plant(secret[key])
	}
	totals.tried()
	if r.works != nil {
		return r.works(env, secret)
	}
	return r.kind.works(env, secret)
}

// tryCredentials is called after each write that can revoke a credential or publish one.
func (env *environment) tryCredentials(k *kind) {
	for _, r := range env.of(k) {
		before := r.expected()
		notRunningYet := r.publishesEarly && len(before.baseline) == 0
		if before.skipSecretCheck || notRunningYet {
			continue
		}
		secret, err := r.secret()
		if err != nil {
			now := r.expected()
			mayBeAbsent := now.skipSecretCheck || now.revoking || before.revoking
			if kerrors.IsNotFound(err) && before.published && !mayBeAbsent {
				env.findingLog.add(finding{invalidCredential, fmt.Sprintf("the Secret of %s has vanished", r)})
			}
			continue
		}
		r.expect(func(e *expectation) { e.published = !e.skipSecretCheck })
		data := harness.Strings(secret)
		refusal := env.try(r, data)
		awaitsSuccessor := (before.revoking || r.expected().revoking) && r.isLeaked(data)
		if refusal == nil || awaitsSuccessor || maps.Equal(data, before.restoredSecret) {
			continue
		}
		// Only a Secret that was the same before and after held the credential during the try.
		if again, err := r.secret(); err == nil && again.ResourceVersion == secret.ResourceVersion && !r.expected().skipSecretCheck {
			env.findingLog.add(finding{invalidCredential, fmt.Sprintf("the Secret of %s did not work: %v", r, refusal)})
		}
	}
}

// checkGone wants the objects gone.
func (s *stack) checkGone(objects ...*unstructured.Unstructured) func() []finding {
	return func() []finding {
		var findings []finding
		for _, u := range objects {
			have := u.DeepCopy()
			if err := s.cluster.Client.Get(s.ctx(), client.ObjectKeyFromObject(u), have); !kerrors.IsNotFound(err) {
				findings = append(findings, finding{stuck, fmt.Sprintf("%s %s is not gone (%v): %v %v", u.GetKind(), u.GetName(), err, have.GetFinalizers(), have.Object["status"])})
			}
		}
		return findings
	}
}

// checkNoUsages wants every usage of a config gone.
func (s *stack) checkNoUsages() []finding {
	var findings []finding
	for _, namespace := range []string{s.namespace, s.consumers()} {
		usages := &v1alpha1.ProviderConfigUsageList{}
		if err := s.cluster.Client.List(s.ctx(), usages, client.InNamespace(namespace)); err != nil || len(usages.Items) > 0 {
			findings = append(findings, finding{stuck, fmt.Sprintf("usages are left in %s (%v): %+v", namespace, err, usages.Items)})
		}
	}
	return findings
}
