package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/plan"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	// randomEdits are made in the long schedule, after each edit has been made once.
	randomEdits = 500
	// takenSecret is a Secret that no resource has made.
	takenSecret = "taken"
	// mostExcused is the share of edits for which the plan may be wrong, and have said that it could not know.
	mostExcused = 0.1
)

// TestPlan makes a plan before each apply, and compares its actions with what the provider then does.
func TestPlan(t *testing.T) {
	env := newEnvironment(t, scenario{kinds: kinds, features: []feature{adoption, openShift, clientCertificates}})
	defer env.report()
	p := startPlanning(env)

	p.round(p.files...)
	p.makeEveryEdit()
	if *long {
		p.makeRandomEdits()
	}
	p.pruneAll()
	p.tearDown()

	fmt.Printf("\nplans: %d edits in %d rounds, %d actions compared: %d right, %d said to be unknown, %d wrong\nwhat the provider did: %v\n",
		p.edits, p.rounds, p.right+p.excused+p.wrong, p.right, p.excused, p.wrong, p.outcomes)
	if float64(p.excused) > mostExcused*float64(p.edits) {
		t.Errorf("the plan could not know for %d of %d edits", p.excused, p.edits)
	}
	for _, action := range []plan.Action{plan.None, plan.Create, plan.Adopt, plan.Update, plan.Rotate, plan.Replace, plan.Delete, plan.Refused} {
		if p.outcomes[action] == 0 {
			t.Errorf("no edit led to the action %s", action)
		}
	}
}

// A file is a manifest that the test edits.
type file struct {
	manifest *unstructured.Unstructured
	// resource is nil for a config, a Secret or a role.
	resource *resource
	// applied is the last manifest that the API server has taken, and good the last that the provider has carried out.
	applied, good *unstructured.Unstructured
	// undo has the patches that are due next, and edit names the last one.
	undo []string
	edit string
}

// A planning is a stack whose manifests are planned, and then applied.
type planning struct {
	*stack

	reader *live.Cluster
	files  []*file
	last   map[*resource]snapshot
	// now is the value of $NOW in this round, or zero if no edit has used it.
	now time.Time

	rounds, edits, right, excused, wrong int
	outcomes                             map[plan.Action]int

	writesMu sync.Mutex
	writes   map[string]int
}

func startPlanning(env *environment) *planning {
	inst := env.newInstallation(firstOwner, own, "--revocation-delay=1h")
	p := &planning{outcomes: map[plan.Action]int{}, writes: map[string]int{}}
	// The suite's other checks know only the edits of its own scenarios.
	inst.proxy.afterWrite = p.countWrite
	p.stack = inst.newStack()
	var err error
	p.reader, err = live.Connect(p.cluster.Admin)
	p.must(err)

	p.input(takenSecret, map[string]string{"key": "value"})
	taken := p.prerequisites[len(p.prerequisites)-1].DeepCopy()
	taken.SetNamespace(p.consumers())
	p.prerequisites = append(p.prerequisites, taken)
	p.must(sandbox.Apply(p.ctx(), p.cluster.Client, p.prerequisites...))
	p.recorder.plant("parameter-secret-")
	for _, u := range p.prerequisites {
		p.files = append(p.files, &file{manifest: u, applied: u, good: u})
	}
	for _, r := range p.members {
		// A merge drops the fields that are null, which a server-side apply would refuse.
		sample, err := p.manifests[r].MarshalJSON()
		p.must(err)
		p.files = append(p.files, &file{manifest: p.patched(r.blank(), string(sample)), resource: r, edit: "create"})
	}
	p.last = p.snapshots()
	p.provider.start()
	return p
}

func (p *planning) countWrite(c *call) {
	p.writesMu.Lock()
	defer p.writesMu.Unlock()
	if c.kind == association && c.external {
		p.writes[digestInName.FindString(c.URL.Path)]++
	}
}

func (p *planning) writesFor(r *resource) int {
	p.writesMu.Lock()
	defer p.writesMu.Unlock()
	return p.writes[r.owner]
}

// editsOf returns the edits that suit a manifest.
func editsOf(f *file) []planEdit {
	all := planEdits[f.manifest.GetKind()]
	if f.resource != nil {
		all = slices.Concat(editsOfEveryKind, all)
	}
	return slices.DeleteFunc(slices.Clone(all), func(e planEdit) bool { return !e.suits(f.manifest.GetName()) })
}

