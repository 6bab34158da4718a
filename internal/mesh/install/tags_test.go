package install

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

var (
	tagWebhook     = Ref{Kind: kindMutating, Name: "istio-revision-tag-default"}
	tagService     = Ref{Kind: kindService, Namespace: "ns", Name: tagServicePrefix + defaultRevision}
	injectorConfig = Ref{Kind: "ConfigMap", Namespace: "ns", Name: "istio-sidecar-injector"}
)

// revisionTarget is a mesh with the objects and labels from which istiod learns who is the default.
func revisionTarget(revision string, isDefault bool) *Target {
	t := &Target{Version: newest, Namespace: "ns", Revision: revision}
	add := func(component string, stage int, ref Ref, labels, rest string) *object {
		o := &object{Object: parse(fmt.Sprintf(`{apiVersion: v1, metadata: {labels: {istio.io/rev: %s, %s}}, %s}`, revision, labels, rest))}
		o.SetKind(ref.Kind)
		o.SetNamespace(ref.Namespace)
		o.SetName(ref.Name)
		t.Objects = append(t.Objects, Desired{Entry: entryOf(o, component), Object: o, stage: stage})
		return o
	}
	istiod := "istiod-" + revision
	hooks := func(bundle string) string {
		return `webhooks: [{name: w, objectSelector: {matchLabels: {inject: me}}, clientConfig: {` + bundle + `service: {namespace: ns, name: ` + istiod + `}}}]`
	}
	if isDefault {
		add("Base", 0, validator, "", hooks(""))
	}
	if revision == defaultRevision {
		add(componentPilot, 1, injectorConfig, "", `data: {config: "templates:\n  sidecar: a\n  kube-gateway: b"}`)
	}
	add(componentPilot, 1, Ref{Kind: kindService, Namespace: "ns", Name: istiod}, "", "")
	add(componentPilot, 1, Ref{Kind: kindDeployment, Namespace: "ns", Name: istiod}, "", "")
	own := add(componentPilot, 1, Ref{Kind: kindMutating, Name: istiod}, "", hooks("caBundle: x, "))
	switch {
	case revision == defaultRevision && !isDefault:
		render.Deactivate(own)
	case revision != defaultRevision && isDefault:
		add(componentPilot, 1, tagService, "istio.io/tag: default", "")
		add(componentPilot, 1, tagWebhook, "istio.io/tag: default", hooks(""))
	}
	for i := range t.Objects {
		t.Objects[i].digest = digestOf(t.Objects[i].Object)
	}
	return t
}

