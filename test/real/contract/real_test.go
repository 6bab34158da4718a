//go:build real

package contract

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/providerappstack/provider-appstack/test/real/smserver"
)

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) int {
	server, err := smserver.Start(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer server.Stop()
	servers["Real"] = func(t *testing.T) subaccount {
		t.Helper()
		return realSubaccount(t, server)
	}
	return m.Run()
}

func realSubaccount(t *testing.T, server *smserver.Server) subaccount {
	t.Helper()
	account := server.AddSubaccount(t)
	return subaccount{
		id:            account.ID,
		credentials:   account.Credentials,
		ignoreHangUps: account.IgnoreHangUps,
		neighbor:      func() subaccount { return realSubaccount(t, server) },
		broker:        account.Broker,
	}
}
