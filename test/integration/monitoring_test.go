package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// queries returns the expressions of the alerts and the dashboard.
func queries(e *harness.Env) []string {
	e.Helper()
	type query struct {
		Expr string `json:"expr"`
	}
	var files struct {
		Groups []struct {
			Rules []query `json:"rules"`
		} `json:"groups"`
		Panels []struct {
			Targets []query `json:"targets"`
		} `json:"panels"`
	}
	alerts, err := os.ReadFile("../../cluster/monitoring/alerts.yaml")
	e.Must(err)
	e.Must(yaml.Unmarshal(alerts, &files))
	dashboard, err := os.ReadFile("../../cluster/monitoring/dashboard.json")
	e.Must(err)
	e.Must(json.Unmarshal(dashboard, &files))

	all := files.Groups[0].Rules
	for _, panel := range files.Panels {
		all = append(all, panel.Targets...)
	}
	var expressions []string
	for _, q := range all {
		expressions = append(expressions, q.Expr)
	}
	return expressions
}

var (
	// A name with an underscore that no bracket follows is a metric's, once the labels are out.
	metricName = regexp.MustCompile(`\b([a-z]+(?:_[a-z]+)+)(?:[^(a-z_]|$)`)
	labelParts = regexp.MustCompile(`by \(([^)]*)\)|\{([a-z_]+)=[^}]*\}|\[[^]]*\]|on \([^)]*\)`)
)

func TestMonitoringNamesOnlyWhatExists(t *testing.T) {
	e := newBTP(t)
	running := e.Start(func(o *provider.Options) { o.PollStateMetric = 200 * time.Millisecond })
	e.account.Set(e.certifying)
	_, b := e.bound(rotating("30d", ""), withConsumers(v1alpha1.ConsumersWait))
	runPod(e.Env, "stale", nil, "app")
	e.Step(time.Minute)
	rotate(e.Env, b)
	leaked := e.binding("leaked")
	e.AwaitSettled(leaked)
	e.Annotate(leaked, meta.AnnotationKeyReconciliationPaused, "true")
	e.Annotate(leaked, v1alpha1.AnnotationRevoke, "leak")
	broken := e.binding("broken", templated("{{ nonsense }}"))
	e.Await(broken, harness.Invalid())
	e.Secret("expired", map[string]string{"credentials": `{"AccessKeyId": "A", "SecretAccessKey": "B", "Expiration": "2020-01-01T00:00:00Z"}`})
	settings := serviceManagerSettings("", "absent")
	settings.AWS = awsSection("expired", e.sm.URL)
	e.Create(&v1alpha1.ProviderConfig{ObjectMeta: e.Meta("dead"), Spec: v1alpha1.ProviderConfigSpec{Settings: settings}})
	stranded := e.instance("stranded", func(i *instance) { i.Spec.ProviderConfigReference = ownReference("dead") })

	for _, query := range queries(e.Env) {
		var labels []string
		for _, part := range labelParts.FindAllStringSubmatch(query, -1) {
			labels = append(labels, strings.Fields(strings.ReplaceAll(part[1]+part[2], ",", " "))...)
		}
		names := metricName.FindAllStringSubmatch(labelParts.ReplaceAllString(query, " "), -1)
		if len(names) == 0 {
			t.Errorf("no metric is in %s", query)
		}
		for _, name := range names {
			e.Eventually(func() string {
				series := running.Series(name[1])
				if len(series) == 0 || slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(series[0], label+"=") }) {
					return fmt.Sprintf("%s needs %s with the labels %v, and there is %q", query, name[1], labels, series)
				}
				return ""
			})
		}
	}

	due := fmt.Sprintf(`{kind="ServiceBinding",resource_name="app",resource_namespace=%q} %g`, e.Namespace, float64(b.Status.AtProvider.Rotation.Next.Unix()))
	e.Check(harness.Diff("when it is due", []string{due}, running.Series("appstack_rotation_due_timestamp_seconds")))
	e.Delete(b)
	e.Annotate(leaked, meta.AnnotationKeyReconciliationPaused, "false")
	e.Delete(leaked)
	e.Delete(broken)
	e.Delete(stranded)
	e.Eventually(func() string {
		return harness.Diff("series of what is gone", nil, slices.Concat(
			running.Series("appstack_condition_false"), running.Series("appstack_rotation_due_timestamp_seconds"), running.Series("appstack_config_dependent_failing"),
			running.Series("appstack_credential_issued_timestamp_seconds"), running.Series("appstack_stale_pods"), running.Series("appstack_revocation_pending"),
		))
	})
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	promtool, err := exec.LookPath("promtool")
	if err != nil {
		harness.Missing(t, "promtool is not on PATH; Debian's package prometheus has it")
	}
	if out, err := exec.CommandContext(t.Context(), promtool, "test", "rules", "testdata/alerts.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
