package observe

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// Shared is what all meshes have in common. Each revision reads the objects of all the others
// in its cluster, and each renders the same CRDs, so one copy serves them all.
type Shared struct {
	live memo.Weak[liveKey, unstructured.Unstructured]
	// crds are the rendered CRDs, by digest.
	crds memo.Weak[string, unstructured.Unstructured]
	// renders allows one for each core, because more at once would take memory and be no faster.
	renders *semaphore.Weighted
}

// NewShared returns an empty Shared.
func NewShared() *Shared {
	return &Shared{renders: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))}
}

// A liveKey names one version of an object. It includes the client, so that nobody is given
// what other credentials have read.
type liveKey struct {
	cluster *kube.Cluster
	uid     types.UID
	version string
}

func (ob *Observer) keyOf(o metav1.Object) liveKey {
	return liveKey{cluster: ob.Cluster.Cluster, uid: o.GetUID(), version: o.GetResourceVersion()}
}

// renderInTurn renders once a core is free.
func (ob *Observer) renderInTurn(ctx context.Context, spec render.Spec, rel *release.Release, cluster render.Cluster) (*render.Mesh, error) {
	if err := ob.Shared.renders.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer ob.Shared.renders.Release(1)
	ctx, span := ob.Tracer.Start(ctx, "Render")
	defer span.End()
	return render.Render(ctx, spec, rel, cluster)
}
