package credential

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rollout"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

const (
	// restartDelay lets other Secrets of a workload switch too, so that it rolls once for all.
	restartDelay = 10 * time.Second
	// windowGrace lets a rotation that began as its window closed have its restart.
	windowGrace = time.Minute
	// rolloutTime is how long the old credential must outlast the opening of a window, for a restart to wait for that.
	rolloutTime = time.Hour
	// While pods are stale, they are listed again after a tenth of the time since the switch, within these bounds.
	minPodPoll, maxPodPoll = time.Second, time.Minute
	maxNamed               = 10
)

// deliver compares the pods with the credential in the Secret, and restarts their workloads if the
// spec asks for that. It needs no external system. Once no pod is stale, it makes no call until the next switch.
func (e *External[T]) deliver(ctx context.Context) {
	e.delivered = ""
	e.deliveryErr = nil
	status := e.mg.CredentialStatus()
	record, published := rotation.ParseRecord(e.secret.Record())
	if e.mg.ConsumerSettings() == nil || !published {
		e.forgetDelivery()
		return
	}
	first := record.Former == "" && len(record.Retired) == 0 && record.PublishedAt.IsZero()
	to := rollout.Switch{Secret: e.mg.SecretName(), At: record.InSecretSince(), First: first}
	// The status has whole seconds, so this rounds up.
	settled := to.Settled().Truncate(time.Second).Add(time.Second)
	if last := status.Delivery; last != nil && last.Completed != nil && !last.Completed.Time.Before(settled) {
		e.delivered = record.Published
		e.setDelivered("Delivered", "")
		return
	}

	last := cmp.Or(status.Delivery, &v1alpha1.DeliveryStatus{})
	status.Delivery = &v1alpha1.DeliveryStatus{Since: timeOrNil(to.At)}
	if last.Since.Equal(status.Delivery.Since) {
		status.Delivery.Restarted = last.Restarted
	}
	snapshot, err := e.env.Rollout.Pods(ctx, e.mg.GetNamespace(), e.now())
	stale := snapshot.Stale(to)
	switch {
	case err != nil:
		e.deliveryErr = err
		e.setDelivered("CannotListPods", "every pod counts as stale: "+err.Error())
	case len(stale) > 0:
		status.Delivery.StalePods = int32(len(stale)) //nolint:gosec // A namespace has far fewer.
		e.rollOut(ctx, record, to, stale)
	case snapshot.At.Before(to.Settled()) && !to.First:
		e.setDelivered("Checking", "a pod that is starting may still read the old credential")
	default:
		e.delivered = record.Published
		status.Delivery.Restarted = nil
		status.Delivery.Completed = new(metav1.NewTime(slices.MaxFunc([]time.Time{settled, snapshot.At}, time.Time.Compare)))
		e.setDelivered("Delivered", "")
		return
	}
	scope.From(ctx).RequeueAfter(min(max(e.now().Sub(to.At)/10, minPodPoll), maxPodPoll))
}

func (e *External[T]) forgetDelivery() {
	e.mg.CredentialStatus().Delivery = nil
	lifecycle.RemoveConditions(e.mg, v1alpha1.TypeDelivered)
}

// rollOut restarts the workloads of stale pods when that is due, and names them in the condition.
func (e *External[T]) rollOut(ctx context.Context, record rotation.Record, to rollout.Switch, stale []rollout.Pod) {
	workloads, err := e.env.Rollout.Workloads(ctx, e.mg.GetNamespace(), stale)
	e.deliveryErr = err
	restarts := e.mg.ConsumerSettings().Policy == v1alpha1.ConsumersRestart && policy.Allows(e.mg, policy.Update)
	restartAt := e.restartTime(record)

	reason := xpv2.ConditionReason("Waiting")
	if restarts {
		reason = "Rolling"
	}
	var behind []string
	for _, w := range workloads {
		note, obstacle := "", w.Obstacle()
		switch due := restarts && w.NeedsRestart(to); {
		case due && slices.Contains(e.mg.CredentialStatus().Delivery.Restarted, w.String()):
			obstacle = "was restarted, and something has undone that"
		case due && e.now().Before(restartAt):
			note = "will be restarted at " + restartAt.Format(time.RFC3339)
			scope.From(ctx).RequeueAt(restartAt)
		case w.WasRestarted(to):
			e.noteRestarted(ctx, w)
		case due:
			if err := e.restart(ctx, w, record.Published); err != nil {
				e.deliveryErr = cmp.Or(e.deliveryErr, err)
				obstacle = "could not be restarted; see Synced"
			}
		}
		if obstacle != "" && restarts {
			note = obstacle
			reason = "CannotRoll"
		}
		behind = append(behind, strings.TrimSpace(w.String()+" "+note))
	}
	if len(behind) > maxNamed {
		behind = append(behind[:maxNamed], fmt.Sprintf("and %d more", len(behind)-maxNamed))
	}
	e.setDelivered(reason, "these have pods with an old credential: "+strings.Join(behind, "; "))
}

// restartTime keeps the restart of a scheduled rotation to a window, unless the old credential would end before that.
func (e *External[T]) restartTime(record rotation.Record) time.Time {
	soonest := record.InSecretSince().Add(restartDelay)
	// Both errors are reported with the plan.
	schedule, _ := e.schedule()
	windows, _ := rotation.ParseWindows(e.mg.RotationPolicy())
	opens := windows.Next(e.now().Add(-windowGrace))
	rolledOut := opens.Add(rolloutTime)
	outlastsRollout := func(r rotation.Retired) bool {
		return !r.AtOnce && rolledOut.Before(r.Until(schedule.Overlap).Add(schedule.MaxWait))
	}
	expiresFirst := !record.FormerExpiry.IsZero() && record.FormerExpiry.Before(rolledOut)
	if record.Scheduled && opens.After(soonest) && slices.ContainsFunc(record.Retired, outlastsRollout) && !expiresFirst {
		return opens
	}
	return soonest
}

func (e *External[T]) restart(ctx context.Context, w rollout.Workload, id string) error {
	err := e.env.Rollout.Restart(ctx, w, e.now())
	if kerrors.IsConflict(err) {
		scope.From(ctx).RequeueAfter(minPodPoll)
		return nil
	}
	if err != nil {
		return err
	}
	e.noteRestarted(ctx, w)
	e.recordChange(lifecycle.Change{Reason: lifecycle.Restarted, ID: id, Message: fmt.Sprintf("Restarted %s, because its pods began before credential %s", w, id)})
	return nil
}

// noteRestarted keeps a workload from being restarted over and over, if something removes the time of its restart.
func (e *External[T]) noteRestarted(ctx context.Context, w rollout.Workload) {
	if delivery := e.mg.CredentialStatus().Delivery; !slices.Contains(delivery.Restarted, w.String()) {
		delivery.Restarted = append(delivery.Restarted, w.String())
		scope.From(ctx).NeedsStatus = true
	}
}

// setDelivered is True without a message.
func (e *External[T]) setDelivered(reason xpv2.ConditionReason, message string) {
	c := xpv2.Condition{Type: v1alpha1.TypeDelivered, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(e.now())}
	if message != "" {
		c.Status = corev1.ConditionFalse
	}
	e.mg.SetConditions(c.WithObservedGeneration(e.mg.GetGeneration()))
}
