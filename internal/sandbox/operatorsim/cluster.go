package operatorsim

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

const httpPort = 9200

// A cluster is what an operator knows of one object between reconciles.
type cluster struct {
	uid types.UID

	// The Operators' mutex guards these.
	server    *searchsim.Server
	addresses []string
	secrets   map[string]bool
	starting  time.Time
	// age is the time that Age has asked to pass.
	age time.Duration

	// Only the object's current reconcile uses these.
	started             searchsim.Options
	version             string
	rewrittenGeneration int64
	authority           *searchsim.Authority
	// userCertificate is set while the server has a user's certificate.
	userCertificate bool
	// certificateAge is by TLS layer, and claimNames by pool.
	certificateAge map[string]time.Duration
	claimNames     map[string][]string
	shards         shards
	// nodeSettings are those that the pods of OpenShift's cluster have, as JSON.
	nodeSettings string
}

func (o *Operators) track(k key, uid types.UID) *cluster {
	o.mu.Lock()
	c := o.clusters[k]
	o.mu.Unlock()
	if c != nil && c.uid == uid {
		return c
	}
	o.forget(k)
	c = &cluster{uid: uid, secrets: map[string]bool{}, certificateAge: map[string]time.Duration{}}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.clusters[k] = c
	return c
}

func (o *Operators) forget(k key) {
	o.mu.Lock()
	c := o.clusters[k]
	delete(o.clusters, k)
	o.mu.Unlock()
	if c != nil && c.server != nil {
		c.server.Close()
	}
}

// Server returns a cluster's server, or nil until the cluster is seen. Turning TLS on
// or off replaces the server with an empty one.
func (o *Operators) Server(namespace, name string) *searchsim.Server {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, k := range o.kinds {
		if c := o.clusters[key{client.ObjectKey{Namespace: namespace, Name: name}, k}]; c != nil && c.server != nil {
			return c.server
		}
	}
	return nil
}

// Resolve maps the host and port of a cluster's Service to those of its server, and
// returns any other address unchanged.
func (o *Operators) Resolve(address string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range o.clusters {
		if slices.Contains(c.addresses, address) {
			_, local, _ := strings.Cut(c.server.URL, "://")
			return local
		}
	}
	return address
}

// Hold stops a cluster's nodes, or keeps them from starting, until release is called.
// Meanwhile its server drops every connection. The object need not exist yet.
func (o *Operators) Hold(namespace, name string) (release func()) {
	held := client.ObjectKey{Namespace: namespace, Name: name}
	change := func(by int) {
		defer o.Sync(namespace, name)
		o.mu.Lock()
		defer o.mu.Unlock()
		o.holds[held] += by
		for k, c := range o.clusters {
			if k.ObjectKey == held && o.holds[held] > 0 {
				c.starting = time.Time{}
				c.setDown(true)
			}
		}
	}
	change(1)
	return sync.OnceFunc(func() { change(-1) })
}

// Stall keeps a cluster from finishing an upgrade, or rebuilding replicas, until release is
// called. Its nodes go on running.
func (o *Operators) Stall(namespace, name string) (release func()) {
	change := func(by int) {
		defer o.Sync(namespace, name)
		o.mu.Lock()
		defer o.mu.Unlock()
		o.stalls[client.ObjectKey{Namespace: namespace, Name: name}] += by
	}
	change(1)
	return sync.OnceFunc(func() { change(-1) })
}

func (rec *reconciliation) stalled() bool {
	rec.operators.mu.Lock()
	defer rec.operators.mu.Unlock()
	return rec.operators.stalls[rec.ObjectKey] > 0
}

// Age lets time pass for the certificates of an OpenSearch cluster.
func (o *Operators) Age(namespace, name string, by time.Duration) {
	defer o.Sync(namespace, name)
	o.mu.Lock()
	defer o.mu.Unlock()
	for k, c := range o.clusters {
		if k.Namespace == namespace && k.Name == name {
			c.age += by
		}
	}
}

func (rec *reconciliation) takeAge() time.Duration {
	rec.operators.mu.Lock()
	defer rec.operators.mu.Unlock()
	age := rec.age
	rec.age = 0
	return age
}

func (c *cluster) setDown(down bool) {
	if c.server != nil {
		c.server.SetDown(down)
	}
}

// serve puts a server behind a Service. It answers once the nodes run.
func (rec *reconciliation) serve(service string, port int, want searchsim.Options) {
	old, server := rec.server, rec.server
	if old == nil || rec.started.Flavor != want.Flavor || rec.started.PlainHTTP != want.PlainHTTP || !slices.Equal(rec.started.Names, want.Names) {
		want.Observe = rec.operators.options.Observe
		server, rec.started = searchsim.Start(want), want
		server.SetDown(true)
	}
	var addresses []string
	for _, suffix := range []string{"", ".svc", ".svc.cluster.local"} {
		addresses = append(addresses, net.JoinHostPort(service+"."+rec.Namespace+suffix, strconv.Itoa(port)))
	}
	rec.operators.mu.Lock()
	rec.server, rec.addresses = server, addresses
	rec.operators.mu.Unlock()
	if old != nil && old != server {
		old.Close()
	}
}

// run reports whether the nodes run, and if so brings them to a version. startable says
// whether they have all that they need.
func (rec *reconciliation) run(startable bool, version string) bool {
	o := rec.operators
	o.mu.Lock()
	defer o.mu.Unlock()
	if !startable || o.holds[rec.ObjectKey] > 0 {
		rec.starting = time.Time{}
		rec.setDown(true)
		return false
	}
	if rec.starting.IsZero() {
		rec.starting = time.Now()
	}
	if wait := o.options.StartTime - time.Since(rec.starting); wait > 0 {
		o.queue.AddAfter(rec.key, wait)
		return false
	}
	if rec.server != nil && version != rec.version {
		rec.server.SetVersion(version)
	}
	rec.version = version
	rec.setDown(false)
	return true
}
