package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const maxQuote = 300

// RolloutProblem says why a workload is not ready. It is empty for a ready one, and for other kinds.
func RolloutProblem(o *object) string {
	count := func(path string) int64 { return tree.Get[int64](o.Object, path) }
	want := count("spec.replicas")
	updated := count("status.updatedReplicas")
	ready := count("status.readyReplicas")
	all := count("status.replicas")
	if o.GetKind() == kindDaemonSet {
		want = count("status.desiredNumberScheduled")
		updated = count("status.updatedNumberScheduled")
		ready = count("status.numberReady")
		all = want
	}
	// The ready count includes old pods, so only the ready pods beyond those are surely new.
	current := max(0, min(updated, ready-(all-updated)))
	onDelete := tree.Get[string](o.Object, "spec.updateStrategy.type") == "OnDelete"
	switch {
	case !RefOf(o).isWorkload():
		return ""
	case count("status.observedGeneration") < o.GetGeneration():
		return "has a change that is yet to be rolled out"
	case o.GetKind() == kindDaemonSet && want == 0:
		return "has no node to run on"
	case onDelete && updated < want:
		return fmt.Sprintf("has %d of %d up-to-date pods ready; its strategy is OnDelete, so delete its old pods by hand", current, want)
	case current < want:
		return fmt.Sprintf("has %d of %d up-to-date pods ready", current, want)
	default:
		return ""
	}
}

// problem says why an object is not healthy. local is true if istiod runs in this cluster.
func (s *LiveState) problem(ref Ref, local bool) string {
	o := s.Objects[ref]
	switch {
	case o == nil:
		return ref.String() + " does not exist"
	case o.GetDeletionTimestamp() != nil:
		return ref.String() + " is being deleted"
	case s.assumed:
		return ""
	case ref.Kind == kindCRD && tree.Find(o.Object, "status.conditions", "type", "Established")["status"] != "True":
		return ref.String() + " is not established"
	case ref.Kind == kindMutating && local && slices.ContainsFunc(tree.Maps(o.Object, "webhooks"), lacksBundle):
		return ref.String() + " has no caBundle from istiod"
	}
	problem := RolloutProblem(o)
	if problem == "" {
		return ""
	}
	replicaFailure := tree.Get[string](tree.Find(o.Object, "status.conditions", "type", "ReplicaFailure"), "message")
	if cause := cmp.Or(newestPodProblem(s.Pods[ref]), replicaFailure); cause != "" {
		problem += ": " + text.Shorten(cause, maxQuote)
	}
	return ref.String() + " " + problem
}

func lacksBundle(hook tree.Map) bool {
	return tree.Get[tree.Map](hook, "clientConfig.service") != nil && tree.Get[string](hook, "clientConfig.caBundle") == ""
}

// runsIstiod is false for a remote cluster, and for a ControlPlane of gateways alone.
func runsIstiod(e Entry) bool { return e.Component == componentPilot && e.Kind == kindDeployment }

// Health returns the state of the installed components. It is for when there is no render.
func (s *LiveState) Health() []v1alpha1.Component {
	held := slices.DeleteFunc(s.Held(), func(e Entry) bool { return !s.plausible(e.Ref) })
	local := slices.ContainsFunc(held, runsIstiod)
	order := []string{"Base", componentPilot, "Cni", componentZtunnel, "IngressGateways", "EgressGateways"}
	rank := func(e Entry) int { return slices.Index(order, strings.Split(e.Component, "/")[0]) }
	slices.SortStableFunc(held, func(a, b Entry) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Component, b.Component)) })
	var components summary
	for _, e := range held {
		components.add(e.Component, v1alpha1.ComponentHealthy, "")
		if problem := s.problem(e.Ref, local); problem != "" {
			components.add(e.Component, v1alpha1.ComponentUnready, problem)
		}
	}
	// Deleting Istio's namespace deletes the inventory, and the cluster-scoped objects still look healthy.
	if len(held) > 0 && len(s.Inventory().Objects) == 0 {
		components.add(held[0].Component, v1alpha1.ComponentUnready, "the inventory is gone, so other objects may be too")
	}
	return components
}

// A summary keeps, for each component, the first message of its most severe state.
type summary []v1alpha1.Component

func (s *summary) add(name string, state v1alpha1.ComponentState, message string) {
	severity := []v1alpha1.ComponentState{v1alpha1.ComponentHealthy, v1alpha1.ComponentUnready, v1alpha1.ComponentWaiting, v1alpha1.ComponentUpdating}
	c := v1alpha1.Component{Name: name, Status: state, Message: message}
	i := slices.IndexFunc(*s, func(old v1alpha1.Component) bool { return old.Name == name })
	if i < 0 {
		*s = append(*s, c)
		return
	}
	old := (*s)[i]
	moreSevere := slices.Index(severity, state) > slices.Index(severity, old.Status)
	firstMessage := state == old.Status && old.Message == ""
	if moreSevere || firstMessage {
		(*s)[i] = c
	}
}
