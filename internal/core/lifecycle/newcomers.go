package lifecycle

import (
	"context"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

const (
	// crowd is how many resources without a status make a bulk.
	crowd = 100
	// statusWithin is how long after its first pass a resource may stay without one.
	statusWithin = 30 * time.Second
)

// newcomers are the resources of a kind that have no status yet. In a bulk the API server
// is the limit, and a status that only reports progress would delay every Ready.
type newcomers struct {
	mu   sync.Mutex
	keys sets.Set[client.ObjectKey]
}

// note takes in what the informer has seen. here is false once mg has left the shard, or is gone.
func (c *newcomers) note(mg Managed, here bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if key := client.ObjectKeyFromObject(mg); here && len(mg.ManagedStatus().Conditions) == 0 {
		c.keys.Insert(key)
	} else {
		c.keys.Delete(key)
	}
}

// holdBack reports whether mg's first status is to wait, and arranges the pass that writes it.
func (c *newcomers) holdBack(ctx context.Context, mg Managed) bool {
	n := noteOf(ctx)
	due := n.memory.since.Add(statusWithin)
	if len(n.before.ManagedStatus().Conditions) > 0 || scope.From(ctx).NeedsStatus || !onlyProgress(mg, n) || !time.Now().Before(due) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keys.Len() < crowd {
		return false
	}
	scope.From(ctx).WakeAt(due)
	return true
}

// onlyProgress reports whether the status says no more than that mg is on its way.
func onlyProgress(mg Managed, n *note) bool {
	if holder, ok := mg.(rotating); ok && holder.CredentialStatus().ID != "" {
		return false
	}
	_, requested := meta.GetReconcileRequest(mg)
	return (n.step == stepCreate || !n.step.changes()) && !requested && !meta.WasDeleted(mg) &&
		mg.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue &&
		(n.err != nil || mg.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonCreating || n.step == stepCreate) &&
		mg.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue &&
		(n.verdict == nil || n.verdict.err == nil && n.verdict.lingering == nil)
}
