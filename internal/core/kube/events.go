package kube

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/tools/record/util"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Events are sent only for changes, so few need merging. The default is 4,096.
	eventCacheSize = 256
	// These limit one object's events. The default, one in five minutes, would drop those of a short schedule.
	eventBurst      = 50
	eventsPerSecond = 0.3
	eventTimeout    = 10 * time.Second
)

// Events writes events, merged and limited for each object as client-go's recorder does.
// That recorder sends them one at a time from a queue, and drops over half in a bulk create.
type Events struct {
	client     client.Client
	component  string
	correlator *record.EventCorrelator
}

// NewEvents returns Events that name component as their source.
func NewEvents(c client.Client, component string) *Events {
	options := record.CorrelatorOptions{LRUCacheSize: eventCacheSize, BurstSize: eventBurst, QPS: eventsPerSecond}
	return &Events{client: c, component: component, correlator: record.NewEventCorrelatorWithOptions(options)}
}

// A Series is an event that is stored, and how often it has occurred. The zero value is one that is not stored yet.
type Series struct {
	Count int32

	name string
}

// Write returns once the event is stored. Crossplane grants no rights on the newer events.k8s.io.
func (e *Events) Write(ctx context.Context, about client.Object, eventType, reason, message string) (Series, error) {
	event, err := e.newEvent(about, eventType, reason, message)
	if err != nil {
		return Series{}, err
	}
	merged, err := e.correlator.EventCorrelate(event)
	if err != nil || merged.Skip {
		return Series{Count: 1}, errors.Wrap(err, "cannot merge an event")
	}
	event = merged.Event.DeepCopy()
	if err := e.store(ctx, event, merged.Patch); err != nil {
		return Series{Count: 1}, err
	}
	e.correlator.UpdateState(event)
	return Series{Count: event.Count, name: event.Name}, nil
}

// Refresh stores a warning's count, which also keeps the event from expiring. If that is gone, it writes another.
func (e *Events) Refresh(ctx context.Context, about client.Object, series *Series, reason, message string) error {
	event, err := e.newEvent(about, corev1.EventTypeWarning, reason, message)
	if err != nil {
		return err
	}
	series.name = cmp.Or(series.name, event.Name)
	event.Name = series.name
	event.Count = series.Count
	return e.store(ctx, event, fmt.Appendf(nil, `{"count":%d,"lastTimestamp":%q}`, event.Count, event.LastTimestamp.UTC().Format(time.RFC3339)))
}

func (e *Events) newEvent(about client.Object, eventType, reason, message string) (*corev1.Event, error) {
	ref, err := reference.GetReference(e.client.Scheme(), about)
	if err != nil {
		return nil, errors.Wrap(err, "cannot refer to the object of an event")
	}
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: ref.Namespace, Name: util.GenerateEventName(ref.Name, now.UnixNano())},
		InvolvedObject: *ref, Type: eventType, Reason: reason, Message: message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Source: corev1.EventSource{Component: e.component}, ReportingController: e.component,
	}, nil
}

// store patches an event that has occurred before, and creates one that is new or has expired.
func (e *Events) store(ctx context.Context, event *corev1.Event, patch []byte) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	if event.Count > 1 {
		if err := e.client.Patch(ctx, event, client.RawPatch(types.StrategicMergePatchType, patch)); !kerrors.IsNotFound(err) {
			return errors.Wrap(err, "cannot write an event")
		}
	}
	event.ResourceVersion = ""
	return errors.Wrap(e.client.Create(ctx, event), "cannot write an event")
}
