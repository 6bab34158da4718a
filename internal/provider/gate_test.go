package provider

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A laggingMapper knows each kind only from some time on.
type laggingMapper struct {
	apimeta.RESTMapper

	from map[string]time.Time
}

func (m laggingMapper) RESTMapping(kind schema.GroupKind, _ ...string) (*apimeta.RESTMapping, error) {
	if time.Now().Before(m.from[kind.Kind]) {
		return nil, &apimeta.NoKindMatchError{GroupKind: kind}
	}
	return &apimeta.RESTMapping{}, nil
}

func TestAwaitDiscovery(t *testing.T) {
	cases := map[string]struct {
		lag    time.Duration
		served bool
		waited time.Duration
	}{
		"Served":             {served: true},
		"ServedLate":         {lag: 5 * time.Second, served: true, waited: 5 * time.Second},
		"ProviderStopsFirst": {lag: time.Hour, waited: time.Minute},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				start := time.Now()
				mapper := laggingMapper{from: map[string]time.Time{"SearchCluster": start.Add(c.lag)}}
				served := awaitDiscovery(ctx, mapper, logr.Discard(), []schema.GroupVersionKind{{Kind: "Association"}, {Kind: "SearchCluster"}})
				if waited := time.Since(start); served != c.served || waited != c.waited {
					t.Errorf("want %t after %s, have %t after %s", c.served, c.waited, served, waited)
				}
			})
		})
	}
}
