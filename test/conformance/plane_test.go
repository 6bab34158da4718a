package conformance

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
)

// ownAPIServer names the endpoint that holds the resources, and their Secrets anyway.
const ownAPIServer = "api"

// A plane is a control plane: a cluster, and a provider that reaches everything over a wire.
type plane struct {
	*world

	ownerID string
	// home is the cluster that holds its resources.
	home     account
	cluster  *sandbox.Cluster
	wire     *wire
	logins   []login
	provider *deployment
}

func (w *world) newPlane(ownerID string, home account, flags ...string) *plane {
	w.t.Logf("control plane %s runs in the %s cluster", ownerID, home)
	p := &plane{world: w, ownerID: ownerID, home: home, cluster: w.site.clusters[home], wire: newWire(w.t)}
	p.wire.inspect, p.wire.landed = p.inspect, p.landed
	for _, s := range w.systems() {
		p.logins = append(p.logins, s.connect(p))
	}
	p.provider = newDeployment(p, p.kubeconfig(ownAPIServer, home), flags)
	return p
}

// kubeconfig returns the path of one that leads over the wire, with the provider's rights.
func (p *plane) kubeconfig(name string, to account) string {
	identity := p.site.clusters[to].Provider
	front := p.wire.front(endpoint{name: name, upstream: fixed(identity.Host), tls: &tls.Config{}, kubernetes: true, refuse: func(status int, text string) http.HandlerFunc {
		return replyJSON(status, fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":%q}`, status, text))
	}})
	p.ears.plant(identity.BearerToken)
	path, ca := filepath.Join(p.t.TempDir(), "kubeconfig"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	p.must(controlplane.WriteKubeconfig(&rest.Config{Host: front.URL, BearerToken: identity.BearerToken, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}, path))
	return path
}

// inspect lets the ears hear a write, and tells whose work it is.
func (p *plane) inspect(c *call) {
	path := c.URL.Path
	managed := c.to.kubernetes && strings.Contains(path, v1alpha1.Group+"/")
	switch {
	case c.to.kubernetes && strings.Contains(path, "/events"):
		p.ears.hear(events, c.body)
		return
	case managed:
		// Every version, since a secret in a status that is soon replaced has leaked too.
		p.ears.hear(statuses, c.body)
	case c.URL.Query().Has("dryRun"):
		return
	}
	publishes := func(r *resource) bool {
		return strings.HasSuffix(path, "/"+r.secretName()) || bytes.Contains(c.body, []byte(r.secretName()))
	}
	for _, k := range p.kinds {
		c.outside = !managed && k.writes.MatchString(path)
		if c.outside || managed && strings.Contains(path, "/"+strings.ToLower(k.name)+"s/") || c.isSecret() && slices.ContainsFunc(p.of(k), publishes) {
			c.kind = k
			return
		}
	}
}

func (c *call) isSecret() bool { return c.to.kubernetes && strings.Contains(c.URL.Path, "/secrets") }

// landed runs the checks that must hold at every moment.
func (p *plane) landed(c *call) {
	if !c.to.kubernetes {
		p.noteObjects(c.kind)
	}
	if !c.to.kubernetes || c.isSecret() || c.Method == http.MethodDelete {
		p.tryCredentials(c.kind)
	}
}

// kubernetes is the system in which search clusters and the mesh are installed.
type kubernetes struct{}

func (kubernetes) connect(p *plane) login {
	if p.home == own {
		return login{section: "kubernetes: {credentials: {source: InjectedIdentity}}"}
	}
	files := map[account]string{own: p.read(p.kubeconfig("workloads", own)), other: p.read(p.kubeconfig("wrong-workloads", other))}
	return login{
		secret:  "workloads",
		section: "kubernetes: {credentials: {source: Secret, secretRef: {$REF, key: kubeconfig}}}",
		data:    func(in account) map[string]string { return map[string]string{"kubeconfig": files[in]} },
	}
}

// lag does nothing: lists are current, and it is the wire that delays watches.
func (kubernetes) lag(*world, time.Duration) {}
