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

// ownAPIServer names the endpoint that holds the resources. It stores their Secrets anyway.
const ownAPIServer = "api"

// An installation is a cluster, and a provider that reaches everything through a proxy.
type installation struct {
	*environment

	ownerID string
	// home is the cluster that holds its resources.
	home     account
	cluster  *sandbox.Cluster
	proxy    *proxy
	logins   []login
	provider *deployment
}

func (env *environment) newInstallation(ownerID string, home account, flags ...string) *installation {
	env.t.Logf("control plane %s runs in the %s cluster", ownerID, home)
	inst := &installation{environment: env, ownerID: ownerID, home: home, cluster: env.clusterPair.clusters[home], proxy: newProxy(env.t)}
	inst.proxy.inspect = inst.inspect
	inst.proxy.afterWrite = inst.afterWrite
	inst.proxy.judge = inst.judgeStatus
	for _, s := range env.systems() {
		inst.logins = append(inst.logins, s.connect(inst))
	}
	inst.provider = newDeployment(inst, inst.kubeconfig(ownAPIServer, home), flags)
	return inst
}

// kubeconfig returns the path of a kubeconfig that leads through the proxy, with the provider's rights.
func (inst *installation) kubeconfig(name string, to account) string {
	identity := inst.clusterPair.clusters[to].Provider
	front := inst.proxy.front(endpoint{name: name, upstream: fixed(identity.Host), tls: &tls.Config{}, kubernetes: true, refuse: func(status int, text string) http.HandlerFunc {
		return replyJSON(status, fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":%q}`, status, text))
	}})
	inst.recorder.plant(identity.BearerToken)
	path := filepath.Join(inst.t.TempDir(), "kubeconfig")
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	inst.must(controlplane.WriteKubeconfig(&rest.Config{Host: front.URL, BearerToken: identity.BearerToken, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}, path))
	return path
}

// inspect finds the kind that a call belongs to.
func (inst *installation) inspect(c *call) {
	if c.Method != http.MethodGet {
		inst.inspectWrite(c)
		c.write = c.kind != nil
	}
	if c.write || c.isWatch() {
		return
	}
	if at := slices.IndexFunc(inst.kinds, func(k *kind) bool { return k.calls.MatchString(c.to.name + c.URL.Path) }); at >= 0 {
		c.kind = inst.kinds[at]
	}
}

// inspectWrite records a call that may be a write, and gives it a kind if it changes something.
func (inst *installation) inspectWrite(c *call) {
	path := c.URL.Path
	managed := c.to.kubernetes && strings.Contains(path, v1alpha1.Group+"/")
	switch {
	case c.to.kubernetes && strings.Contains(path, "/events"):
		inst.recorder.record(events, c.body)
		return
	case managed:
		// Every version is recorded, since a secret in a status that is soon replaced has leaked too.
		inst.recorder.record(statuses, c.body)
	case c.URL.Query().Has("dryRun"):
		return
	case inst.changesCertificates(c):
		c.kind, c.external = association, true
		return
	}
	publishes := func(r *resource) bool {
		return strings.HasSuffix(path, "/"+r.secretName()) || bytes.Contains(c.body, []byte(r.secretName()))
	}
	for _, k := range inst.kinds {
		c.external = !managed && k.writes.MatchString(path)
		toResource := managed && strings.Contains(path, "/"+strings.ToLower(k.name)+"s/")
		toSecret := c.isSecret() && slices.ContainsFunc(inst.of(k), publishes)
		if c.external || toResource || toSecret || inst.restarts(c, k) {
			c.kind = k
			return
		}
	}
}

func (c *call) isSecret() bool { return c.to.kubernetes && strings.Contains(c.URL.Path, "/secrets") }

// afterWrite runs the checks that must hold at every moment.
func (inst *installation) afterWrite(c *call) {
	if !c.to.kubernetes {
		inst.checkDuplicates(c.kind)
	}
	if !c.to.kubernetes || c.isSecret() || c.Method == http.MethodDelete {
		inst.tryCredentials(c.kind)
	}
	inst.checkRevocations(c.kind)
	inst.checkPods(c.kind)
}

// kubernetes is the system in which search clusters and the mesh are installed.
type kubernetes struct{}

func (kubernetes) connect(inst *installation) login {
	if inst.home == own {
		return login{section: "kubernetes: {credentials: {source: InjectedIdentity}}"}
	}
	files := map[account]string{own: inst.read(inst.kubeconfig("workloads", own)), other: inst.read(inst.kubeconfig("wrong-workloads", other))}
	return login{
		secret:  "workloads",
		section: "kubernetes: {credentials: {source: Secret, secretRef: {$REF, key: kubeconfig}}}",
		data:    func(in account) map[string]string { return map[string]string{"kubeconfig": files[in]} },
	}
}

// lag does nothing: lists are current, and the proxy delays watches.
func (kubernetes) lag(*environment, time.Duration) {}