// deployers returns the revisions whose istiods would deploy a Gateway that names no revision.
func (c *cluster) deployers() []string {
	var all []string
	if render.HasGatewayTemplates(c.objects[injectorConfig]) {
		all = append(all, defaultRevision)
	}
	for _, ref := range []Ref{tagWebhook, tagService} {
		if o := c.objects[ref]; o != nil && tagOf(o) == defaultRevision {
			all = append(all, o.GetLabels()[render.LabelRevision])
		}
	}
	if o := c.objects[validator]; o != nil && c.objects[tagWebhook] == nil {
		all = append(all, o.GetLabels()[render.LabelRevision])
	}
	if render.GatewaysSuspended(c.objects[injectorConfig]) {
		all = slices.DeleteFunc(all, func(revision string) bool { return revision == defaultRevision })
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// injectors returns the revisions whose default injectors are on.
func (c *cluster) injectors() []string {
	var all []string
	for _, o := range (&LiveState{Objects: c.objects}).sorted(Ref.isWebhook) {
		if render.IsDefaultInjector(o) {
			all = append(all, o.GetLabels()[render.LabelRevision])
		}
	}
	return all
}

// A handover reconciles ControlPlanes in a random order, and checks the cluster after each write.
type handover struct {
	*cluster

	t      *testing.T
	random *rand.Rand
	// targets has nil for a ControlPlane that is being deleted, and whose pods hold that up.
	targets map[string]*Target
	history []string
}

func newHandover(t *testing.T, seed uint64, first string) *handover {
	t.Helper()
	h := &handover{cluster: newCluster(), t: t, random: rand.New(rand.NewPCG(seed, 0)), targets: map[string]*Target{first: revisionTarget(first, true)}}
	h.converge(first, h.targets[first])
	for _, o := range h.objects {
		for _, hook := range tree.Maps(o.Object, "webhooks") {
			tree.Get[tree.Map](hook, "clientConfig")["caBundle"] = "x"
		}
	}
	return h
}

func (h *handover) plan(name string) Plan {
	if h.targets[name] == nil {
		return h.state(name).ReleaseShared()
	}
	return h.state(name).Plan(h.targets[name])
}

// reconcile carries out a step of one ControlPlane. Now and then it stops early, as after a crash.
func (h *handover) reconcile(name string) {
	p := h.plan(name)
	parts := []Plan{{Inventory: p.Inventory}}
	for _, w := range p.Writes {
		parts = append(parts, Plan{Writes: []*Write{w}})
	}
	for _, r := range p.Removals {
		parts = append(parts, Plan{Removals: []Removal{r}})
	}
	for _, part := range parts {
		h.history = append(h.history, fmt.Sprint(name, h.do(part)))
		h.checkSafe()
		if h.random.IntN(8) == 0 {
			return
		}
	}
}

func (h *handover) checkSafe() {
	if len(h.injectors()) == 0 {
		h.t.Fatalf("pods have no injector after %v", h.history)
	}
	if deployers := h.deployers(); len(deployers) > 1 {
		h.t.Fatalf("%v fight over the gateways after %v", deployers, h.history)
	}
	if tag := h.objects[tagWebhook]; tag != nil && slices.ContainsFunc(tree.Maps(tag.Object, "webhooks"), lacksBundle) {
		h.t.Fatalf("pods are refused for want of a caBundle after %v", h.history)
	}
}

// settle reconciles until nothing is left to do, and expects one revision to be the default.
func (h *handover) settle(want string) {
	h.t.Helper()
	names := tree.Keys(h.targets)
	busy := func(name string) bool {
		p := h.plan(name)
		return !p.Empty()
	}
	for steps := 0; slices.ContainsFunc(names, busy); steps++ {
		if steps == 200 {
			h.t.Fatalf("the plans never end: %v", h.history)
		}
		h.reconcile(names[h.random.IntN(len(names))])
	}
	check(h.t, "the injectors", []string{want}, h.injectors())
	check(h.t, "who deploys the gateways", []string{want}, h.deployers())
}

func (h *handover) set(name string, isDefault bool) {
	h.targets[name] = revisionTarget(name, isDefault)
}

// TestHandover moves the default to a canary and back, in each way that a user can ask for it.
func TestHandover(t *testing.T) {
	moves := map[string]func(h *handover, from, to string){
		"AskFirst": func(h *handover, from, to string) {
			h.set(to, true)
			h.settle(from)
			h.set(from, false)
		},
		"BothAtOnce": func(h *handover, from, to string) {
			h.set(to, true)
			h.set(from, false)
		},
		"ReleaseFirst": func(h *handover, from, to string) {
			h.set(from, false)
			h.converge(from, h.targets[from])
			check(h.t, "the injectors in between", []string{from}, h.injectors())
			h.set(to, true)
		},
		"Delete": func(h *handover, from, to string) {
			h.set(to, true)
			h.settle(from)
			h.targets[from] = nil
		},
	}
	for _, old := range []string{"a", defaultRevision} {
		for name, move := range moves {
			t.Run(old+"/"+name, func(t *testing.T) {
				for seed := range uint64(3) {
					h := newHandover(t, seed, old)
					h.set("b", false)
					h.settle(old)
					moves["AskFirst"](h, old, "b")
					h.settle("b")
					move(h, "b", old)
					h.settle(old)

					h = newHandover(t, seed, old)
					h.set("b", false)
					h.settle(old)
					move(h, old, "b")
					h.settle("b")
				}
			})
		}
	}
}

func TestWaitingCanaryHasNoTag(t *testing.T) {
	h := newHandover(t, 1, defaultRevision)
	h.set("b", true)
	h.settle(defaultRevision)
	check(t, "whether the Service exists", false, h.objects[tagService] != nil)

	// An earlier release of the provider wrote the Service at once.
	h.converge("b", without(without(revisionTarget("b", true), tagWebhook), validator))
	check(t, "who deploys the gateways", []string{"b", defaultRevision}, h.deployers())
	h.converge("b", h.targets["b"])
	check(t, "whether that Service is left", false, h.objects[tagService] != nil)
	h.settle(defaultRevision)
}

func TestBrokenCanaryGetsNoPods(t *testing.T) {
	for _, old := range []string{"a", defaultRevision} {
		h := newHandover(t, 1, old)
		h.set("b", true)
		h.settle(old)
		h.stuck = "istiod-b"
		h.set(old, false)
		for range 3 {
			h.converge(old, h.targets[old])
			h.converge("b", h.targets["b"])
		}
		check(t, "the injectors", []string{old}, h.injectors())
		h.stuck = ""
		h.settle("b")
	}
}

func TestDefaultGoesWithNoOtherRevision(t *testing.T) {
	for _, name := range []string{"a", defaultRevision} {
		c := newCluster()
		c.converge(name, revisionTarget(name, true))
		_, last := c.converge(name, revisionTarget(name, false))
		check(t, "the injectors", nil, c.injectors())
		check(t, "the wait", "", message(last.Wait))
	}
}

func TestDeletionWaitsForTheSuccessor(t *testing.T) {
	for _, old := range []string{"a", defaultRevision} {
		h := newHandover(t, 1, old)
		check(t, "whether it waits with no successor", false, h.state(old).InjectsForSuccessor())
		h.set("b", true)
		h.settle(old)
		h.targets[old] = nil
		h.releaseShared(old)
		check(t, "whether it waits", true, h.state(old).InjectsForSuccessor())
		h.settle("b")
		check(t, "whether it still waits", false, h.state(old).InjectsForSuccessor())
	}
}

// TestWideValidator starts from the default validator that earlier releases of the provider wrote.
func TestWideValidator(t *testing.T) {
	target := func(revision string, narrow bool) *Target {
		t := revisionTarget(revision, true)
		hook := tree.Maps(t.Objects[0].Object.Object, "webhooks")[0]
		delete(hook, "objectSelector")
		if narrow {
			hook["objectSelector"] = parse(`{matchExpressions: [{key: istio.io/rev, operator: DoesNotExist}]}`)
		}
		t.Objects[0].digest = digestOf(t.Objects[0].Object)
		return t
	}
	c := newCluster()
	c.converge(defaultRevision, target(defaultRevision, false))
	steps, _ := c.converge(defaultRevision, target(defaultRevision, true))
	check(t, "the steps after an upgrade of the provider", nil, steps)

	c.converge("b", target("b", true))
	steps, _ = c.converge(defaultRevision, target(defaultRevision, true))
	check(t, "the steps once a canary waits", [][]string{{"apply " + defaultValidator}}, steps)
}

func TestWaitNamesSuspendedGateways(t *testing.T) {
	for revision, suspended := range map[string]bool{defaultRevision: true, "a": false} {
		c := newCluster()
		c.converge(revision, revisionTarget(revision, true))
		c.converge("b", revisionTarget("b", false))
		_, last := c.converge(revision, revisionTarget(revision, false))
		check(t, message(last.Wait), suspended, strings.Contains(message(last.Wait), "are not deployed meanwhile"))
	}
}
