package conformance

import (
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// leakedCredentials are what a resource had when its revoke or revoke-before annotation got a value.
type leakedCredentials struct {
	value   string
	objects []object
	// secrets are the data that were published with them.
	secrets []map[string]string
}

// declareLeak records a resource's credentials, before its revoke annotation is set to value.
func (env *environment) declareLeak(r *resource, value string, secrets ...map[string]string) {
	env.t.Helper()
	leaked := leakedCredentials{value: value, secrets: secrets}
	env.await("the credentials of "+r.String(), func() bool {
		all, err := env.objects(r.kind)
		leaked.objects = slices.DeleteFunc(all, func(o object) bool { return o.owner != r.owner || o.remnant })
		return err == nil
	})
	r.expect(func(e *expectation) {
		e.leaked = append(e.leaked, leaked)
		e.revoking = true
	})
}

func (l leakedCredentials) includes(r *resource, secret map[string]string) bool {
	return slices.ContainsFunc(l.secrets, func(data map[string]string) bool { return r.sameCredential(data, secret) })
}

func (r *resource) isLeaked(secret map[string]string) bool {
	return slices.ContainsFunc(r.expected().leaked, func(l leakedCredentials) bool { return l.includes(r, secret) })
}

// checkRevocations wants no credential to outlive a revoke annotation that the status calls
// handled. It is called after each write, that of the status included.
func (env *environment) checkRevocations(k *kind) {
	for _, r := range env.of(k) {
		e := r.expected()
		if len(e.leaked) == 0 {
			continue
		}
		// The status is read first. What is found after that existed when the status was read, too.
		have, err := r.get()
		at := latestHandled(e.leaked, have)
		if err != nil || at < 0 {
			continue
		}
		for _, text := range env.survivors(r, e.leaked[:at+1]) {
			env.findingLog.add(finding{survivor, fmt.Sprintf("%s has handled %s, but %s", r, e.leaked[at].value, text)})
		}
		if !e.revoking || have.condition(xpv2.TypeReady).Status != corev1.ConditionTrue {
			continue
		}
		if secret, err := r.secret(); err == nil && e.leaked[at].includes(r, harness.Strings(secret)) {
			env.findingLog.add(finding{invalidCredential, fmt.Sprintf("%s is Ready with a revoked credential in its Secret", r)})
		}
	}
}

// latestHandled returns the index of the last leak that the status calls handled, or -1.
func latestHandled(leaks []leakedCredentials, have stored) int {
	for at, leaked := range slices.Backward(leaks) {
		if have.hasHandled(leaked.value) {
			return at
		}
	}
	return -1
}

// survivors describes the leaked credentials that exist, and those of the latest leak that work.
func (env *environment) survivors(r *resource, leaks []leakedCredentials) []string {
	var texts []string
	objects, _ := env.objects(r.kind)
	for _, leaked := range leaks {
		for _, old := range leaked.objects {
			if slices.ContainsFunc(objects, func(o object) bool { return o.id == old.id && !o.remnant }) {
				texts = append(texts, old.id+" exists")
			}
		}
	}
	for _, data := range leaks[len(leaks)-1].secrets {
		if !r.worksUntilExpiry && env.try(r, data) == nil {
			texts = append(texts, "an older Secret works")
		}
	}
	return texts
}
