//go:build real

package real_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/real/broker"
)

// The provider asks about all busy bindings in one query. The test is serial because
// the server runs only 20 asynchronous operations at once.
func TestQueriesFitTheHeaderLimit(t *testing.T) {
	const bindings, nameLength, tokenLength = 18, 220, 1800
	e := newSerialBTP(t)
	if got := len(e.account.API.Header.Get("Authorization")); got < tokenLength {
		t.Fatalf("a token has %d bytes, want at least %d", got, tokenLength)
	}
	provider := e.Start()
	i := e.instance()
	e.AwaitSettled(i)

	e.broker.Set(asynchronous)
	e.broker.Set(func(b *broker.Behavior) { b.Frozen = true })
	var names []string
	var all []resource.Managed
	for n := range bindings {
		name := fmt.Sprintf("%d-%s", n, strings.Repeat("x", nameLength))
		names, all = append(names, name), append(all, e.binding(name))
	}
	e.awaitBrokerCalls(bindings, broker.Bind)
	provider.AwaitReconciles(2, names...)
	e.broker.Set(func(b *broker.Behavior) { b.Frozen = false })
	e.AwaitSettled(all...)
	e.Check(harness.Diff("bindings at the broker", bindings, len(e.broker.Bindings())))

	e.deleteAll(append(all, i)...)
	e.checkRequests(0, sim.Call{Status: http.StatusRequestHeaderFieldsTooLarge})
}
