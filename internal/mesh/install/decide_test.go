package install

import (
	"errors"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

func TestDecide(t *testing.T) {
	type result struct {
		Action           Action
		Exists, UpToDate bool
		Writes, Removals int
		Blocked          string
	}
	istiod := Ref{Kind: kindDeployment, Namespace: "ns", Name: "istiod-a"}
	all := func(target *Target) Request { return Request{Target: target, CanCreate: true, CanUpdate: true} }
	createOnly := func(target *Target) Request { return Request{Target: target, CanCreate: true} }
	empty := func(*cluster) {}
	installed := func(c *cluster) { c.converge("a", small("a", older)) }
	gatewayDeleted := func(c *cluster) {
		installed(c)
		delete(c.objects, edge)
	}
	proxies := errors.New("proxies are attached")

	for name, tc := range map[string]struct {
		reason    string
		before    func(*cluster)
		request   Request
		proxyWait error
		want      result
	}{
		"Absent": {
			reason: "The first stage is created.", before: empty, request: all(small("a", older)),
			want: result{Action: Create, Writes: 2},
		},
		"AbsentWithoutCreate": {
			reason: "The policies forbid a create.", before: empty, request: Request{Target: small("a", older), CanUpdate: true},
			want: result{Writes: 2},
		},
		"UpToDate": {
			reason: "Nothing differs.", before: installed, request: all(small("a", older)),
			want: result{Exists: true, UpToDate: true},
		},
		"Repair": {
			reason: "A missing object is restored.", before: gatewayDeleted, request: all(small("a", older)),
			want: result{Action: Update, Exists: true, Writes: 1},
		},
		"CreateOnlyRestores": {
			reason: "Without Update, a missing object needs a Create.", before: gatewayDeleted, request: createOnly(small("a", older)),
			want: result{Action: Create, Writes: 1},
		},
		"CreateOnlyDoesNotPrune": {
			reason: "Without Update, nothing is removed.", request: createOnly(without(small("a", older), edge)), before: installed,
			want: result{Exists: true},
		},
		"Adopted": {
			reason: "Unmarked objects count as the mesh once the user names it.", request: Request{Target: small("a", older)},
			before: func(c *cluster) {
				for _, d := range small("a", older).Objects {
					c.objects[d.Ref] = d.Object
				}
				c.claim = func(claim *owner.Claim) {
					claim.Adopt = "ns/a"
					claim.ReadOnly = true
				}
			},
			want: result{Exists: true, UpToDate: true},
		},
		"ProxiesDeferPruning": {
			reason: "Pods still use istiod.", before: installed, request: all(without(small("a", older), istiod)), proxyWait: proxies,
			want: result{Action: Wait, Exists: true, Blocked: proxies.Error()},
		},
		"ProtectedKeepsWorkloads": {
			reason: "Not even force deletes a protected mesh's gateway.", before: installed,
			request: Request{Target: without(small("a", older), edge), CanCreate: true, CanUpdate: true, Force: true, Protected: true},
			want: result{Action: Wait, Exists: true, Blocked: "the spec would delete " + edge.String() +
				", which the annotation appstack.crossplane.io/protected forbids; restore the spec, or remove the annotation"},
		},
		"ProtectedIsRepaired": {
			reason: "Protection stops no repair.", before: gatewayDeleted,
			request: Request{Target: small("a", older), CanCreate: true, CanUpdate: true, Protected: true},
			want:    result{Action: Update, Exists: true, Writes: 1},
		},
		"Force": {
			reason: "The user accepts that pods lose istiod.", before: installed, proxyWait: proxies,
			request: Request{Target: without(small("a", older), istiod), CanCreate: true, CanUpdate: true, Force: true},
			want:    result{Action: Update, Exists: true, Removals: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			tc.before(c)
			d := Decide(tc.request, Observed{LiveState: c.state("a"), ProxyWait: tc.proxyWait})
			check(t, tc.reason, tc.want, result{d.Action, d.Exists, d.UpToDate, len(d.Writes), len(d.Removals), message(d.Blocked)})
		})
	}
}
