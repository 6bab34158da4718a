package credentials

import (
	"context"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

func named(a *association) {
	a.Namespace = "a"
	a.Name = "app"
}

func TestWaitEndsOnARequestThatCannotSucceed(t *testing.T) {
	key := live.KeyOf(holding(named))
	cases := map[string][]client.Object{"something has undone": {holding(named)}, "was deleted": nil}
	for want, objects := range cases {
		e := &entry{key: key, outlook: outlook{state: Requested, replaces: true}, sent: sent{on: key, annotation: Revoke.before, cutoff: now}}
		cluster := &live.Cluster{Client: fake.NewClientBuilder().WithScheme(live.Scheme).WithObjects(objects...).Build()}
		r := &Request{cluster: cluster, action: Revoke, entries: []*entry{e}}
		var progress []string
		r.Wait(t.Context(), time.Minute, func(line string) { progress = append(progress, line) })
		if r.Err() == nil || len(progress) != 1 || !strings.Contains(progress[0], want) {
			t.Errorf("want a failure that says %q, got %q", want, progress)
		}
	}
}

func TestAnAnnotationThatIsDroppedIsNoRequest(t *testing.T) {
	drop := interceptor.Funcs{Patch: func(_ context.Context, _ client.WithWatch, o client.Object, _ client.Patch, _ ...client.PatchOption) error {
		o.SetAnnotations(nil)
		return nil
	}}
	a := holding(named)
	r := &Request{action: Revoke, cluster: &live.Cluster{Client: fake.NewClientBuilder().WithScheme(live.Scheme).WithObjects(a).WithInterceptorFuncs(drop).Build()}}
	if _, err := r.annotate(t.Context(), live.KeyOf(a), now, ""); err == nil || !strings.Contains(err.Error(), "did not keep") {
		t.Errorf("got %v", err)
	}
}

func TestAHiddenHolderIsUnconfirmed(t *testing.T) {
	hidden := &entry{key: live.Key{Kind: live.Association, Namespace: "risk", Name: "app"}, outlook: outlook{state: Requested}}
	confirmed := &entry{outlook: outlook{state: Confirmed}}
	r := &Request{cluster: sharedCluster(t, "payments"), action: Revoke, entries: []*entry{confirmed, hidden}, unnamed: 2}
	if err := r.Err(); err != nil {
		t.Errorf("without a wait, got %v", err)
	}
	r.Wait(t.Context(), time.Minute, func(string) {})
	err := r.Err()
	if hidden.state != Unconfirmed || err == nil || !strings.HasPrefix(err.Error(), "1 confirmed, 3 requested but not visible to you") {
		t.Errorf("the state is %s, and the error %v", hidden.state, err)
	}
}
