//go:build real

package real_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

// A proxy drops the empty data center from the queries of SAP's operator. It must not do so for
// the provider, or the tests would miss such a query.
func TestOnlyTheOperatorMayAskForAnEmptyDataCenter(t *testing.T) {
	t.Parallel()
	account := serviceManager.AddSubaccount(t)
	query := url.Values{"fieldQuery": {"catalog_name eq 'postgres' and data_center eq ''"}}
	for name, tc := range map[string]struct {
		credentials map[string]string
		want        int
	}{
		"Operator": {account.OperatorCredentials(), http.StatusOK},
		"Provider": {account.Credentials(), http.StatusBadRequest},
	} {
		client, err := smapi.Login(t.Context(), tc.credentials)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := client.Send(t.Context(), http.MethodGet, smapi.Offerings+"?"+query.Encode(), "")
		if err != nil {
			t.Fatal(err)
		}
		if reply.Status != tc.want {
			t.Errorf("%s: status %d, want %d: %s", name, reply.Status, tc.want, reply.Body)
		}
	}
}
