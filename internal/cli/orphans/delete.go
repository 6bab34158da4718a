package orphans

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

var (
	errChanged = errors.New("it has been made again or taken over since it was listed")
	errClaimed = errors.New("it has a resource now")
	// errBusy asks for another try.
	errBusy = errors.New("another change is under way")
)

// Delete deletes an orphan if it still is one, and waits until a read shows that it is gone.
func (r *Report) Delete(ctx context.Context, o *Orphan, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	d := &deletion{report: r, orphan: o}
	// Service Manager allows few calls, and EKS takes minutes.
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 1.5, Steps: 20, Cap: 10 * time.Second}
	err := backoff.DelayFunc().Until(limited, true, true, d.step)
	switch {
	case err == nil || limited.Err() == nil:
		return err
	case d.sent:
		return errors.New("its deletion has begun, and was not seen to end; search again later, or raise --timeout")
	default:
		return errors.New("its deletion could not begin in time, since the system is busy; try again, or raise --timeout")
	}
}

type deletion struct {
	report *Report
	orphan *Orphan
	sent   bool
}

// step reports whether the orphan is gone.
func (d *deletion) step(ctx context.Context) (bool, error) {
	exists, err := d.orphan.object.exists(ctx)
	if err == nil && !exists {
		return true, nil
	}
	if err == nil && !d.sent {
		err = d.send(ctx)
		d.sent = err == nil
	}
	mayPass := errors.Is(err, errBusy) || fault.Is(err, fault.Throttled) || fault.Is(err, fault.Waiting)
	if mayPass {
		return false, nil
	}
	return false, err
}

// send reads the resources again, because the user may have thought for a long time.
func (d *deletion) send(ctx context.Context) error {
	now := resources{}
	if err := d.report.readResources(ctx, d.orphan.kind, now); err != nil {
		return err
	}
	if now.claims(d.report.options.Config.OwnerID).cover(d.orphan) {
		return errClaimed
	}
	return d.orphan.object.delete(ctx)
}
