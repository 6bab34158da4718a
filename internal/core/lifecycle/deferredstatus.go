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
	// bulkThreshold is how many resources must be without a status before any is deferred.
	bulkThreshold = 100
	// maxDeferral is how long after its first reconcile a resource may stay without a status.
	maxDeferral = 30 * time.Second
)

// deferredStatuses puts off a first status that only reports progress, while many resources
// are being created. The API server is then the bottleneck, and each such write delays every Ready.
type deferredStatuses struct {
	mu sync.Mutex
	// withoutStatus are the resources of this shard that have no conditions yet.
	withoutStatus sets.Set[client.ObjectKey]
}

// track takes in a version that the informer has seen. inShard is false once mg has left the
// shard, or is gone.
func (d *deferredStatuses) track(mg Managed, inShard bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := client.ObjectKeyFromObject(mg)
	if inShard && !hasConditions(mg) {
		d.withoutStatus.Insert(key)
	} else {
		d.withoutStatus.Delete(key)
	}
}

func (d *deferredStatuses) inBulk() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.withoutStatus.Len() >= bulkThreshold
}

// shouldDefer reports whether the status is to wait, and requeues the resource to write it.
func (d *deferredStatuses) shouldDefer(ctx context.Context, rec *reconciliation) bool {
	s := scope.From(ctx)
	due := rec.state.firstSeen.Add(maxDeferral)
	mayWait := !hasConditions(rec.before) && !s.NeedsStatus && rec.now().Before(due)
	if !mayWait || !rec.onlyReportsProgress() || !d.inBulk() {
		return false
	}
	s.RequeueAt(due)
	return true
}

func hasConditions(mg Managed) bool { return len(mg.ManagedStatus().Conditions) > 0 }

// onlyReportsProgress reports whether the status says no more than that the resource is being created.
func (rec *reconciliation) onlyReportsProgress() bool {
	mg := rec.mg
	_, requested := meta.GetReconcileRequest(mg)
	if requested || meta.WasDeleted(mg) || IsReady(mg) || hasCredential(mg) {
		return false
	}
	synced := mg.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue
	authorized := rec.access.Err == nil && rec.access.OldCredentialDenial == nil
	updated := rec.step == stepUpdate || rec.step == stepDelete
	creating := rec.step == stepCreate || mg.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonCreating
	// With Synced True, an error is a wait.
	waiting := rec.err != nil
	return synced && authorized && !updated && (creating || waiting)
}
