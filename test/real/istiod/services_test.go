//go:build real

package istiod_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const webhookPort = "443"

// needWebhookPort skips the test if this user may not listen on the port of istiod's Service.
func needWebhookPort(t *testing.T) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort("127.0.1.1", webhookPort))
	if errors.Is(err, os.ErrPermission) {
		t.Skipf("not run: it needs the right to listen on port %s of loopback addresses", webhookPort)
	}
	if err == nil {
		_ = listener.Close()
	}
}

// A serviceProxy does kube-proxy's work for the webhook port of istiod's Services, whose cluster
// IPs are loopback addresses.
type serviceProxy struct {
	// endpoint returns the address of a ready pod, or "".
	endpoint func(selector labels.Set) string
	// listeners are keyed by cluster IP and selector, so that a change of either makes a new one.
	listeners map[string]net.Listener
}

func newServiceProxy(endpoint func(labels.Set) string) *serviceProxy {
	return &serviceProxy{endpoint: endpoint, listeners: map[string]net.Listener{}}
}

func (p *serviceProxy) sync(ctx context.Context, c client.Client) error {
	list := &corev1.ServiceList{}
	if err := c.List(ctx, list, client.MatchingLabels{"app": "istiod"}); err != nil {
		return err
	}
	services := map[string]corev1.ServiceSpec{}
	for _, service := range list.Items {
		if net.ParseIP(service.Spec.ClusterIP).IsLoopback() {
			services[service.Spec.ClusterIP+" "+labels.Set(service.Spec.Selector).String()] = service.Spec
		}
	}
	for key, listener := range p.listeners {
		if _, exists := services[key]; !exists {
			_ = listener.Close()
			delete(p.listeners, key)
		}
	}
	for key, service := range services {
		if p.listeners[key] != nil {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(service.ClusterIP, webhookPort))
		if err != nil {
			return err
		}
		p.listeners[key] = listener
		go p.serve(ctx, listener, service.Selector)
	}
	return nil
}

func (p *serviceProxy) stop() {
	for _, listener := range p.listeners {
		_ = listener.Close()
	}
}

func (p *serviceProxy) serve(ctx context.Context, listener net.Listener, selector labels.Set) {
	for {
		caller, err := listener.Accept()
		if err != nil {
			return
		}
		go forward(ctx, caller, p.endpoint(selector))
	}
}

// forward copies both ways, until either side closes its connection.
func forward(ctx context.Context, caller net.Conn, address string) {
	defer func() { _ = caller.Close() }()
	if address == "" {
		return
	}
	pod, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(pod, caller)
		_ = pod.Close()
	}()
	_, _ = io.Copy(caller, pod)
}
