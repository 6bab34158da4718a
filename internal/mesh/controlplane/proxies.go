package controlplane

import (
	"context"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// A proxyCount is the number of pods that depend on the mesh.
type proxyCount struct {
	countedAt time.Time
	count     int32
	// names are those of the first few pods. Only a trusted namespace may learn them.
	names []string
}

// attachedProxies returns a count that is younger than maxAge. It is cached, because counting lists every pod.
func (e *external) attachedProxies(ctx context.Context, maxAge time.Duration) (proxyCount, error) {
	attached := e.Live.Dependents()
	switch {
	case attached == nil:
		e.state.proxies = proxyCount{}
	case e.env.Clock.Since(e.state.proxies.countedAt) >= maxAge:
		c, err := e.countProxies(ctx, attached)
		if err != nil {
			return proxyCount{}, err
		}
		e.state.proxies = c
	}
	return e.state.proxies, nil
}

func (e *external) countProxies(ctx context.Context, attached install.PodFilter) (proxyCount, error) {
	c := proxyCount{countedAt: e.env.Clock.Now()}
	running := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	err := e.Cluster.Scan(ctx, core("pods"), running, func(pod *metav1.ObjectMeta) {
		if !attached(pod) {
			return
		}
		c.count++
		if e.Claim.Trusted && len(c.names) < maxNamed {
			c.names = append(c.names, pod.Namespace+"/"+pod.Name)
		}
	})
	return c, err
}

// wait returns the fault that blocks a deletion while proxies are attached.
func (c proxyCount) wait() error {
	count := strconv.Itoa(int(c.count))
	if len(c.names) > 0 {
		count += " (" + listFirst(c.names, int(c.count)) + ")"
	}
	return fault.Waitingf("waiting for the attached proxies, of which there are %s; restart their pods under another revision or outside the mesh, or set spec.forProvider.force", count)
}
