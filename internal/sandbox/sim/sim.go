// Package sim is what the simulators of external systems share: latency, injected
// faults, and a log of calls.
package sim

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// A Call is one request to a simulator. In a pattern, an empty field matches any value.
type Call struct {
	// Op is the operation, such as CreateFargateProfile.
	Op string
	// Scope is what the object belongs to, such as its cluster.
	Scope string
	// Name is the object's name.
	Name string
	// Status is the HTTP status of the answer, or 0 while there is none.
	Status int
}

func (c Call) matches(pattern Call) bool {
	return (pattern.Op == "" || pattern.Op == c.Op) &&
		(pattern.Scope == "" || pattern.Scope == c.Scope) &&
		(pattern.Name == "" || pattern.Name == c.Name) &&
		(pattern.Status == 0 || pattern.Status == c.Status)
}

// A Fault delays or breaks the calls that match On.
type Fault struct {
	On Call
	// Times is how many calls are affected; 0 means all.
	Times int

	// Delay comes before the call takes effect, even if the caller has given up.
	Delay time.Duration
	// Hang keeps the call from taking effect or being answered.
	Hang bool
	// Reply answers in the simulator's place, and the call takes no effect.
	Reply http.HandlerFunc
	// LoseReply lets the call take effect, then closes the connection.
	LoseReply bool
	// HoldReply lets the call take effect, then never answers.
	HoldReply bool
	// Withhold closes the connection, and lets the call take effect when the fault is removed.
	Withhold bool
}

// A Wire stands between a simulator and its callers. The zero value is ready.
type Wire struct {
	mu      sync.Mutex
	latency time.Duration
	faults  []*injected
	calls   []*Call
}

type injected struct {
	Fault

	used    int
	removed chan struct{}
	// withheld counts the calls that have yet to take effect.
	withheld sync.WaitGroup
}

// SetLatency delays every call.
func (w *Wire) SetLatency(d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latency = d
}

// Inject adds a fault, and returns a function that removes it and drops the calls
// that it holds. When that returns, withheld calls have taken effect.
func (w *Wire) Inject(f Fault) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	in := &injected{Fault: f, removed: make(chan struct{})}
	w.faults = append(w.faults, in)
	return sync.OnceFunc(func() {
		w.mu.Lock()
		w.faults = slices.DeleteFunc(w.faults, func(other *injected) bool { return other == in })
		w.mu.Unlock()
		close(in.removed)
		in.withheld.Wait()
	})
}

// Count returns how many calls so far match pattern.
func (w *Wire) Count(pattern Call) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := 0
	for _, c := range w.calls {
		if c.matches(pattern) {
			n++
		}
	}
	return n
}

// Serve logs a call and passes it to handle, subject to the faults.
func (w *Wire) Serve(out http.ResponseWriter, r *http.Request, call Call, handle http.HandlerFunc) {
	fault, latency := w.begin(&call)
	time.Sleep(latency + fault.Delay)
	drop := func(hold bool) {
		if hold {
			select {
			case <-r.Context().Done():
			case <-fault.removed:
			}
		}
		panic(http.ErrAbortHandler)
	}
	if fault.Hang {
		drop(true)
	}
	if fault.Withhold {
		late := r.Clone(context.WithoutCancel(r.Context()))
		go func() {
			defer fault.withheld.Done()
			<-fault.removed
			handle(httptest.NewRecorder(), late)
		}()
		drop(false)
	}
	if fault.Reply != nil {
		handle = fault.Reply
	}

	reply := httptest.NewRecorder()
	handle(reply, r)
	w.mu.Lock()
	call.Status = reply.Code
	w.mu.Unlock()
	if fault.LoseReply || fault.HoldReply {
		drop(fault.HoldReply)
	}
	maps.Copy(out.Header(), reply.Header())
	out.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(out)
}

func (w *Wire) begin(call *Call) (*injected, time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, call)
	for _, f := range w.faults {
		if call.matches(f.On) && (f.Times == 0 || f.used < f.Times) {
			f.used++
			if f.Withhold {
				f.withheld.Add(1)
			}
			return f, w.latency
		}
	}
	return &injected{}, w.latency
}
