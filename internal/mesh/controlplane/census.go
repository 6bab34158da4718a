package controlplane

import (
	"context"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// A census is a count of attached proxies. It takes a list of all pods, so it is kept.
type census struct {
	taken time.Time
	count int32
	// some are the first few by name, which only a trusted namespace may learn.
	some []string
}

func (e *external) countProxies(ctx context.Context, maxAge time.Duration) (census, error) {
	last := &e.state.proxies
	attached := e.world.Dependents()
	if attached == nil {
		*last = census{}
	}
	if attached == nil || e.env.Clock.Since(last.taken) < maxAge {
		return *last, nil
	}
	c, err := e.takeCensus(ctx, attached)
	if err == nil {
		*last = c
	}
	return c, err
}

func (e *external) takeCensus(ctx context.Context, attached install.PodFilter) (census, error) {
	c := census{taken: e.env.Clock.Now()}
	running := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	err := e.cluster.Scan(ctx, core("pods"), running, func(pod *metav1.ObjectMeta) {
		if !attached(pod) {
			return
		}
		if c.count++; len(c.some) < maxNamed && e.claim.Trusted {
			c.some = append(c.some, pod.Namespace+"/"+pod.Name)
		}
	})
	return c, err
}

// wait is nil if there are no proxies.
func (c census) wait() error {
	if c.count == 0 {
		return nil
	}
	count := strconv.Itoa(int(c.count))
	if len(c.some) > 0 {
		count += " (" + few(c.some, int(c.count)) + ")"
	}
	return fault.Waitingf("waiting for the attached proxies, of which there are %s; restart their pods under another revision or outside the mesh, or set spec.forProvider.force", count)
}
