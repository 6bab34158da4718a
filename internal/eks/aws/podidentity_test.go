package aws

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func TestPodIdentityAgentFails(t *testing.T) {
	const requestID = "4f1c9a"
	answer := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "request "+requestID, status) }
	}
	for name, tc := range map[string]struct {
		agent http.HandlerFunc
		class fault.Class
		says  string
	}{
		"WrongTrustPolicy": {answer(http.StatusBadRequest), fault.Invalid, "allow pods.eks.amazonaws.com both sts:AssumeRole and sts:TagSession"},
		"NoAssociation":    {answer(http.StatusNotFound), fault.Invalid, "check the Pod Identity association"},
		"Busy":             {answer(http.StatusServiceUnavailable), fault.Throttled, "it is busy"},
		"RateLimited":      {answer(http.StatusTooManyRequests), fault.Throttled, "it is busy"},
		"Broken":           {answer(http.StatusInternalServerError), "", "check its log"},
		"Garbled":          {answer(http.StatusOK), fault.Invalid, "cannot be read"},
		"Silent":           {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "", "the add-on eks-pod-identity-agent"},
	} {
		t.Run(name, func(t *testing.T) {
			agent := httptest.NewServer(tc.agent)
			t.Cleanup(agent.Close)
			isolate(t, "AWS_CONTAINER_CREDENTIALS_FULL_URI="+agent.URL, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE="+tempFile(t, []byte("token")))

			err := dial(t, Access{Injected: true, Endpoint: agent.URL, Chain: []v1alpha1.AssumeRole{{RoleARN: testRole}}})
			checkFault(t, err, tc.class, tc.says)
			if strings.Contains(err.Error(), requestID) {
				t.Errorf("the agent's reply is quoted in: %v", err)
			}
		})
	}
}
