package credentials

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

func withPolicy(policy v1alpha1.ConsumerPolicy) func(*association) {
	return func(a *association) { a.Spec.ForProvider.Consumers = &v1alpha1.ConsumerSettings{Policy: policy} }
}

func TestRestartCommands(t *testing.T) {
	const shop = "kubectl -n a rollout restart deployment/shop"
	revoked, restarting := sent{annotation: Revoke.before}, withPolicy(v1alpha1.ConsumersRestart)
	cases := map[string]struct {
		action      Action
		holder      *association
		sent        sent
		kubeContext string
		want        []string
	}{
		"NoPolicy":         {Revoke, holding(), revoked, "", []string{shop}},
		"Wait":             {Revoke, holding(withPolicy(v1alpha1.ConsumersWait)), revoked, "", []string{shop}},
		"ProviderRestarts": {Revoke, holding(restarting), revoked, "", nil},
		"RestartButPaused": {Revoke, holding(restarting, pause), revoked, "", []string{shop}},
		"NotSent":          {Revoke, holding(), sent{}, "", nil},
		"Rotation":         {Rotate, holding(), sent{annotation: Rotate.before}, "", nil},
		"OtherContext":     {Revoke, holding(), revoked, "jo's eu", []string{`kubectl --context 'jo'\''s eu' -n a rollout restart deployment/shop`}},
	}
	for name, tc := range cases {
		e := &entry{key: live.Key{Namespace: "a"}, holder: tc.holder, sent: tc.sent, workloads: []string{"Deployment shop", "Job once", "Rollout web"}}
		// Two holders of one workload give one command.
		r := &Request{action: tc.action, entries: []*entry{e, e}}
		if diff := cmp.Diff(tc.want, r.RestartCommands("", tc.kubeContext), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
