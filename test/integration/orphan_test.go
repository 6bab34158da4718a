package integration

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// gatewayReplies are what something between the provider and an external system may answer.
var gatewayReplies = []struct {
	status int
	body   string
}{
	{http.StatusNotFound, ""},
	{http.StatusNotFound, "{}"},
	{http.StatusNotFound, `{"message":"no Route matched with those values"}`},
	{http.StatusNotFound, `{"status":404,"error":"Not Found","path":"/"}`},
	{http.StatusNotFound, `{"code":"NotFoundException","message":"no such stage"}`},
	{http.StatusOK, ""},
	{http.StatusOK, "{}"},
	{http.StatusOK, "<html>Please sign in</html>"},
}

// skipWritesInFlight steps the clock past the wait that follows a restart, until mg is gone.
func skipWritesInFlight(e *harness.Env, mg resource.Managed) {
	e.Helper()
	e.Eventually(func() string {
		if kerrors.IsNotFound(e.Reload(mg)) {
			return ""
		}
		message := mg.GetCondition(synced).Message
		if strings.Contains(message, "waiting to be sure") {
			e.Step(time.Minute, mg)
		}
		return mg.GetName() + " is not gone: " + message
	})
}

// The gateway gives one reply after the other, each to the reads and deletes of a few reconciles.
func TestGatewayProvesNoAbsence(t *testing.T) {
	forSubjects(t, subjectsExcept("SearchCluster"), func(s *subject) {
		var current atomic.Int64
		gateway := func(w http.ResponseWriter, _ *http.Request) {
			reply := gatewayReplies[current.Load()]
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(reply.status)
			_, _ = io.WriteString(w, reply.body)
		}
		end := s.answer(s.objectCalls, gateway)
		s.Delete(s.mg)
		for i, reply := range gatewayReplies {
			current.Store(int64(i))
			seen := s.running.Reconciles("app") + 3
			s.Eventually(func() string {
				s.Step(time.Minute, s.mg)
				if s.Reload(s.mg) != nil {
					s.Fatalf("the resource is gone after the reply %v", reply)
				}
				return harness.Diff("reconciles", seen, min(s.running.Reconciles("app"), seen))
			})
		}
		end()
		s.awaitDeleted()
	})
}

func TestSwallowedDeleteLeavesNoUser(t *testing.T) {
	forSubjects(t, []string{"ElasticsearchUser", "OpenSearchUser"}, func(s *subject) {
		deleteUser := sim.Call{Op: http.MethodDelete, Scope: searchsim.Users}
		for _, reply := range []string{"{}", `{"found":true,"status":"OK","message":"deleted"}`} {
			swallow := acceptWithoutEffect(deleteUser, reply)
			swallow.Times = 1
			s.Cleanup(s.wire.Inject(swallow))
		}
		// Without the Secret and the status, only the role leads to the user.
		s.running.Stop()
		s.Delete(s.secret())
		s.Must(s.Client.Status().Patch(s.Context(), s.mg, client.RawPatch(types.MergePatchType, []byte(`{"status":{"atProvider":null}}`))))
		s.Delete(s.mg)
		s.start()
		s.awaitDeleted()
	})
}

func TestAnotherOwnerIDOrphansNothing(t *testing.T) {
	forSubjects(t, subjectsExcept("OpenSearchUser", "APIKey", "ServiceToken"), func(s *subject) {
		// A config's ownerID cannot be edited, so it is made again.
		s.running.Stop()
		s.Edit(s.config, func() { s.config.Finalizers = nil })
		s.Delete(s.config)
		other := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: s.config.Name}, Spec: s.config.Spec}
		other.Spec.OwnerID = "other"
		s.Create(other)
		s.start()
		mark := ownerID + "/" + s.Namespace + "/app"
		saysWhy := harness.Invalid("marked with the ownerID "+ownerID, "take-over-from: "+mark)
		s.Await(s.mg, saysWhy)

		s.Delete(s.mg)
		s.Await(s.mg, saysWhy, harness.Not(ready, xpv2.ReasonDeleting))
		s.Annotate(s.mg, v1alpha1.AnnotationTakeOverFrom, mark)
		s.awaitDeleted()
	})
}

var markedSubjects = []string{"FargateProfile", "ServiceInstance", "ServiceBinding", "SearchCluster"}

func TestStrippedMarksOrphanNothing(t *testing.T) {
	forSubjects(t, markedSubjects, func(s *subject) {
		s.stripMarks()
		s.Eventually(func() string { return harness.Diff("the mark is back", true, s.marked()) })
		s.AwaitSettled(s.mg)

		s.running.Stop()
		s.stripMarks()
		s.Delete(s.mg)
		s.start()
		s.awaitDeleted()
	})
}

// A tenant could forge the record of an object whose name it has chosen.
func TestStrippedMarksHoldAnUntrustedDeletion(t *testing.T) {
	forSubjects(t, []string{"FargateProfile", "ServiceInstance", "ServiceBinding"}, func(s *subject) {
		trusted := s.config.Spec.TrustedNamespaces
		s.running.Stop()
		s.Edit(s.config, func() { s.config.Spec.TrustedNamespaces = nil })
		s.stripMarks()
		s.Delete(s.mg)
		s.start()
		s.Await(s.mg, harness.Invalid("has lost its owner mark", "trustedNamespaces"))
		s.Check(harness.Diff("the external resource exists", true, s.exists()))

		s.Edit(s.config, func() { s.config.Spec.TrustedNamespaces = trusted })
		s.awaitDeleted()
	})
}

func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func TestRestoreDuringAnOutageGetsItsFinalizer(t *testing.T) {
	forSubjects(t, []string{"FargateProfile", "ServiceInstance", "ServiceBinding", "ElasticsearchUser"}, func(s *subject) {
		s.running.Stop()
		restoreFromGit(s.Env, s.mg, nil)
		end := s.wire.Inject(sim.Fault{Reply: unavailable})
		s.start()
		s.Await(s.mg, harness.Not(synced, ""))

		s.Delete(s.mg)
		s.Await(s.mg, harness.Not(ready, xpv2.ReasonDeleting, "leave Delete out of managementPolicies"))
		end()
		s.awaitDeleted()
	})
}
