//go:build upgrade

package upgrade

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

var (
	// promisedMetric leaves out those of Go's runtime, the process and client-go.
	promisedMetric = regexp.MustCompile(`^(appstack|crossplane|controller_runtime|workqueue)_`)
	ownMetric      = regexp.MustCompile("`(appstack_[a-z_]+)`")
)

func TestMetricsRemain(t *testing.T) {
	t.Parallel()
	for name, commit := range releases(t) {
		t.Run(name, func(t *testing.T) {
			release := buildRelease(t, commit)
			c := newCluster(t, release)
			startBTP(c)

			c.startProvider(release)
			c.exerciseMetrics("released")
			// A metric that the exercise never brings about would go unchecked.
			released := c.awaitMetrics(documentedMetrics(t, release))
			c.stopProvider()
			c.erase(c.resources())

			c.Must(c.Install(today.crds(t)...))
			c.startProvider(today)
			c.exerciseMetrics("today")
			c.awaitMetrics(released)
		})
	}
}

func documentedMetrics(t *testing.T, b build) sets.Set[string] {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(b.dir, "docs", "operations", "monitoring.md"))
	if os.IsNotExist(err) {
		// Release f9a8603 lists its metrics here.
		page, err = os.ReadFile(filepath.Join(b.dir, "docs", "operations.md"))
	}
	must(t, err)
	matches := ownMetric.FindAllStringSubmatch(string(page), -1)
	if len(matches) == 0 {
		t.Fatalf("the manual in %s names no metric", b.dir)
	}
	// This gauge appears only after --poll-state-metric, so it has to be waited for.
	names := sets.New("crossplane_managed_resource_exists")
	for _, match := range matches {
		names.Insert(match[1])
	}
	return names
}

// exerciseMetrics creates, updates, fails and deletes, since a metric with labels is
// absent until its first use.
func (c *cluster) exerciseMetrics(prefix string) {
	c.Helper()
	c.apply("metrics.yaml", "$PREFIX", prefix)
	instance := c.resource("ServiceInstance", prefix+"-instance")
	deleted := c.resource("ServiceInstance", prefix+"-deleted")
	c.awaitHealthy(instance, deleted, c.resource("ServiceBinding", prefix+"-binding"))

	c.patch(instance, "spec: {forProvider: {servicePlanName: large}}")
	c.awaitHealthy(instance)
	c.Delete(deleted)
	c.AwaitGone(deleted)

	invalid := &btpv1alpha1.ServiceInstance{}
	invalid.Namespace, invalid.Name = namespace, prefix+"-invalid"
	c.Await(invalid, harness.Not(xpv2.TypeSynced, ""))
}

// awaitMetrics waits until the provider serves all of want, and returns what it serves.
func (c *cluster) awaitMetrics(want sets.Set[string]) sets.Set[string] {
	c.Helper()
	var served sets.Set[string]
	c.Eventually(func() string {
		served = c.scrape()
		if missing := want.Difference(served); missing.Len() > 0 {
			return "the provider does not serve:\n" + strings.Join(sets.List(missing), "\n")
		}
		return ""
	})
	return served
}

// scrape returns each metric's name, alone, with its type, and with each of its labels.
func (c *cluster) scrape() sets.Set[string] {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), http.MethodGet, "http://"+c.metricsAddress+"/metrics", nil)
	c.Must(err)
	reply, err := http.DefaultClient.Do(request)
	c.Must(err)
	defer func() { _ = reply.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(reply.Body)
	c.Must(err)

	served := sets.New[string]()
	for name, family := range families {
		if !promisedMetric.MatchString(name) {
			continue
		}
		served.Insert(name, fmt.Sprintf("%s as a %s", name, family.GetType()))
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				served.Insert(name + " with the label " + label.GetName())
			}
		}
	}
	return served
}
