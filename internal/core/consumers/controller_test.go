package consumers

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pkg/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// A laggingIndexer fails until some time.
type laggingIndexer struct {
	err   error
	until time.Time
}

func (i laggingIndexer) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	if time.Now().Before(i.until) {
		return i.err
	}
	return nil
}

func TestIndexWaitsForDiscovery(t *testing.T) {
	conflict := errors.New("indexer conflict")
	cases := map[string]struct {
		err, want error
		lag       time.Duration
	}{
		"KindIsServedLate":   {err: &apimeta.NoKindMatchError{}, lag: 5 * time.Second},
		"DiscoveryFails":     {err: errors.Wrap(&apiutil.ErrResourceDiscoveryFailed{}, "cannot map"), lag: 5 * time.Second},
		"AnotherError":       {err: conflict, lag: 5 * time.Second, want: conflict},
		"ProviderStopsFirst": {err: &apimeta.NoKindMatchError{}, lag: time.Hour, want: context.DeadlineExceeded},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				indexer := laggingIndexer{err: tc.err, until: time.Now().Add(tc.lag)}
				if err := index(ctx, indexer, nil, nil); !errors.Is(err, tc.want) {
					t.Errorf("want %v, have %v", tc.want, err)
				}
			})
		})
	}
}
