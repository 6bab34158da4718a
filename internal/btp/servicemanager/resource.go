package servicemanager

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// inFlightPoll is the longest time between two reads for the object of a create in flight.
const inFlightPoll = 10 * time.Second

// State is this package's part of what a resource remembers between reconciles.
type State struct {
	lastCreate   lastCreate
	nameConflict nameConflict
	unlisted     unlistedBindings
}

// lastCreate is the last create that a resource has sent.
//
// Service Manager has no record of an object until the broker has answered, and would
// meanwhile accept the same name again. So a create is in flight until its record is seen,
// or the broker's timeout has passed. Until then no other is sent, and a deletion waits.
// An annotation carries that over a restart.
type lastCreate struct {
	// loaded says that this process knows at least as much as the annotation.
	loaded bool

	name string
	// sent is zero unless the create is in flight.
	sent time.Time
	// noReply is why the request got no reply, if it got none.
	noReply error
}

// A ResourceClient makes the calls to a Collection that depend on one resource's State.
// It serves one reconcile.
type ResourceClient struct {
	*Collection

	mg    metav1.Object
	claim owner.Claim
	state *State
}

// For returns the client for one reconcile of mg.
func (c *Collection) For(mg metav1.Object, claim owner.Claim, state *State) *ResourceClient {
	return &ResourceClient{Collection: c, mg: mg, claim: claim, state: state}
}

// AnnotateCreate records on the resource that this reconcile will create an object. Annotations
// are saved before any write, so a process that dies during the create leaves a trace.
func (c *ResourceClient) AnnotateCreate(name string) {
	value := time.Now().UTC().Format(time.RFC3339) + " " + name
	meta.AddAnnotations(c.mg, map[string]string{btpv1alpha1.AnnotationCreateSent: value})
	if zone := c.client.tokens.zone(); zone != "" {
		meta.AddAnnotations(c.mg, map[string]string{btpv1alpha1.AnnotationZone: zone})
	}
}

// loadLastCreate reads the annotation once after a restart.
func (c *ResourceClient) loadLastCreate() *lastCreate {
	last := &c.state.lastCreate
	if last.loaded {
		return last
	}
	timestamp, name, _ := strings.Cut(c.mg.GetAnnotations()[btpv1alpha1.AnnotationCreateSent], " ")
	*last = lastCreate{loaded: true, name: name}
	if sent, err := time.Parse(time.RFC3339, timestamp); err == nil && !c.timedOut(sent) {
		last.sent = sent
	}
	return last
}

func (c *ResourceClient) timedOut(sent time.Time) bool {
	return time.Since(sent).Abs() > c.client.brokerTimeout
}

// List returns the resource's objects, oldest first, and follows its create in flight.
func (c *ResourceClient) List(ctx context.Context, f Freshness) ([]*Object, error) {
	last := c.loadLastCreate()
	isAwaited := func(o *Object) bool { return o.Name == last.name }
	timedOut := c.timedOut(last.sent)

	owned, err := c.Owned(ctx, c.claim, f)
	if err == nil && !last.sent.IsZero() && !slices.ContainsFunc(owned, isAwaited) {
		f.MaxAge = minBusyInterval
		owned, err = c.Owned(ctx, c.claim, f)
		scope.From(ctx).RequeueAfter(inFlightPoll)
	}
	if err != nil {
		return nil, err
	}

	if timedOut {
		*last = lastCreate{loaded: true}
	}
	c.followCreate(owned)
	for _, o := range owned {
		// A create that fails before it has a record has most likely met a name conflict.
		if o.unrecorded && o.LastOperation.Failed() {
			c.state.nameConflict = nameConflict{name: o.Name, known: true}
		}
	}
	if len(owned) > 0 && meta.WasDeleted(c.mg) && c.mg.GetAnnotations()[btpv1alpha1.AnnotationOperation] == "" {
		c.annotateOperation(owned[0])
	}
	return owned, nil
}

// Get is the Collection's. It also ends the wait for a create whose object has lost its mark.
func (c *ResourceClient) Get(ctx context.Context, id string, f Freshness) (*Object, error) {
	o, err := c.Collection.Get(ctx, id, f)
	if o != nil {
		c.followCreate([]*Object{o})
	}
	return o, err
}

// followCreate ends the create in flight if one of the objects is its record.
func (c *ResourceClient) followCreate(objects []*Object) {
	last := c.loadLastCreate()
	hasEnded := func(o *Object) bool { return o.Name == last.name && (!o.unrecorded || o.LastOperation.Failed()) }
	if slices.ContainsFunc(objects, hasEnded) {
		*last = lastCreate{loaded: true}
	}
	// The annotation normally stays, which spares a write. But once the object is to be
	// deleted, it would make a later process wait for that object.
	failed := slices.ContainsFunc(objects, func(o *Object) bool { return !o.Ready && o.LastOperation.Failed() })
	if last.sent.IsZero() && (failed || meta.WasDeleted(c.mg)) {
		meta.RemoveAnnotations(c.mg, btpv1alpha1.AnnotationCreateSent)
	}
}

// Delete is the Collection's, and also records the operation on the resource.
func (c *ResourceClient) Delete(ctx context.Context, o *Object, knowsParameters bool) error {
	err := c.Collection.Delete(ctx, o, knowsParameters)
	c.locked(func(x *index) {
		if e := x.entries[o.ID]; e != nil && meta.WasDeleted(c.mg) {
			c.annotateOperation(e.object)
		}
	})
	return err
}

// AwaitLastCreate returns an error while the resource's last create is in flight.
func (c *ResourceClient) AwaitLastCreate() error {
	switch last := c.state.lastCreate; {
	case last.sent.IsZero():
		return nil
	case last.noReply != nil:
		return fmt.Errorf("%w; waiting for --broker-timeout, to be sure that it did not take effect", last.noReply)
	default:
		return fault.Waitingf("waiting for the broker to answer the create of service %s %q", c.noun, last.name)
	}
}

// AwaitRecentCreate is AwaitLastCreate, and also waits while lists may lag behind a create
// that got no reply, or that was accepted before a restart.
func (c *ResourceClient) AwaitRecentCreate() error {
	if err := c.AwaitLastCreate(); err != nil {
		return err
	}
	var tried time.Time
	c.locked(func(x *index) {
		tried = x.stateOf(byMark(c.claim.Mark)).noReply
		if tomb, _ := x.tombstones.Peek(meta.GetExternalName(c.mg)); tomb.neverSeen && tried.IsZero() {
			tried = meta.GetExternalCreateSucceeded(c.mg)
		}
	})
	if time.Since(tried).Abs() < maxListLag {
		return fault.Waitingf("waiting to be sure that a recent create made no service %s", c.noun)
	}
	return nil
}
