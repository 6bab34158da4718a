package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const maxQuote = 300

// Rollout says what a workload lacks, and is empty for one that is ready and for other kinds.
func Rollout(o *object) string {
	count := func(path string) int64 { return tree.Get[int64](o.Object, path) }
	want, updated, ready, all := count("spec.replicas"), count("status.updatedReplicas"), count("status.readyReplicas"), count("status.replicas")
	if o.GetKind() == kindDaemonSet {
		want, updated, ready = count("status.desiredNumberScheduled"), count("status.updatedNumberScheduled"), count("status.numberReady")
		all = want
	}
	// Old pods count as ready too, so only those beyond them are surely new.
	switch current := max(0, min(updated, ready-(all-updated))); {
	case !RefOf(o).isWorkload():
		return ""
	case count("status.observedGeneration") < o.GetGeneration():
		return "has a change that is yet to be rolled out"
	case o.GetKind() == kindDaemonSet && want == 0:
		return "has no node to run on"
	case current < want:
		return fmt.Sprintf("has %d of %d up-to-date pods ready", current, want)
	default:
		return ""
	}
}

// trouble says why an object does not yet do its job. local says that istiod runs here.
func (w *World) trouble(ref Ref, local bool) string {
	o := w.Objects[ref]
	switch {
	case o == nil:
		return ref.String() + " does not exist"
	case o.GetDeletionTimestamp() != nil:
		return ref.String() + " is being deleted"
	case ref.Kind == kindCRD && condition(o, "Established")["status"] != "True":
		return ref.String() + " is not established"
	case ref.Kind == kindMutating && local && slices.ContainsFunc(tree.Maps(o.Object, "webhooks"), lacksBundle):
		return ref.String() + " has no caBundle from istiod"
	}
	lack := Rollout(o)
	if lack == "" {
		return ""
	}
	if why := cmp.Or(stuck(w.Pods[ref]), tree.Get[string](condition(o, "ReplicaFailure"), "message")); why != "" {
		lack += ": " + text.Shorten(why, maxQuote)
	}
	return ref.String() + " " + lack
}

func lacksBundle(hook tree.Map) bool {
	return tree.Get[tree.Map](hook, "clientConfig.service") != nil && tree.Get[string](hook, "clientConfig.caBundle") == ""
}

func condition(o *object, name string) tree.Map {
	for _, c := range tree.Maps(o.Object, "status.conditions") {
		if c["type"] == name {
			return c
		}
	}
	return nil
}

// stuck quotes the newest pod that has a reason not to run.
func stuck(pods []corev1.Pod) string {
	pods = slices.Clone(pods)
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for i := range pods {
		if why := hindrance(&pods[i]); why != "" && pods[i].DeletionTimestamp == nil {
			return "pod " + pods[i].Name + " " + why
		}
	}
	return ""
}

func hindrance(pod *corev1.Pod) string {
	if slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == "auto" }) {
		return "was not injected, and is left on the image auto; delete it once istiod is ready"
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Reason != "" {
			return strings.TrimSuffix("is in "+waiting.Reason+": "+waiting.Message, ": ")
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return "is " + c.Reason + ": " + c.Message
		}
	}
	return ""
}

// runsIstiod is false for a remote cluster, and for a ControlPlane of gateways alone.
func runsIstiod(e Entry) bool { return e.Component == componentPilot && e.Kind == kindDeployment }

// Health returns the state of what is installed, for when there is no render to go by.
func (w *World) Health() []v1alpha1.Component {
	held := slices.DeleteFunc(w.Held(), func(e Entry) bool { return !w.credible(e.Ref) })
	local := slices.ContainsFunc(held, runsIstiod)
	order := []string{"Base", componentPilot, "Cni", componentZtunnel, "IngressGateways", "EgressGateways"}
	rank := func(e Entry) int { return slices.Index(order, strings.Split(e.Component, "/")[0]) }
	slices.SortStableFunc(held, func(a, b Entry) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Component, b.Component)) })
	var s summary
	for _, e := range held {
		s.note(e.Component, v1alpha1.ComponentHealthy, "")
		if trouble := w.trouble(e.Ref, local); trouble != "" {
			s.note(e.Component, v1alpha1.ComponentUnready, trouble)
		}
	}
	// It goes with Istio's namespace, and what is left then looks healthy.
	if len(held) > 0 && len(w.Inventory().Objects) == 0 {
		s.note(held[0].Component, v1alpha1.ComponentUnready, "the inventory is gone, so other objects may be too")
	}
	return s
}

// A summary keeps, for each component, the first message of its gravest state.
type summary []v1alpha1.Component

func (s *summary) note(name string, state v1alpha1.ComponentState, message string) {
	gravity := []v1alpha1.ComponentState{v1alpha1.ComponentHealthy, v1alpha1.ComponentUnready, v1alpha1.ComponentWaiting, v1alpha1.ComponentUpdating}
	c := v1alpha1.Component{Name: name, Status: state, Message: message}
	i := slices.IndexFunc(*s, func(old v1alpha1.Component) bool { return old.Name == name })
	if i < 0 {
		*s = append(*s, c)
	} else if old := (*s)[i]; slices.Index(gravity, state) > slices.Index(gravity, old.Status) || state == old.Status && old.Message == "" {
		(*s)[i] = c
	}
}
