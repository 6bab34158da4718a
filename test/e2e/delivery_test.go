//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	inTeamF    = "kubectl -n team-f "
	rotations  = 5
	replicas   = 2
	overlap    = time.Second
	accepted   = "200"
	refused    = "401"
	killDuring = 3
	// maxSilence is far below the time that a rotation takes, and allows for a busy machine.
	maxSilence = 3 * time.Second
)

// A call is one request of an application to the search cluster.
type call struct {
	at                 time.Time
	pod, user, outcome string
}

// An application is a plain Deployment of the program caller, with an Association of the same name.
type application struct {
	name, deployment string

	mu    sync.Mutex
	calls []call
}

// ServeHTTP takes a pod's report of a call.
func (a *application) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls = append(a.calls, call{at: time.Now(), pod: r.FormValue("pod"), user: r.FormValue("user"), outcome: r.FormValue("outcome")})
}

func (a *application) callsSoFar() []call {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.calls)
}

// rotateUnderLoad takes two applications, which differ only in consumers, through the same rotations.
func (s *stack) rotateUnderLoad() {
	s.push("caller:e2e", s.image(built("caller"), nil))
	s.push("crash:e2e", s.image(built("crash"), nil))
	s.sh("kubectl create namespace team-f")
	with := s.deploy("with-consumers", "consumers: {policy: Restart}")
	without := s.deploy("without-consumers", "")
	s.sh(inTeamF + "rollout status deployment --timeout 2m")

	start := time.Now()
	users := []string{s.publishedUser(with)}
	for n := 1; n <= rotations; n++ {
		s.sh(fmt.Sprintf(inTeamF+"annotate associations --all --overwrite appstack.crossplane.io/rotate=%d", n))
		s.sh(fmt.Sprintf(inTeamF+"wait associations --all --for jsonpath='{.status.atProvider.rotation.handledRotate}'=%d --timeout 1m", n))
		users = append(users, s.publishedUser(with))
		if n == killDuring {
			s.killTheProviderBeforeItRevokes(users[n-1])
		}
		s.awaitRevocation(users[n-1])
		s.sh(inTeamF + "wait association/" + with.name + " --for condition=Delivered --timeout 1m")
		s.sh(inTeamF + "rollout status deployment --timeout 1m")
		s.checkNoDrift(with)
	}
	end := time.Now()

	s.checkRolls(with, rotations)
	s.checkNoRefusal(with)
	s.checkHandovers(with, users)
	s.checkCallsThroughout(with, start, end)

	s.checkRolls(without, 0)
	s.checkRefusals(without)
	s.checkCallsThroughout(without, start, end)

	// The next steps count the simulators' objects, so only those must be gone by then.
	s.sh(inTeamF + "delete associations --all --timeout 2m")
	s.sh("kubectl delete namespace team-f --wait=false")
}

