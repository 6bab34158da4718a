package servicemanager

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// plainBrokerError is in the format of the open-source server, whose request is longer than what is quoted.
func plainBrokerError(status string) reply {
	id := string(uuid.NewUUID())
	request := "Failed provisioning request context: map[signature:" + strings.Repeat("x", 1000) + "], instanceID: " + id + ", acceptsIncomplete: true"
	answer := "Status: " + status + "; ErrorMessage: <nil>; Description: No room for hunter2 in " + id + "; ResponseError: <nil>"
	return reply{502, nil, []byte(`{"error":"BrokerError","description":"` + request + ": " + answer + `"}`)}
}

func TestExplain(t *testing.T) {
	type result struct {
		Class   fault.Class
		Message string
		Absent  bool
	}
	const waiting = "waiting for Service Manager to finish another operation"
	for name, tc := range map[string]struct {
		reply reply
		want  result
	}{
		"NotFound":     {reply{404, nil, []byte(`{"error":"NotFound"}`)}, result{fault.Invalid, "NotFound", true}},
		"Gone":         {reply{410, nil, []byte(`{"error":"Gone"}`)}, result{fault.Invalid, "Gone", true}},
		"Untyped":      {reply{404, nil, []byte(`{"description":"could not find such object"}`)}, result{fault.Invalid, "could not find such object", true}},
		"Empty404":     {reply{404, nil, nil}, result{"", "the reply has HTTP status 404 and is not in Service Manager's format", false}},
		"GatewaysJSON": {reply{404, nil, []byte(`{"error":"Not Found"}`)}, result{"", "the reply has HTTP status 404 and is not in Service Manager's format", false}},
		"Router":       {reply{404, http.Header{"X-Cf-Routererror": {"unknown_route"}}, []byte("{}")}, result{"", "SAP's router cannot reach Service Manager", false}},
		"Gateway":      {reply{404, nil, []byte("<html>hunter2")}, result{"", "the reply has HTTP status 404 and is not in Service Manager's format", false}},
		"Concurrent":   {reply{422, nil, []byte(`{"error":"ConcurrentOperationInProgress"}`)}, result{fault.Waiting, waiting, false}},
		"Stale":        {reply{412, nil, []byte(`{"error":"ConcurrentResourceUpdate"}`)}, result{fault.Waiting, waiting, false}},
		"GivenUp":      {reply{422, nil, []byte(`{"error":"ManualActionRequired"}`)}, result{fault.Invalid, "ManualActionRequired", false}},
		"PoolFull":     {reply{503, nil, []byte(`{"description":"Try later."}`)}, result{"", "Try later", false}},
		"Broker400": {
			reply{502, nil, []byte(`{"error":"BrokerError","description":"context","broker_error":{"StatusCode":400,"Description":"bad hunter2"}}`)},
			result{fault.Invalid, "BrokerError: bad [redacted]", false},
		},
		"Broker404":      {reply{502, nil, []byte(`{"broker_error":{"StatusCode":404,"ErrorMessage":"NotFound"}}`)}, result{fault.Invalid, "NotFound", false}},
		"PlainBroker400": {plainBrokerError("400"), result{fault.Invalid, "BrokerError: No room for [redacted] in <id>", false}},
		"PlainBroker429": {plainBrokerError("429"), result{fault.Throttled, "the service's broker is limiting the rate of calls (BrokerError: No room for [redacted] in <id>)", false}},
		"PlainBroker500": {plainBrokerError("500"), result{fault.Invalid, "BrokerError: No room for [redacted] in <id>", false}},
		"Signature": {
			reply{502, nil, []byte(`{"description":"map[signature:c2ln== x:y] {\"signature\":\"c2ln\",\"p\":\"a\\\"b\\u0026\"}"}`)},
			result{"", `map[signature:[redacted] x:y] {"signature":"[redacted]","p":"[redacted]"}`, false},
		},
	} {
		err := explain(t.Context(), request{}, tc.reply, "1", "hunter2", `a"b&`)
		if diff := cmp.Diff(tc.want, result{fault.Of(err).Class, err.Error(), errors.Is(err, errNotFound)}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOperationInEitherSpelling(t *testing.T) {
	for _, text := range []string{
		`{"type":"create","state":"failed","errors":{"error":"BrokerError","description":"No."},"deletion_scheduled":"0001-01-01T00:00:00Z"}`,
		`{"type":"CREATE","state":"FAILED","errors":[{"error":"BrokerError","description":"No."}],"deletion_scheduled":""}`,
	} {
		var op *Operation
		if err := json.Unmarshal([]byte(text), &op); err != nil || !op.Is(Create) || !op.Failed() || (&Object{LastOperation: op}).withReason(t.Context()).LastOperation.Reason() != "BrokerError: No" {
			t.Errorf("%s: got %+v, %v", text, op, err)
		}
	}
}
