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

// settle waits until every steady-state check holds. If that takes too long, it logs the
// findings and returns false.
func (env *environment) settle(more ...func() []finding) bool {
	var findings []finding
	objects := map[*kind][]object{}
	// The cheap checks go first, and the rest are made once those hold.
	stages := append([]func() []finding{env.checkResources, func() []finding { return env.checkExternal(objects) }, env.checkSecrets}, more...)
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
			return !slices.ContainsFunc(stages, func(stage func() []finding) bool { return len(stage()) > 0 }) && !env.faultInProgress()
		})
	}
	if !settled {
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
	}
	return true
}

// faultInProgress reports whether a fault is under way, such as a write that is not delivered yet.
func (env *environment) faultInProgress() bool {
	env.mu.Lock()
	defer env.mu.Unlock()
	return slices.ContainsFunc(env.resources, func(r *resource) bool { return r.stack.proxy.busy.Load() > 0 })
}

func isPermanent(err error) bool { return kerrors.IsInvalid(err) || kerrors.IsBadRequest(err) }

// checkResources wants each resource gone, or else Ready, Synced and UpToDate.
func (env *environment) checkResources() []finding {
	var findings []finding
	for _, k := range env.kinds {
		for _, r := range env.of(k) {
			switch have, err := r.get(); {
			case r.expected().deleted && kerrors.IsNotFound(err):
			case err != nil:
				findings = append(findings, finding{notSettled, fmt.Sprintf("%s cannot be read: %v", r, err)})
			case r.expected().deleted:
				findings = append(findings, finding{stuck, fmt.Sprintf("%s is not gone: %s", r, have)})
			case r.expected().refused && have.rejected(k):
			case !have.settled():
				findings = append(findings, finding{notSettled, fmt.Sprintf("%s is not settled: %s", r, have)})
			}
		}
	}
	return findings
}

// rejected is true for a resource that says why it has no object, or that waits for a target.
func (s stored) rejected(k *kind) bool {
	c := s.condition(xpv2.TypeSynced)
	waitsForTarget := c.Reason == "Waiting" && k.target != "" && strings.Contains(c.Message, k.target)
	return c.Reason == "Invalid" || waitsForTarget
}

// checkExternal compares what the external systems hold with what was asked for.
func (env *environment) checkExternal(into map[*kind][]object) []finding {
	var findings []finding
	for _, k := range env.kinds {
		objects, err := k.external(env)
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
		e.renewable = false
		e.restoredSecret = nil
	})
}

// checkDuplicates finds the duplicates that exist only between two steady states.
func (env *environment) checkDuplicates(k *kind) {
	objects, _ := k.external(env)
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
			if len(e.made) > 1+e.renewals && !k.showsOnce {
				env.findingLog.add(finding{duplicate, fmt.Sprintf("%s was to make %d objects, and made %v", r, 1+e.renewals, slices.Sorted(maps.Keys(e.made)))})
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
	return r.kind.works(env, secret)
}

// tryCredentials is called after each write that can revoke a credential or publish one.
func (env *environment) tryCredentials(k *kind) {
	for _, r := range env.of(k) {
		before := r.expected()
		if before.skipSecretCheck {
			continue
		}
		secret, err := r.secret()
		if err != nil {
			if kerrors.IsNotFound(err) && before.published && !r.expected().skipSecretCheck {
				env.findingLog.add(finding{invalidCredential, fmt.Sprintf("the Secret of %s has vanished", r)})
			}
			continue
		}
		r.expect(func(e *expectation) { e.published = !e.skipSecretCheck })
		data := harness.Strings(secret)
		refusal := env.try(r, data)
		if refusal == nil || maps.Equal(data, before.restoredSecret) {
			continue
		}
		// Only a Secret that was the same before and after held the credential during the try.
		if again, err := r.secret(); err == nil && again.ResourceVersion == secret.ResourceVersion && !r.expected().skipSecretCheck {
			env.findingLog.add(finding{invalidCredential, fmt.Sprintf("the Secret of %s did not work: %v", r, refusal)})
		}
	}
}

// checkGone wants the objects gone, and with them every usage of a config.
func (s *stack) checkGone(objects ...*unstructured.Unstructured) func() []finding {
	return func() []finding {
		var findings []finding
		for _, u := range objects {
			have := u.DeepCopy()
			if err := s.cluster.Client.Get(s.ctx(), client.ObjectKeyFromObject(u), have); !kerrors.IsNotFound(err) {
				findings = append(findings, finding{stuck, fmt.Sprintf("%s %s is not gone (%v): %v %v", u.GetKind(), u.GetName(), err, have.GetFinalizers(), have.Object["status"])})
			}
		}
		for _, namespace := range []string{s.namespace, s.consumers()} {
			usages := &v1alpha1.ProviderConfigUsageList{}
			if err := s.cluster.Client.List(s.ctx(), usages, client.InNamespace(namespace)); err != nil || len(usages.Items) > 0 {
				findings = append(findings, finding{stuck, fmt.Sprintf("usages are left in %s (%v): %+v", namespace, err, usages.Items)})
			}
		}
		return findings
	}
}