func (s *stack) deploy(name, consumers string) *application {
	a := &application{name: name}
	s.apply(fmt.Sprintf(`
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata: {name: %[1]s, namespace: team-f}
spec:
  forProvider:
    targetRef: {namespace: platform, name: logs}
    rotation: {overlap: %[2]s}
    %[3]s
  writeConnectionSecretToRef: {name: %[1]s}`, name, overlap, consumers))
	a.deployment = fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: team-f}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata:
      labels: {app: %[1]s}
      # Git has a share in the map to which a restart adds.
      annotations: {example.com/team: f}
    spec:
      containers:
      - name: caller
        image: $REGISTRY/caller:e2e
        env: [{name: REPORT_URL, value: "http://%[3]s"}]
        envFrom: [{secretRef: {name: %[1]s}}]`, name, replicas, s.serve("0", a))
	s.asGitOps("apply", a.deployment)
	return a
}

// asGitOps runs kubectl's apply or diff on the server, under the name of Flux's field manager.
func (s *stack) asGitOps(verb, manifest string) {
	s.Helper()
	s.sh("kubectl " + verb + " --server-side --field-manager kustomize-controller -f - <<EOF\n" + manifest + "\nEOF")
}

func (s *stack) publishedUser(a *application) string {
	return s.sh(inTeamF + "get secret " + a.name + " -o go-template='{{.data.username | base64decode}}'")
}

// killTheProviderBeforeItRevokes leaves the next process a credential that is past its overlap, and still in use.
func (s *stack) killTheProviderBeforeItRevokes(user string) {
	const inSystem = "kubectl -n crossplane-system "
	pod := s.sh(inSystem + "get pods -l pkg.crossplane.io/provider=provider-appstack -o name")
	s.sh(inSystem + "debug " + pod + ` --target package-runtime --profile restricted --image "$REGISTRY/crash:e2e"`)
	// Go's runtime exits with 2 on the signal, where a shutdown would exit with 0.
	s.sh(inSystem + "wait " + pod + " --for jsonpath='{.status.containerStatuses[0].lastState.terminated.exitCode}'=2 --timeout 1m")
	if !s.userExists(user) {
		s.Fatalf("the user %s was revoked already, so the kill interrupted no rotation", user)
	}
	// This spares the minute in which the dead process's lease runs out.
	s.sh(inSystem + "delete lease crossplane-leader-election-provider-appstack")
}

func (s *stack) userExists(user string) bool {
	return slices.Contains(s.operators.Server("platform", "logs").Users(), user)
}

func (s *stack) awaitRevocation(user string) {
	s.Helper()
	deadline := time.Now().Add(waitTimeout)
	for s.userExists(user) {
		if time.Now().After(deadline) {
			s.Fatalf("the user %s is not revoked:\n%s", user, s.sh(inTeamF+"get associations -o yaml"))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// checkNoDrift does what a GitOps tool does on each sync: it compares, and applies.
func (s *stack) checkNoDrift(a *application) {
	s.Helper()
	get := inTeamF + "get deployment " + a.name + " -o jsonpath='{.metadata.generation} {.spec}'"
	before := s.sh(get)
	if !strings.Contains(before, "appstack.crossplane.io/restarted-at") {
		s.Fatalf("%s was not restarted: %s", a.name, before)
	}
	// A difference, or a conflict with another field manager, makes these fail.
	s.asGitOps("diff", a.deployment)
	s.asGitOps("apply", a.deployment)
	if diff := cmp.Diff(before, s.sh(get)); diff != "" {
		s.Errorf("applying %s again changed it (-before +after):\n%s", a.name, diff)
	}
}

func (s *stack) checkRolls(a *application, want int) {
	s.Helper()
	revision := s.sh(inTeamF + "get deployment " + a.name + ` -o jsonpath='{.metadata.annotations.deployment\.kubernetes\.io/revision}'`)
	if revision != strconv.Itoa(want+1) {
		s.Errorf("%s is at revision %s, but should have rolled %d times", a.name, revision, want)
	}
	pods := countBy(a.callsSoFar(), func(c call) string { return c.pod })
	if wantPods := replicas * (want + 1); len(pods) != wantPods {
		s.Errorf("%d pods of %s should have made calls, but these did: %v", wantPods, a.name, pods)
	}
}

func (s *stack) checkNoRefusal(a *application) {
	s.Helper()
	if outcomes := s.outcomes(a); len(outcomes) != 1 || outcomes[accepted] == 0 {
		s.Errorf("every call of %s should be accepted, but they ended in %v", a.name, outcomes)
	}
}

func (s *stack) checkRefusals(a *application) {
	s.Helper()
	if outcomes := s.outcomes(a); outcomes[accepted] == 0 || outcomes[refused] == 0 {
		s.Errorf("the calls of %s should be accepted and then refused, but they ended in %v", a.name, outcomes)
	}
}

func (s *stack) outcomes(a *application) map[string]int {
	s.Helper()
	outcomes := countBy(a.callsSoFar(), func(c call) string { return c.outcome })
	s.Logf("the calls of %s, by status: %v", a.name, outcomes)
	return outcomes
}

// checkHandovers checks that each user in turn made calls, and that each rollout outlasted the overlap.
func (s *stack) checkHandovers(a *application, users []string) {
	s.Helper()
	first, last := map[string]time.Time{}, map[string]time.Time{}
	for _, c := range a.callsSoFar() {
		if first[c.user].IsZero() {
			first[c.user] = c.at
		}
		last[c.user] = c.at
	}
	for n, user := range users[1:] {
		former := users[n]
		if first[former].IsZero() || first[user].IsZero() {
			s.Fatalf("%s should have called as %s and then as %s, but began to call as %v", a.name, former, user, first)
		}
		together := last[former].Sub(first[user])
		s.Logf("rotation %d: old and new pods called side by side for %.1f s", n+1, together.Seconds())
		if together <= overlap {
			s.Errorf("rollout %d did not outlast the overlap of %s, so it proves nothing", n+1, overlap)
		}
	}
}

func (s *stack) checkCallsThroughout(a *application, start, end time.Time) {
	s.Helper()
	var longest time.Duration
	previous := start
	for _, c := range a.callsSoFar() {
		if c.at.After(start) && c.at.Before(end) {
			longest = max(longest, c.at.Sub(previous))
			previous = c.at
		}
	}
	longest = max(longest, end.Sub(previous))
	s.Logf("%s went at most %.1f s without a call, in %.0f s", a.name, longest.Seconds(), end.Sub(start).Seconds())
	if longest > maxSilence {
		s.Errorf("%s should never go %s without a call", a.name, maxSilence)
	}
}

func countBy(calls []call, key func(call) string) map[string]int {
	counts := map[string]int{}
	for _, c := range calls {
		counts[key(c)]++
	}
	return counts
}