// makeEveryEdit gives each edit of each kind to one manifest. A round edits many at once.
func (p *planning) makeEveryEdit() {
	made := map[string]bool{}
	next := func(f *file) []planEdit {
		for _, e := range editsOf(f) {
			if id := f.manifest.GetKind() + e.name; !made[id] {
				made[id] = true
				return []planEdit{e}
			}
		}
		return nil
	}
	for changed := true; changed; {
		changed = p.editAll(next)
	}
}

func (p *planning) makeRandomEdits() {
	left := randomEdits
	choose := func(f *file) []planEdit {
		edits := editsOf(f)
		// A config's edit reaches many resources, and would hide their own.
		chance := 0.2
		if f.resource != nil {
			chance = 0.7
		}
		if left == 0 || len(edits) == 0 || p.random.Float64() > chance {
			return nil
		}
		left--
		chosen := []planEdit{pick(p.random, edits...)}
		if f.resource != nil && p.random.IntN(5) == 0 {
			chosen = append(chosen, pick(p.random, modes...))
		}
		return chosen
	}
	for changed := true; changed || left > 0; {
		changed = p.editAll(choose)
	}
}

// editAll makes one round, in which each manifest is mended, undone, or given the edits that
// choose returns. It reports whether any has changed.
func (p *planning) editAll(choose func(*file) []planEdit) bool {
	var edited []*file
	for _, f := range p.files {
		before := f.manifest
		switch refused := f.resource != nil && p.last[f.resource].refused; {
		case refused && f.manifest != f.good:
			f.manifest, f.undo, f.edit = f.good, nil, "take back "+f.edit
		case len(f.undo) > 0:
			for _, patch := range f.undo {
				f.manifest = p.patched(f.manifest, patch)
			}
			f.undo, f.edit = nil, "undo "+f.edit
		default:
			p.edit(f, choose(f))
		}
		if f.manifest != before {
			edited = append(edited, f)
		}
	}
	if len(edited) > 0 {
		p.edits += len(edited)
		p.round(edited...)
	}
	return len(edited) > 0
}

func (p *planning) edit(f *file, edits []planEdit) {
	var names []string
	for _, e := range edits {
		f.manifest = p.patched(f.manifest, e.patch)
		names = append(names, e.name)
		f.edit = strings.Join(names, ", and ")
		if e.undo != "" {
			f.undo = append(f.undo, e.undo)
		}
	}
}

func (p *planning) patched(manifest *unstructured.Unstructured, patch string) *unstructured.Unstructured {
	if strings.Contains(patch, "$NOW") && p.now.IsZero() {
		// A status has whole seconds, so this is the next one.
		p.now = time.Now().Truncate(time.Second).Add(time.Second)
	}
	p.requests++
	patch = strings.NewReplacer(
		"$NS", p.namespace, "$NOW", p.now.UTC().Format(time.RFC3339), "$N", strconv.Itoa(p.requests),
		"$AB", pick(p.random, "a", "b"), "$COUNT", pick(p.random, "3", "4", "5"),
	).Replace(patch)
	patchJSON, err := yaml.YAMLToJSON([]byte(patch))
	p.must(err)
	original, err := manifest.MarshalJSON()
	p.must(err)
	merged, err := jsonpatch.MergePatch(original, patchJSON)
	p.must(err)
	result := &unstructured.Unstructured{}
	p.must(result.UnmarshalJSON(merged))
	return result
}

// makePlan plans for some manifests, and has the output searched for secrets.
func (p *planning) makePlan(files []*file, options plan.Options) map[string]*plan.Item {
	var in bytes.Buffer
	for _, f := range files {
		in.WriteString("---\n")
		p.must(json.NewEncoder(&in).Encode(f.manifest))
	}
	read, err := validate.Read(p.ctx(), []string{"-"}, &in, p.namespace)
	p.must(err)
	options.Namespace, options.Now = p.namespace, time.Now()
	items, err := plan.Make(p.ctx(), p.reader, read, options)
	p.must(err)

	printed, err := json.Marshal(items)
	p.must(err)
	p.recorder.record(logs, printed)
	byName := map[string]*plan.Item{}
	for _, item := range items {
		byName[item.Kind+"/"+item.Name] = item
	}
	return byName
}

