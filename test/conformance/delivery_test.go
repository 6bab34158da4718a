package conformance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// applications returns those of a kind's resources that are not deleted.
func (env *environment) applications(k *kind) []*application {
	var all []*application
	for _, r := range env.of(k) {
		if r.application != nil && !r.expected().deleted {
			all = append(all, r.application)
		}
	}
	return all
}

// restarts reports whether a call restarts the application of one of a kind's resources.
func (env *environment) restarts(c *call, k *kind) bool {
	return c.Method == http.MethodPatch && slices.ContainsFunc(env.applications(k), func(a *application) bool {
		return strings.HasSuffix(c.URL.Path, "/deployments/"+a.key.Name)
	})
}

// checkPods makes the checks that must hold at every moment. It is called after each write.
func (env *environment) checkPods(k *kind) {
	for _, a := range env.applications(k) {
		a.mu.Lock()
		a.countRestarts()
		for _, p := range a.pods {
			a.tryCredential(p)
		}
		a.mu.Unlock()
	}
}

// tryCredential needs the lock, which keeps the pod running during the try.
func (a *application) tryCredential(p *pod) {
	if p.environment == nil {
		return
	}
	r := a.resource
	refusal := r.stack.try(r, p.environment)
	if refusal != nil && !r.isLeaked(p.environment) && !r.expected().deleted {
		r.stack.findingLog.add(finding{revokedInUse, fmt.Sprintf("pod %s runs with a credential of %s that does not work: %v", p.object.Name, r, refusal)})
	}
}

// countRestarts needs the lock. Only a restart changes the Deployment's generation.
func (a *application) countRestarts() {
	r := a.resource
	// The Deployment is read first, so that the switch behind each restart is seen too.
	d, err := a.deployment()
	if err != nil {
		return
	}
	secret, err := r.secret()
	if err != nil {
		return
	}
	if data := harness.Strings(secret); !r.sameCredential(data, a.published) {
		a.published = data
		a.switches++
	}
	a.restarts += d.Generation - a.generation
	a.generation = d.Generation
	if a.restarts > a.switches {
		r.stack.findingLog.add(finding{extraRestart, fmt.Sprintf("%s was restarted %d times for %d switches of its Secret", a, a.restarts, a.switches)})
	}
}

// wasRestarted reports whether that has happened since the last steady state.
func (a *application) wasRestarted() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.restarts > 0
}

// checkDeliveries wants each application rolled out with the credential in its Secret, and the resource to say so.
func (env *environment) checkDeliveries() []finding {
	var findings []finding
	for _, k := range env.kinds {
		for _, a := range env.applications(k) {
			findings = append(findings, a.checkDelivery()...)
		}
	}
	return findings
}

func (a *application) checkDelivery() []finding {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.countRestarts()
	r := a.resource
	if slices.ContainsFunc(a.pods, func(p *pod) bool { return !r.sameCredential(p.environment, a.published) }) {
		return []finding{{undelivered, fmt.Sprintf("%s has a pod without the credential in the Secret of %s", a, r)}}
	}
	if len(a.pods) != podsPerApplication || a.pods[0].generation != a.generation {
		return []finding{{notSettled, fmt.Sprintf("%s is still rolling", a)}}
	}
	if have, err := r.get(); err != nil || have.condition(v1alpha1.TypeDelivered).Status != corev1.ConditionTrue {
		return []finding{{notSettled, fmt.Sprintf("%s is not Delivered (%v): %s", r, err, have)}}
	}
	return nil
}

// setBaseline begins the counts again, so that a switch with no restart excuses no later one.
func (a *application) setBaseline() {
	a.mu.Lock()
	defer a.mu.Unlock()
	totals.delivered(a.switches, a.restarts)
	if a.restarts > 0 {
		totals.cover(restartedPods)
	}
	a.switches = 0
	a.restarts = 0
}
