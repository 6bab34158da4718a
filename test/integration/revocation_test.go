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

// eventsBeside returns the events of a binding's namespace.
func (e *btp) eventsBeside(b *binding) []corev1.Event {
	e.Helper()
	events := &corev1.EventList{}
	e.Must(e.Client.List(e.Context(), events, client.InNamespace(b.Namespace)))
	return events.Items
}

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

			var count int32
			for _, event := range e.eventsBeside(b) {
				if strings.Contains(event.Message, "Revoked credential "+id) {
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

func TestBlockedDeletionAfterADenialSaysWhy(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		block        func(*btp)
		says, reason string
	}{
		"DeleteFails": {
			block: func(e *btp) {
				e.inject(sim.Fault{On: deleteBinding, Reply: smsim.Error(http.StatusBadRequest, "BadRequest", "Not now.")})
			},
			says:   "Not now",
			reason: "CannotDeleteExternalResource",
		},
		"ConfigIsUnusable": {
			block:  func(e *btp) { e.Edit(e.credentials, func() { e.credentials.Data = nil }) },
			says:   "leave Delete out of managementPolicies",
			reason: "CannotConnectToProvider",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			e := btpIn(allNamespaces(t))
			e.Start(harness.Poll(fastPoll), revokingAfter(0))
			role := e.grant(e.consumerAccount("default"))
			_, _, b := e.boundAcrossNamespaces()
			tc.block(e)
			e.Delete(role)
			e.Await(b, denied())

			e.Delete(b)
			e.Await(b, harness.Not(synced, "", tc.says))
			e.Eventually(func() string {
				found := slices.ContainsFunc(e.eventsBeside(b), func(event corev1.Event) bool {
					return event.Reason == tc.reason && strings.Contains(event.Message, tc.says)
				})
				return harness.Diff("there is an event with the reason "+tc.reason, true, found)
			})
		})
	}
}
