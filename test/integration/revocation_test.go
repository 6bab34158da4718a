package integration

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestEveryRevocationHasAnEventAndAChangeLogEntry(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		delay time.Duration
		// revoke makes the provider revoke the binding's credential.
		revoke func(e, tenant *btp, b *binding, deny func())
	}{
		"Requested": {time.Hour, func(_, tenant *btp, b *binding, _ func()) {
			tenant.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
		}},
		"RequestedWhileIssuingFails": {time.Hour, func(e, tenant *btp, b *binding, _ func()) {
			e.inject(sim.Fault{On: createBinding, Reply: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }})
			tenant.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
		}},
		"RequestedWithoutAccess": {time.Hour, func(_, tenant *btp, b *binding, deny func()) {
			deny()
			tenant.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
		}},
		"GracePeriodExpired": {0, func(_, _ *btp, _ *binding, deny func()) { deny() }},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			e := btpIn(allNamespaces(t))
			changeLog, socket := newSink(e.Env, "unix", filepath.Join(e.Dir, e.Namespace+".sock"))
			running := e.Start(harness.Poll(fastPoll), revokingAfter(tc.delay), func(o *provider.Options) {
				o.EnableChangelogs = true
				o.ChangelogsSocketPath = socket
			})
			role := e.grant(e.consumerAccount("default"))
			tenant, _, b := e.boundAcrossNamespaces()
			id := b.Status.AtProvider.ID

			tc.revoke(e, tenant, b, func() {
				e.Delete(role)
				e.Await(b, denied())
			})
			e.Eventually(func() string {
				return harness.Diff("the binding exists", false, slices.Contains(e.ids(smsim.Bindings), id))
			})
			running.AwaitReconciles(2, "app")
			running.Stop()

			events := &corev1.EventList{}
			e.Must(e.Client.List(t.Context(), events, client.InNamespace(b.Namespace)))
			var count int32
			for _, event := range events.Items {
				if strings.Contains(event.Message, "revoke "+id) {
					count += event.Count
				}
			}
			e.Check(harness.Diff("events", 1, count))
			e.Check(harness.Diff("revocations in the change log", []string{id}, changeLog.revocations()))
		})
	}
}

// Revoking removes all of our annotations from this Association, which has no target config to record.
func TestPauseSurvivesARevocation(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(0))
	server := e.elasticsearch(e.Namespace, "logs")
	use := e.grant(e.Namespace, "use", "elasticsearches")
	tenant, consumer := e.consumerTenant()
	a := tenant.established("app", "targetRef: {kind: Elasticsearch, name: logs}, credential: {"+consumerIndices+"}", consumer)
	tenant.Edit(a, func() {
		meta.RemoveAnnotations(a, meta.AnnotationKeyExternalCreateSucceeded)
		meta.AddAnnotations(a, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
	})

	e.Delete(use)
	e.awaitLeft(server, 0)
	e.Eventually(func() string {
		e.Must(e.Reload(a))
		return harness.Diff("annotations", map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}, a.Annotations)
	})
}
