package main

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
)

// A readiness knows when each of a workload's resources was first Ready.
type readiness struct {
	mu            sync.Mutex
	at            map[string]time.Time
	externalNames map[string]string
}

// A watchEvent has only the fields that are needed, so that decoding takes little CPU
// from the programs that are measured.
type watchEvent struct {
	Type   string
	Object struct {
		Metadata struct {
			Name        string
			Annotations map[string]string
		}
		Status json.RawMessage
	}
}

func (s *stage) watchReadiness(ctx context.Context) *readiness {
	ctx, cancel := context.WithCancel(ctx)
	s.atClose(cancel)
	// With no resourceVersion a watch waits for etcd's latest, which the cache of a kind at rest never reaches.
	url := s.Admin.Host + s.workload.path() + "?watch=true&resourceVersion=0"
	r := &readiness{at: map[string]time.Time{}, externalNames: map[string]string{}}
	go func() {
		// A new watch begins with the present state, so one that ends loses nothing.
		for ; ctx.Err() == nil; _ = sleep(ctx, 100*time.Millisecond) {
			if resp, err := fetch(ctx, s.api, url); err == nil {
				r.follow(json.NewDecoder(resp.Body))
				_ = resp.Body.Close()
			}
		}
	}()
	return r
}

func (r *readiness) follow(events *json.Decoder) {
	for {
		var e watchEvent
		if events.Decode(&e) != nil || e.Type == "ERROR" {
			return
		}
		var status xpv2.ConditionedStatus
		_ = json.Unmarshal(e.Object.Status, &status) // A new resource has none.
		name := e.Object.Metadata.Name

		r.mu.Lock()
		r.externalNames[name] = e.Object.Metadata.Annotations[meta.AnnotationKeyExternalName]
		if r.at[name].IsZero() && status.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue {
			r.at[name] = time.Now()
		}
		r.mu.Unlock()
	}
}

func (r *readiness) known() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.externalNames)
}

func (r *readiness) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.at)
}

// of returns when a resource was first Ready, and its external name.
func (r *readiness) of(name string) (time.Time, string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.at[name], r.externalNames[name]
}

// since returns, in order, how long after start each resource was Ready.
func (r *readiness) since(start time.Time) []time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []time.Duration
	for at := range maps.Values(r.at) {
		all = append(all, at.Sub(start))
	}
	slices.Sort(all)
	return all
}
