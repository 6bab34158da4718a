package install

import (
	"path"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

const older, newest = "1.29.6", "1.30.3"

func parse(source string) tree.Map {
	var m tree.Map
	if err := yaml.Unmarshal([]byte(source), &m); err != nil {
		panic(err)
	}
	return m
}

func check[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// small is a mesh with one object of each sort that the planner tells apart.
func small(revision, version string) *Target {
	o := func(kind, name, rest string) *object {
		u := &object{Object: parse(rest)}
		u.SetAPIVersion("v1")
		u.SetKind(kind)
		u.SetName(name)
		return u
	}
	istiod := "istiod-" + revision
	release := `{spec: {release: "` + version + `"}}`
	calls := `{webhooks: [{name: w, clientConfig: {caBundle: x, service: {namespace: ns, name: ` + istiod + `}}}]}`
	return NewTarget(&render.Mesh{Namespace: "ns", Revision: revision, Components: []render.Component{
		{Label: "Base", Namespace: "ns", Objects: []*object{o(kindCRD, "crd", release), o(kindValidating, defaultValidator, calls)}},
		{Label: "Pilot", Namespace: "ns", Stage: 1, Objects: []*object{o(kindService, istiod, release), o(kindDeployment, istiod, release), o(kindMutating, istiod, calls)}},
		{Label: "IngressGateways", Gateway: "edge", Namespace: "ns", Stage: 2, Objects: []*object{o(kindService, "edge", release)}},
	}}, version, func(kind schema.GroupKind) bool { return kind.Kind == kindService || kind.Kind == kindDeployment })
}

// A cluster stores what plans write. Its Deployments are ready unless they are named in stuck.
type cluster struct {
	objects map[Ref]*object
	stuck   string
	// claim edits the claim of each ControlPlane.
	claim func(*owner.Claim)
}

func newCluster() *cluster { return &cluster{objects: map[Ref]*object{}} }

func (c *cluster) state(name string) *LiveState {
	for ref, o := range c.objects {
		o.Object["status"] = parse(`{conditions: [{type: Established, status: "True"}]}`)
		o.SetGeneration(0)
		if ref.Kind == kindDeployment && ref.Name == c.stuck {
			o.SetGeneration(1)
		}
	}
	w := &LiveState{Claim: owner.Claim{Mark: owner.NewMark("id", "platform", name), Trusted: true}, Revision: name, Objects: c.objects}
	if c.claim != nil {
		c.claim(&w.Claim)
	}
	if err := w.ReadInventories("ns"); err != nil {
		panic(err)
	}
	return w
}

// do carries out a step, and says what it did to objects.
func (c *cluster) do(p Plan) (done []string) {
	if p.Inventory != nil {
		c.objects[p.Inventory.Ref] = p.Inventory.Body
	}
	mark := func(o *object, r Record) { o.Object = tree.Merge(o.Object, r.Patch()) }
	for _, w := range p.Writes {
		if w.Body == nil {
			mark(w.Live, w.Record)
			done = append(done, "mark "+w.Name)
			continue
		}
		c.objects[w.Ref] = w.Body.DeepCopy()
		done = append(done, "apply "+w.Name)
	}
	for _, r := range p.Removals {
		if r.KeepWith != nil {
			r.Live.Object = tree.Merge(r.Live.Object, r.Edit)
			mark(r.Live, *r.KeepWith)
			done = append(done, "release "+r.Live.GetName())
			continue
		}
		delete(c.objects, RefOf(r.Live))
		done = append(done, "delete "+r.Live.GetKind()+" "+r.Live.GetName())
	}
	return done
}

// converge returns the steps that changed objects, and the plan that changes nothing.
func (c *cluster) converge(name string, t *Target) (steps [][]string, last Plan) {
	for range 20 {
		last = c.state(name).Plan(t)
		if last.Empty() {
			return steps, last
		}
		if done := c.do(last); done != nil {
			steps = append(steps, done)
		}
	}
	panic("the plans never end")
}

func (c *cluster) tearDown(name string) (steps [][]string) {
	for {
		removals, _ := c.state(name).Teardown()
		if len(removals) == 0 {
			return steps
		}
		steps = append(steps, c.do(Plan{Removals: removals}))
	}
}

func (c *cluster) holders(ref Ref) (names []string) {
	r, _ := recordOf(c.objects[ref])
	for _, h := range r.Holders {
		names = append(names, path.Base(string(h.Mark)))
	}
	return names
}
