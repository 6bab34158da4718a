package kube

import (
	"context"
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
	eventTimeout   = 10 * time.Second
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
	return &Events{client: c, component: component, correlator: record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{LRUCacheSize: eventCacheSize})}
}

// Write returns once the event is stored. Crossplane grants no rights on the newer events.k8s.io.
func (e *Events) Write(ctx context.Context, about client.Object, eventType, reason, message string) error {
	ref, err := reference.GetReference(e.client.Scheme(), about)
	if err != nil {
		return errors.Wrap(err, "cannot refer to the object of an event")
	}
	now := metav1.Now()
	merged, err := e.correlator.EventCorrelate(&corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: ref.Namespace, Name: util.GenerateEventName(ref.Name, now.UnixNano())},
		InvolvedObject: *ref, Type: eventType, Reason: reason, Message: message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Source: corev1.EventSource{Component: e.component}, ReportingController: e.component,
	})
	if err != nil || merged.Skip {
		return errors.Wrap(err, "cannot merge an event")
	}

	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	event := merged.Event.DeepCopy()
	if event.Count > 1 {
		err = e.client.Patch(ctx, event, client.RawPatch(types.StrategicMergePatchType, merged.Patch))
	}
	if merged.Event.Count == 1 || kerrors.IsNotFound(err) {
		event.ResourceVersion = ""
		err = e.client.Create(ctx, event)
	}
	if err == nil {
		e.correlator.UpdateState(event)
	}
	return errors.Wrap(err, "cannot write an event")
}
