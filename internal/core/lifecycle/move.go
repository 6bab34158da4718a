package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
)

// isMoving reports whether the reconcile has connected through a config that the status does not list last.
// Observe records a new config once that reaches the credentials. Until then only the former one may.
func (rec *reconciliation) isMoving() bool {
	used := usedConfigs(rec.mg)
	return rec.config != nil && len(used) > 0 && !rec.config.Is(used[len(used)-1])
}

// reachesCredentials reports whether a new config finds the credentials, or has found them before they were revoked.
func reachesCredentials[T Managed](ctx context.Context, state *resourceState, cfg *config.Config, external External[T]) bool {
	name := client.ObjectKey{Namespace: cfg.Namespace, Name: cfg.Name}
	if state.recognizedBy == name {
		return true
	}
	if recognized, err := recognizes(ctx, external); err != nil || !recognized {
		return false
	}
	state.recognizedBy = name
	return true
}

// recordMove saves in the status that a new config reaches the credentials. It does so before they
// are revoked, because after a restart nothing else would show it. A failure must not hold up the revocation.
func (rec *reconciliation) recordMove(ctx context.Context, to *config.Config) {
	// A namespace that may only revoke must learn nothing about the config.
	if to.Denied != nil {
		return
	}
	used := slices.DeleteFunc(slices.Clone(usedConfigs(rec.mg)), to.Is)
	nextSecond := metav1.NewTime(rec.now().Truncate(time.Second).Add(time.Second))
	for i := range used {
		used[i].Until = cmp.Or(used[i].Until, &nextSecond)
	}
	used = append(used, v1alpha1.UsedConfig{Namespace: to.Namespace, Name: to.Name})

	err := rec.saveInStatus(ctx, func(mg Managed) {
		if holder, ok := mg.(withCredential); ok {
			holder.CredentialStatus().ProviderConfigs = new(slices.Clone(used))
		}
	})
	if err != nil {
		log.FromContext(ctx).Info("Cannot record the new provider config", "cause", err.Error())
	}
}
