//go:build real

// Package istioctl_test compares appstack render with istioctl manifest generate.
package istioctl_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
	"github.com/providerappstack/provider-appstack/test/needs"
)

const maxQuoted = 400

var (
	mutations = flag.Int("mutations", 500, "how many mutations to compare")
	seed      = flag.Uint64("seed", 1, "the seed of the mutations")
)

// A sample is the spec of an IstioOperator.
type sample struct {
	name string
	spec tree.Map
}

func readSamples(t *testing.T, patterns ...string) []sample {
	t.Helper()
	var all []sample
	for _, pattern := range patterns {
		files, err := filepath.Glob(pattern)
		if err != nil || len(files) == 0 {
			t.Fatalf("no file is %s: %v", pattern, err)
		}
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, ".golden.yaml") }) {
			content, err := os.ReadFile(file)
			must(t, err)
			var resource tree.Map
			must(t, kubeyaml.Unmarshal(content, &resource))
			all = append(all, sample{name: filepath.Base(file), spec: tree.Merge(tree.Get[tree.Map](resource, "spec"))})
		}
	}
	return all
}

func allSamples(t *testing.T) []sample {
	t.Helper()
	return readSamples(t, "testdata/*.yaml", filepath.Join(needs.Checkout(), "internal/mesh/render/testdata/*/*.yaml"),
		istiotest.Path(t, "golden/*.yaml"), istiotest.Path(t, "operators/*.yaml"), filepath.Join(istiotest.Folder(t, version), "manifests/profiles/*.yaml"))
}

func TestFiles(t *testing.T) {
	p := newPrograms(t, true)
	counts := newTally(t)
	for _, s := range allSamples(t) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			counts.add(p.compare(t, s.spec))
		})
	}
}

func TestMutations(t *testing.T) {
	p := newPrograms(t, false)
	counts := newTally(t)
	// A mutation of a spec that is refused anyway would show nothing.
	valid := slices.DeleteFunc(allSamples(t), func(s sample) bool {
		_, findings := p.render(t, fileOf(t, s.spec), func(*render.Spec) {})
		return findings != nil
	})
	dense := readSamples(t, "testdata/*.yaml")
	for i := range uint64(*mutations) {
		m := mutator{random: rand.New(rand.NewPCG(*seed, i)), release: p.release}
		s := pick(m, pick(m, [][]sample{valid, valid, dense}))
		spec, change := m.mutate(s.spec)
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			counts.add(p.compare(t, spec))
			if t.Failed() {
				t.Logf("the mutation of %s: %s", s.name, text.Shorten(change, maxQuoted))
			}
		})
	}
}

// fileOf gives the spec a hub and a tag if it has none, since istioctl's own depend on its build.
func fileOf(t *testing.T, spec tree.Map) string {
	t.Helper()
	spec = tree.Merge(tree.Map{"hub": "docker.io/istio", "tag": version}, spec)
	file, err := yaml.Marshal(tree.Map{"apiVersion": "install.istio.io/v1alpha1", "kind": "IstioOperator", "spec": spec})
	must(t, err)
	return string(file)
}

// An outcome is what one comparison found.
type outcome struct {
	verdict string
	// rows are those of the manual that explain the differences.
	rows sets.Set[string]
}

func (p *programs) compare(t *testing.T, spec tree.Map) outcome {
	t.Helper()
	file := fileOf(t, spec)
	theirs, refusal := p.generate(t, file)
	ours, findings := p.render(t, file, func(*render.Spec) {})
	p.checkHarm(t, file, ours, findings)

	o := outcome{rows: sets.New[string]()}
	var all []difference
	switch {
	case refusal != "" && findings != nil:
		o.verdict = "both refuse"
	case refusal != "":
		o.verdict = "only istioctl refuses"
		all = []difference{{refusal: refusal}}
	case findings != nil:
		o.verdict = "only appstack refuses"
		for _, f := range findings {
			all = append(all, difference{finding: f})
		}
	default:
		o.verdict = "both render"
		all = differences(ours, theirs)
	}
	for _, d := range all {
		d.spec = spec
		row := explain(d)
		if row == "" {
			t.Errorf("the manual has no row for this difference: %s", d)
		}
		o.rows.Insert(cmp.Or(row, "unexplained"))
	}
	return o
}

// checkHarm wants istiod to take all that force lets through, and nothing that is called harmful.
func (p *programs) checkHarm(t *testing.T, file string, ours objects, findings render.Findings) {
	t.Helper()
	if findings != nil {
		ours, findings = p.render(t, file, func(s *render.Spec) { s.Force = true })
	}
	if harm := p.harm(t, ours); harm != "" {
		t.Errorf("accepted, but istiod says: %s", text.Shorten(harm, maxQuoted))
	}
	if !slices.ContainsFunc(findings, kubeInjectChecks) {
		return
	}
	harmful, chartErrors := p.render(t, file, func(s *render.Spec) { s.Running = true })
	if chartErrors == nil && p.harm(t, harmful) == "" {
		t.Errorf("istiod takes what force does not pass: %v", findings)
	}
}

// kubeInjectChecks reports whether a finding is harm of a kind that kube-inject can confirm.
func kubeInjectChecks(f render.Finding) bool {
	elsewhere := containsAny(f.String(), "meshNetworks", "discoverySelectors", "configSources", "InjectSelector", "proxy.istio.io/config")
	return f.Harmful && !elsewhere
}

// A tally counts outcomes, and logs the counts when its test ends.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func newTally(t *testing.T) *tally {
	t.Helper()
	c := &tally{counts: map[string]int{}}
	t.Cleanup(func() {
		for _, key := range tree.Keys(c.counts) {
			t.Logf("%4d %s", c.counts[key], key)
		}
	})
	return c
}

func (c *tally) add(o outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts["all"]++
	c.counts[o.verdict]++
	for row := range o.rows {
		c.counts[o.verdict+": "+row]++
	}
}
