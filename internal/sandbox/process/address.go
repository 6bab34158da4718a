package process

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/rand"
)

// The ports are below those that the system assigns by itself, so no other socket gets one before its program starts.
const (
	firstPort = 20000
	endPort   = 30000
	portTries = 100
)

// tried has the addresses that FreeAddresses has tried. One can look free while its program starts or restarts.
var tried sync.Map

// FreeAddresses returns n loopback addresses that were free a moment ago. It never returns one twice.
func FreeAddresses(ctx context.Context, n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		address, err := freeAddress(ctx)
		if err != nil {
			return nil, errors.Wrapf(err, "cannot find a free port from %d to %d", firstPort, endPort-1)
		}
		addresses[i] = address
	}
	return addresses, nil
}

func freeAddress(ctx context.Context) (string, error) {
	lastErr := errors.New("all have been used")
	for range portTries {
		address := fmt.Sprintf("127.0.0.1:%d", rand.IntnRange(firstPort, endPort))
		if _, taken := tried.LoadOrStore(address, true); taken {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err == nil {
			return address, listener.Close()
		}
		lastErr = err
	}
	return "", lastErr
}

// Listening returns a readiness check that passes once address accepts connections.
func Listening(address string) func(context.Context) bool {
	return func(ctx context.Context) bool {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return err == nil && conn.Close() == nil
	}
}
