package harness

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// An Undoer is a webhook that makes updates of one object succeed with no effect.
type Undoer struct {
	// On says whether it undoes them now.
	On atomic.Bool
	// Undone counts those updates, without dry runs.
	Undone atomic.Int64
}

// NewUndoer installs an Undoer for obj, which is off at first. resource is obj's plural.
func (e *Env) NewUndoer(resource string, obj client.Object) *Undoer {
	e.Helper()
	u := &Undoer{}
	var reached atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached.Store(true)
		u.review(w, r)
	}))
	e.Cleanup(server.Close)

	isObject := fmt.Sprintf("request.namespace == %q && request.name == %q", obj.GetNamespace(), obj.GetName())
	webhook := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "undo.example.test",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
			}},
			MatchConditions:         []registrationv1.MatchCondition{{Name: "object", Expression: isObject}},
			FailurePolicy:           new(registrationv1.Ignore),
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
	e.Create(webhook)
	e.Cleanup(func() { _ = e.Client.Delete(context.WithoutCancel(e.Context()), webhook) })
	e.Eventually(func() string {
		e.Must(e.Client.Patch(e.Context(), obj, client.RawPatch(types.MergePatchType, []byte("{}")), client.DryRunAll))
		return Diff("the API server calls the webhook", true, reached.Load())
	})
	return u
}

func (u *Undoer) review(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if u.On.Load() {
		review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		review.Response.Patch = fmt.Appendf(nil, `[{"op":"replace","path":"","value":%s}]`, review.Request.OldObject.Raw)
		if !*review.Request.DryRun {
			u.Undone.Add(1)
		}
	}
	_ = json.NewEncoder(w).Encode(review) //nolint:errchkjson // The API server reports a broken reply.
}
