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

// presentState is the resourceVersion of a watch that begins with all resources. With none, a watch
// waits for etcd's latest, which the cache of a kind at rest never reaches.
const presentState = "0"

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
			Name, ResourceVersion string
			Annotations           map[string]string
		}
		Status json.RawMessage
	}
}

func (s *stage) watchReadiness(ctx context.Context) *readiness {
	ctx, cancel := context.WithCancel(ctx)
	s.atClose(cancel)
	url := s.Admin.Host + s.workload.path() + "?watch=true&resourceVersion="
	r := &readiness{at: map[string]time.Time{}, externalNames: map[string]string{}}
	go func() {
		// A busy API server ends watches. Starting each from the present state would keep it busier still.
		for version := presentState; ctx.Err() == nil; _ = sleep(ctx, 100*time.Millisecond) {
			if resp, err := fetch(ctx, s.api, url+version); err == nil {
				version = r.follow(json.NewDecoder(resp.Body), version)
				_ = resp.Body.Close()
			}
		}
	}()
	return r
}

// follow reads a watch that began at a resourceVersion, and returns the one for the next watch.
func (r *readiness) follow(events *json.Decoder, version string) string {
	for {
		var e watchEvent
		if events.Decode(&e) != nil {
			return version
		}
		if e.Type == "ERROR" {
			return presentState
		}
		// The present state comes as additions, in no order.
		if e.Type != "ADDED" || version != presentState {
			version = e.Object.Metadata.ResourceVersion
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
