package process

import (
	"context"
	"net"
	"sync"

	"github.com/pkg/errors"
)

// given has the addresses that FreeAddresses has returned. One can look free while its program starts or restarts.
var given sync.Map

// FreeAddresses returns n loopback addresses that were free a moment ago. It never returns one twice.
func FreeAddresses(ctx context.Context, n int) ([]string, error) {
	var addresses []string
	for len(addresses) < n {
		l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, errors.Wrap(err, "cannot find a free port")
		}
		// Held until all are chosen, so that the system offers another.
		defer func() { _ = l.Close() }()
		address := l.Addr().String()
		if _, taken := given.LoadOrStore(address, true); !taken {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

// Listening returns a readiness check that passes once address accepts connections.
func Listening(address string) func(context.Context) bool {
	return func(ctx context.Context) bool {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return err == nil && conn.Close() == nil
	}
}
