package plan

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/rollout"
)

// users returns the workloads that use a Secret. If they cannot be read, the plan says so.
func (p *planner) users(ctx context.Context, e *edit, secret string) []rollout.Workload {
	workloads, err := p.workloads(ctx, client.ObjectKey{Namespace: e.Namespace, Name: secret}, p.Now)
	if err != nil {
		e.unknownf("Other workloads may use Secret %s. To see them, you need to list pods and get their controllers in namespace %s.", secret, e.Namespace)
	}
	return workloads
}

// deliver says what a new credential means for each workload.
func (p *planner) deliver(ctx context.Context, e *edit, mg credentialResource) {
	settings := mg.ConsumerSettings()
	restarts := settings != nil && settings.Policy == v1alpha1.ConsumersRestart
	for _, w := range p.users(ctx, e, mg.SecretName()) {
		pods := output.Count(w.Pods, "pod")
		switch {
		case restarts && w.Obstacle() == "":
			e.effectf("%s restarts (%s).", w, pods)
		case restarts:
			e.effectf("%s (%s) %s.", w, pods, w.Obstacle())
		case settings != nil:
			e.effectf("%s (%s) keeps the old credential until you restart it.", w, pods)
		default:
			e.warn(fmt.Sprintf("%s (%s) is not restarted, and fails when the old credential ends; set consumers.policy: Restart", w, pods))
		}
	}
}

// secretGoes names the workloads that lose a Secret.
func (p *planner) secretGoes(ctx context.Context, e *edit, secret string) {
	e.effectf("Secret %s is deleted.", secret)
	for _, w := range p.users(ctx, e, secret) {
		e.warn(fmt.Sprintf("%s (%s) uses Secret %s, and cannot start without it", w, output.Count(w.Pods, "pod"), secret))
	}
}
