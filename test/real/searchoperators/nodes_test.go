//go:build real

package searchoperators_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// nodes answers for every search node, at the one address that DNS gives. A request's host name
// leads to a running pod, and so to its cluster's certificate, passwords and server.
type nodes struct {
	cached client.Reader
	http   *http.Server

	mu      sync.Mutex
	servers map[client.ObjectKey]*server
}

// A node is a running pod of a search cluster.
type node struct {
	pod      *corev1.Pod
	operator *operator
	cluster  client.ObjectKey
}

func startNodes(ctx context.Context, cached client.Reader) (*nodes, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, "9200"))
	if err != nil {
		return nil, err
	}
	n := &nodes{cached: cached, servers: map[client.ObjectKey]*server{}}
	n.http = &http.Server{
		Handler:   n,
		TLSConfig: &tls.Config{GetCertificate: n.certificate, SessionTicketsDisabled: true},
		// The operators call before any pod runs.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	go func() { _ = n.http.ServeTLS(listener, "", "") }()
	return n, nil
}

func (n *nodes) stop() {
	_ = n.http.Close()
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, s := range n.servers {
		s.Close()
	}
}

// find returns a node behind <service>.<namespace>.svc, or behind ECK's <pod>.<service>.<namespace>.
func (n *nodes) find(ctx context.Context, host string) (node, error) {
	parts := strings.Split(host, ".")
	if len(parts) < 3 {
		return node{}, fmt.Errorf("%s names no Service", host)
	}
	key := client.ObjectKey{Name: parts[0], Namespace: parts[1]}
	if parts[2] != "svc" {
		key = client.ObjectKey{Name: parts[1], Namespace: parts[2]}
	}
	service := &corev1.Service{}
	if err := n.cached.Get(ctx, key, service); err != nil {
		return node{}, err
	}
	for _, pod := range n.running(ctx, key.Namespace, service.Spec.Selector) {
		for _, o := range []*operator{eck, openSearch} {
			if name := pod.Labels[o.clusterLabel]; name != "" {
				return node{pod: &pod, operator: o, cluster: client.ObjectKey{Namespace: pod.Namespace, Name: name}}, nil
			}
		}
	}
	return node{}, fmt.Errorf("no node runs behind %s", host)
}

func (n *nodes) running(ctx context.Context, namespace string, labels client.MatchingLabels) []corev1.Pod {
	pods := &corev1.PodList{}
	_ = n.cached.List(ctx, pods, client.InNamespace(namespace), labels)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
}

// secret returns the data of one of a cluster's Secrets, or nil if it does not exist.
func (n *nodes) secret(ctx context.Context, cluster client.ObjectKey, suffix string) map[string][]byte {
	secret := &corev1.Secret{}
	_ = n.cached.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Name + suffix}, secret)
	return secret.Data
}

func (n *nodes) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	found, err := n.find(hello.Context(), hello.ServerName)
	if err != nil {
		return nil, err
	}
	data := n.secret(hello.Context(), found.cluster, found.operator.certificateSuffix)
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	return &pair, err
}

func (n *nodes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	host, _, _ := net.SplitHostPort(r.Host)
	found, err := n.find(ctx, host)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	o := found.operator
	password := n.secret(ctx, found.cluster, o.adminSuffix)[o.adminPasswordKey]

	s := n.server(o, found.cluster)
	s.SetVersion(imageTag(found.pod))
	s.SetAdmin(o.adminUser, string(password))
	if o == eck {
		// ECK logs in as a user of its own.
		const user = "elastic-internal"
		s.AddUser(user, string(n.secret(ctx, found.cluster, "-es-internal-users")[user]), "all")
	}
	s.ServeHTTP(w, r)
}

// server returns a cluster's server, which it starts if need be.
func (n *nodes) server(o *operator, cluster client.ObjectKey) *server {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.servers[cluster] == nil {
		n.servers[cluster] = startServer(o.flavor, func(ctx context.Context) []corev1.Pod {
			return n.running(ctx, cluster.Namespace, client.MatchingLabels{o.clusterLabel: cluster.Name})
		})
	}
	return n.servers[cluster]
}
