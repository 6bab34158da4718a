//go:build real

package searchoperators_test

import (
	"cmp"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestReadyGivesTheReasonForAStuckUpgrade(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		operator *operator
		from, to string
	}{
		"ECK":        {eck, "9.1.0", "9.1" + unreleasedPatch},
		"OpenSearch": {openSearch, "3.1.0", "3.1" + unreleasedPatch},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.operator)
			c := f.runCluster(f.newCluster(tc.from))
			f.Edit(c, func() { c.Spec.ForProvider.Version = tc.to })
			f.Eventually(func() string {
				f.Must(f.Reload(c))
				return cmp.Or(
					harness.Diff("the nodes with the new image", 1, f.statefulSet().Status.UpdatedReplicas),
					harness.Diff("the available nodes", 2, c.Status.AtProvider.AvailableNodes),
				)
			})
			f.awaitQuiet()

			says := append(f.operatorReasons(), "upgrading from "+tc.from+" to "+tc.to)
			f.Await(c, harness.Not(xpv2.TypeReady, xpv2.ReasonUnavailable, says...))
			f.Check(harness.Diff("the published version", tc.from, c.Status.AtProvider.Version))
			f.Log(c.GetCondition(xpv2.TypeReady).Message)
			f.checkRest(c.Name)
		})
	}
}

// operatorReasons returns what either operator says about an upgrade that it has not finished.
func (f *fixture) operatorReasons() []string {
	f.Helper()
	u := f.object()
	f.Must(f.Reload(u))
	var status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Components []struct {
			Component  string   `json:"component"`
			Conditions []string `json:"conditions"`
		} `json:"componentsStatus"`
	}
	f.Must(fieldpath.Pave(u.Object).GetValueInto("status", &status))
	var reasons []string
	if c := meta.FindStatusCondition(status.Conditions, "ReconciliationComplete"); c != nil && c.Message != "" {
		reasons = append(reasons, c.Message)
	}
	for _, c := range status.Components {
		if c.Component == "Upgrader" {
			reasons = append(reasons, c.Conditions...)
		}
	}
	if len(reasons) == 0 {
		f.Fatalf("the operator gives no reason: %v", u.Object["status"])
	}
	return reasons
}

func TestSyncedGivesTheWebhooksRefusal(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		operator                   *operator
		version, overrides, reason string
	}{
		"ECK": {
			eck, "9.1.0",
			`{"http": {"tls": {"selfSignedCertificate": {"subjectAltNames": [{"ip": "nonsense"}]}}}}`,
			"Invalid SAN IP address",
		},
		"OpenSearch": {
			openSearch, "3.1.0",
			`{"security": {"tls": {"http": {"enabled": true, "generate": false}}}}`,
			"neither generate nor secret is provided",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.operator)
			c := f.newCluster(tc.version)
			c.Spec.ForProvider.Overrides = &runtime.RawExtension{Raw: []byte(tc.overrides)}
			f.Create(c)
			f.Await(c, harness.Invalid("admission webhook", tc.reason))
			f.Delete(c)
			f.AwaitGone(c)
		})
	}
}
