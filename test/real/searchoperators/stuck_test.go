//go:build real

package searchoperators_test

import (
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestReadyGivesTheReasonForAStuckUpgrade(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		operator *operator
		from, to string
		// reason is the operator's own wording.
		reason string
	}{
		"ECK":        {eck, "9.1.0", "9.1" + unreleasedPatch, "Nodes upgrade in progress"},
		"OpenSearch": {openSearch, "3.1.0", "3.1" + unreleasedPatch, "Waiting for all pods to be ready"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.operator)
			c := f.runCluster(f.newCluster(tc.from))
			f.Edit(c, func() { c.Spec.ForProvider.Version = tc.to })
			f.Eventually(func() string { return harness.Diff("the running nodes", 2, len(f.server().members(f.Context()))) })
			f.awaitQuiet()

			f.Await(c, harness.Not(xpv2.TypeReady, xpv2.ReasonUnavailable, "upgrading from "+tc.from+" to "+tc.to, tc.reason))
			f.Check(harness.Diff("the published version", tc.from, c.Status.AtProvider.Version))
			f.Log(c.GetCondition(xpv2.TypeReady).Message)
			f.checkRest(c.Name)
		})
	}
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