// round plans for the edited files alone, so that the plan must find their dependents by itself.
func (p *planning) round(edited ...*file) {
	time.Sleep(time.Until(p.now))
	p.now = time.Time{}
	items := p.makePlan(edited, plan.Options{Selector: labels.Everything()})

	// Consumers come first, so that one that is being paused does not act on its target's edit.
	rejected, changed := map[*resource]bool{}, map[*resource]bool{}
	for _, f := range slices.Backward(edited) {
		before := p.storedForm(f)
		if err := sandbox.Apply(p.ctx(), p.cluster.Client, f.manifest); err != nil {
			if f.applied == nil {
				p.t.Fatal(err)
			}
			rejected[f.resource] = true
			f.manifest, f.undo = f.applied, nil
		}
		f.applied = f.manifest
		changed[f.resource] = before != p.storedForm(f)
	}
	p.rounds++
	if slices.ContainsFunc(edited, func(f *file) bool { return f.resource == nil }) {
		// A config or a Secret reaches the provider through another watch, which the first request may overtake.
		p.reconcileAll(numbered("input", p.rounds))
	}
	p.reconcileAll(numbered("round", p.rounds))
	p.awaitLateWrites()
	p.compare(items, rejected, changed)
}

// storedForm returns what a user can set in a resource, as the API server has it.
func (p *planning) storedForm(f *file) string {
	if f.resource == nil {
		return ""
	}
	have, _ := f.resource.get()
	return fmt.Sprint(have.Object["spec"], have.GetLabels(), have.GetAnnotations())
}

// reconcileAll waits for the targets to come to rest, and then their consumers. It asks for a reconcile
// of each, since an edit of an annotation, a config or a Secret has no generation to wait for.
func (p *planning) reconcileAll(token string) {
	for _, ofConsumers := range []bool{false, true} {
		members := slices.DeleteFunc(slices.Clone(p.members), func(r *resource) bool { return (r.kind.target != "") != ofConsumers })
		for _, r := range members {
			p.patch(r.blank(), annotated(meta.AnnotationKeyReconcileRequestedAt, token))
		}
		for _, r := range members {
			var have stored
			atRest := p.eventually(func() bool {
				var err error
				have, err = r.get()
				handled := have.status().LastHandledReconcileAt == token || meta.IsPaused(have)
				return err == nil && handled && have.atRest()
			})
			if !atRest {
				p.t.Fatalf("%s does not come to rest after %q: %s", r, p.fileOf(r).edit, have)
			}
		}
	}
}

// awaitLateWrites waits for the configs' counts of users and the lists of consumers, so that they do
// not change under the next plan.
func (p *planning) awaitLateWrites() {
	var pending string
	written := p.eventually(func() bool {
		pending = harness.PendingWrite(p.ctx(), p.cluster, p.namespace)
		return pending == ""
	})
	if !written {
		p.t.Fatal(pending)
	}
}

func (p *planning) fileOf(r *resource) *file {
	return p.files[slices.IndexFunc(p.files, func(f *file) bool { return f.resource == r })]
}

// compare judges the plan of each resource. One that the plan leaves out must be left alone.
func (p *planning) compare(items map[string]*plan.Item, rejected, changed map[*resource]bool) {
	now := p.snapshots()
	for _, r := range p.members {
		f := p.fileOf(r)
		item := cmp.Or(items[r.kind.name+"/"+r.name], &plan.Item{Action: plan.None})
		did := outcome(r.kind, p.last[r], now[r], changed[r])
		if rejected[r] {
			did = plan.Refused
		}
		if have, err := r.get(); err == nil && have.settled() && !meta.IsPaused(have) && len(f.undo) == 0 {
			f.good = f.manifest
		}
		if did == plan.None && item.Action == plan.None && !changed[r] {
			continue
		}

		p.outcomes[did]++
		described := fmt.Sprintf("round %d, %s %s after %q: the plan said %s, and the provider did %s\n%q\n%s",
			p.rounds, r.kind.name, r.name, f.edit, item.Action, did, slices.Concat(item.Effects, item.Unknown), now[r].status)
		switch {
		case did == item.Action:
			p.right++
		case len(item.Unknown) > 0:
			p.excused++
			p.t.Log("unknown: " + described)
		default:
			p.wrong++
			p.t.Error(described)
		}
	}
	p.last = now
}

// pruneAll plans for no files at all, and then deletes the resources.
func (p *planning) pruneAll() {
	items := p.makePlan(nil, plan.Options{Selector: labels.SelectorFromSet(labels.Set{harness.Label: p.namespace}), Prune: true, AllNamespaces: true})
	p.step(noFaults, always(deletion), p.delete)
	p.compare(items, nil, nil)
}
