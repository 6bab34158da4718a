package lifecycle

import (
	"slices"
	"sync"
)

// keptEchoes covers the writes of a few passes, for an informer that lags.
const keptEchoes = 8

// echoes tells a resource's own writes from edits. A pass for one would repeat outside
// calls, and cut a backoff short.
type echoes struct {
	mu sync.Mutex
	// own are the resourceVersions of our last writes.
	own []string
	// heard are those that came during a pass, perhaps before the write's own reply.
	heard   []string
	passing bool
}

// foreign reports whether a version is known to be someone else's. One that comes
// during a pass is judged at its end.
func (e *echoes) foreign(version string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.passing {
		e.heard = append(e.heard, version)
	}
	return !e.passing && !slices.Contains(e.own, version)
}

func (e *echoes) begin() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.passing = true
}

func (e *echoes) wrote(version string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.own = append(e.own[max(0, len(e.own)+1-keptEchoes):], version)
}

// end reports whether the resource was edited during the pass.
func (e *echoes) end() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	heard := e.heard
	e.heard, e.passing = nil, false
	return slices.ContainsFunc(heard, func(version string) bool { return !slices.Contains(e.own, version) })
}
