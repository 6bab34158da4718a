package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
)

// A check is a guarantee, named by what breaks it.
type check string

const (
	duplicate check = "duplicates"
	orphan    check = "orphans"
	// loss is an object that was replaced or changed unasked, or an edit that never arrived.
	loss              check = "losses"
	stuck             check = "stuck finalizers"
	notSettled        check = "people needed"
	invalidCredential check = "invalid credentials"
	// survivor is a credential that is older than a revoke annotation which the status calls handled.
	survivor check = "survivors of a revoke"
	leak     check = "leaks"
	// sharedCredential is one resource's credential in another resource's Secret.
	sharedCredential check = "loans"
	// revokedInUse is a credential that ended while a pod held it, with no leak or deletion to call for that.
	revokedInUse check = "credentials revoked in use"
	// extraRestart is a second restart of a workload for one switch of its Secret.
	extraRestart check = "extra restarts"
	// undelivered is a switch that never reaches the pods.
	undelivered check = "undelivered credentials"
	// wrongVerdict is a status that Argo CD or kstatus takes for what it is not.
	wrongVerdict check = "wrong verdicts"
	crash        check = "panics and races"
)

var checks = []check{
	duplicate, orphan, loss, stuck, notSettled, invalidCredential, survivor, leak, sharedCredential, revokedInUse, extraRestart, undelivered, wrongVerdict, crash,
}

type finding struct {
	check check
	text  string
}

// A findingLog holds one scenario's findings.
type findingLog struct {
	t *testing.T

	mu       sync.Mutex
	findings []finding
}

func (l *findingLog) add(findings ...finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range findings {
		if !slices.Contains(l.findings, f) {
			l.t.Logf("%s found one of the %s: %.200s", now(), f.check, f.text)
			l.findings = append(l.findings, f)
		}
	}
}

func (l *findingLog) all() []finding {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.findings)
}

// statistics are counts over all scenarios.
type statistics struct {
	mu       sync.Mutex
	faults   map[fault]int
	features map[feature]int
	kills    map[*kind]map[phase]int
	found    map[check]int
	tries    int
	statuses map[*kind]map[state]int
	// switches and restarts are those of applications.
	switches, restarts int64
}

var totals = &statistics{
	faults: map[fault]int{}, features: map[feature]int{}, kills: map[*kind]map[phase]int{}, found: map[check]int{},
	statuses: map[*kind]map[state]int{},
}

// count records a fault that was injected. Only a kill needs its kind and phase.
func (t *statistics) count(f fault, k *kind, p phase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults[f]++
	if f == kill {
		t.kills[k][p]++
	}
}

// cover records that a resource has reached a steady state with a feature.
func (t *statistics) cover(f feature) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.features[f]++
}

// enter records that a kind has a phase, in which it must then be killed.
func (t *statistics) enter(k *kind, p phase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kills[k] == nil {
		t.kills[k] = map[phase]int{}
	}
	t.kills[k][p] += 0
}

// judged records that the tools' verdicts on a status were checked.
func (t *statistics) judged(k *kind, s state) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.statuses[k] == nil {
		t.statuses[k] = map[state]int{}
	}
	t.statuses[k][s]++
}

func (t *statistics) tried() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tries++
}

func (t *statistics) delivered(switches, restarts int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.switches += switches
	t.restarts += restarts
}

func (t *statistics) note(f finding) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.found[f.check]++
}

func (t *statistics) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format, args...) }
	row("kills")
	for _, p := range phases {
		row("\t%s", p)
	}
	for _, k := range kinds {
		row("\n%s", k.name)
		for _, p := range phases {
			if n, has := t.kills[k][p]; has {
				row("\t%d", n)
			} else {
				row("\t-")
			}
		}
	}
	row("\n\nstatuses judged")
	for _, s := range states {
		row("\t%s", s)
	}
	for _, k := range kinds {
		row("\n%s", k.name)
		for _, s := range states {
			row("\t%d", t.statuses[k][s])
		}
	}
	row("\n\n")
	for _, f := range slices.Sorted(maps.Keys(t.faults)) {
		row("%s\t%d\n", f, t.faults[f])
	}
	row("tries of a published Secret\t%d\n", t.tries)
	row("credentials published to an application\t%d\n", t.switches)
	row("restarts of an application\t%d\n\n", t.restarts)
	for _, f := range features {
		row("steady states with %s\t%d\n", f, t.features[f])
	}
	row("\n")
	for _, c := range checks {
		row("%s\t%d\n", c, t.found[c])
	}
	_ = table.Flush()
	return out.String()
}
