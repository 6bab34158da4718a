package kube

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/pkg/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
	"github.com/providerappstack/provider-appstack/internal/lib/expiry"
	"github.com/providerappstack/provider-appstack/internal/lib/version"
)

const (
	maxClusters = 1024
	// LocalAccount is the Account of the provider's own cluster. It is a stored format.
	LocalAccount = "in-cluster"
)

// A Cluster is a Kubernetes cluster in which the provider installs things.
type Cluster struct {
	// Account is the API server's address, or in-cluster.
	Account string

	objects   dynamic.Interface
	metadata  metadata.Interface
	discovery *discovery.DiscoveryClient
	// mappings caches a Mapping by GroupVersionKind.
	mappings sync.Map
	watches  *watch.Scoped
	// secrets is nil for every cluster but the provider's own.
	secrets *Secrets
	// ofUser says that the calls are made with the rights of the CLI's user.
	ofUser bool

	// These two are of a kubeconfig.
	expires      time.Time
	loginSecrets []string
}

// Local reports whether this is the provider's own cluster, under its own identity.
func (c *Cluster) Local() bool { return c.secrets != nil }

// Clusters keeps one Cluster per kubeconfig.
type Clusters struct {
	// Local is the provider's own cluster.
	Local *Cluster

	outbound *outbound.Clients
	done     <-chan struct{}
	remote   *lru.Cache[remoteKey, *Cluster]
}

type remoteKey struct {
	kubeconfig [sha256.Size]byte
	tenant     bool
}

// NewClusters returns Clusters whose watches stop when ctx is done. The CLI passes no secrets,
// and its local cluster is then read and described like that of any kubeconfig.
func NewClusters(ctx context.Context, local *rest.Config, client *http.Client, secrets *Secrets, o *outbound.Clients) (*Clusters, error) {
	c := &Clusters{outbound: o, done: ctx.Done()}
	c.remote, _ = lru.New[remoteKey, *Cluster](maxClusters) // fails only for a size below 1
	cluster, err := c.connect(local, client, client)
	if err != nil {
		return nil, errors.Wrap(err, "cannot create a client")
	}
	cluster.Account = LocalAccount
	cluster.secrets = secrets
	c.Local = cluster
	return c, nil
}

// For returns the Cluster of a kubeconfig, which a tenant may have supplied. It makes no call.
func (c *Clusters) For(kubeconfig []byte, tenant bool) (*Cluster, error) {
	key := remoteKey{sha256.Sum256(kubeconfig), tenant}
	if cluster, ok := c.remote.Get(key); ok {
		return cluster, nil
	}
	cfg, err := ParseKubeconfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	settings, err := rest.TLSConfigFor(cfg)
	if err != nil {
		return nil, errors.New("its certificates or its key are not valid PEM, do not match, or come with insecure-skip-tls-verify; correct them")
	}
	cfg.UserAgent = "provider-appstack/" + version.Version
	cfg.QPS = -1
	cfg.WarningHandlerWithContext = rest.NoWarnings{}
	calls := c.outbound.WithTLS("kubernetes", tenant, settings, func(context.Context) string { return "Kubernetes" })
	calls.Transport, err = rest.HTTPWrappersForConfig(cfg, calls.Transport)
	if err != nil {
		return nil, errors.New("its user has both a token and a password; keep one")
	}
	watches := *calls
	watches.Timeout = 0

	cluster, err := c.connect(cfg, calls, &watches)
	if err != nil {
		return nil, errors.New("its server cannot be used; correct it")
	}
	cluster.Account = accountOf(cfg)
	cluster.expires = expiry.First(expiry.OfCertificate(cfg.CertData), expiry.OfToken(cfg.BearerToken))
	cluster.loginSecrets = []string{cfg.BearerToken, cfg.Password}
	earlier, raced, _ := c.remote.PeekOrAdd(key, cluster)
	if raced {
		return earlier, nil
	}
	return cluster, nil
}

func accountOf(cfg *rest.Config) string {
	return strings.TrimRight(strings.TrimPrefix(cfg.Host, "https://"), "/")
}

func (c *Clusters) connect(cfg *rest.Config, calls, watches *http.Client) (*Cluster, error) {
	objects, err := dynamic.NewForConfigAndClient(cfg, calls)
	if err != nil {
		return nil, err
	}
	kinds, err := discovery.NewDiscoveryClientForConfigAndClient(cfg, calls)
	if err != nil {
		return nil, err
	}
	lists, err := metadata.NewForConfigAndClient(cfg, calls)
	if err != nil {
		return nil, err
	}
	names, err := metadata.NewForConfigAndClient(cfg, watches)
	return &Cluster{objects: objects, metadata: lists, discovery: kinds, watches: watch.NewScoped(names, c.done)}, err
}
