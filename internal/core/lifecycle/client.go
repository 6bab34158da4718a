package lifecycle

import (
	"bytes"
	"context"
	"maps"
	"reflect"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
)

// A crossplaneClient is the client that the managed reconciler gets. It serves the resource
// that was already read, sends merge patches, and skips writes that change nothing.
type crossplaneClient struct {
	client.Client

	rec *reconciliation
}

func (c crossplaneClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	switch obj := obj.(type) {
	case Managed:
		// Crossplane's object becomes the one that every step works on.
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(c.rec.mg).Elem())
		c.rec.mg = obj
		return nil
	case *corev1.Secret:
		return c.getSecret(ctx, key, obj)
	default:
		return c.Client.Get(ctx, key, obj, opts...)
	}
}

func (c crossplaneClient) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	if _, ok := obj.(Managed); ok {
		return c.rec.saveSpec(ctx)
	}
	return c.Client.Update(ctx, obj, opts...)
}

func (c crossplaneClient) Status() client.SubResourceWriter {
	return statusWriter{SubResourceWriter: c.Client.Status(), rec: c.rec}
}

type statusWriter struct {
	client.SubResourceWriter

	rec *reconciliation
}

// Update writes nothing, since finish completes the status and saves it.
func (w statusWriter) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	w.rec.hasStatus = true
	return nil
}

func (c crossplaneClient) getSecret(ctx context.Context, key client.ObjectKey, into *corev1.Secret) error {
	stored, err := c.rec.env.Secrets.Get(ctx, key)
	if err != nil {
		return err
	}
	*into = *stored
	if metav1.GetControllerOf(into) != nil {
		return nil
	}
	// Crossplane sets the owner only when the data differs. A restore drops the owner, and
	// the Secret would then outlive its resource.
	meantToOutlive := policy.Protected(c.rec.mg) && secret.WrittenBy(into, c.rec.mg)
	if !meantToOutlive {
		into.Data = nil
	}
	return secret.CheckNotKept(into, c.rec.mg)
}

// Create skips the empty connection Secret that Crossplane makes before there are details,
// because a pod would mount it and start.
func (c crossplaneClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	s, ok := obj.(*corev1.Secret)
	if !ok {
		return c.Client.Create(ctx, obj, opts...)
	}
	s.Data = maps.Clone(s.Data)
	maps.DeleteFunc(s.Data, func(_ string, value []byte) bool { return value == nil })
	if len(s.Data) == 0 {
		return nil
	}
	secret.SetOwner(s, c.rec.mg)
	if err := c.Client.Create(ctx, s, opts...); err != nil {
		return err
	}
	c.rec.env.Secrets.Remember(s)
	return nil
}

// Patch skips a connection Secret that already holds the details. Crossplane would patch it
// on every reconcile, for as long as it held any other key.
func (c crossplaneClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	s, ok := obj.(*corev1.Secret)
	if !ok {
		return c.Client.Patch(ctx, obj, patch, opts...)
	}
	if holdsDetails(s, c.rec.details) {
		return nil
	}
	if err := c.Client.Patch(ctx, s, patch, opts...); err != nil {
		return err
	}
	c.rec.env.Secrets.Remember(s)
	// Crossplane's patch always sets the owner reference.
	return c.rec.env.Writer.UpdateOwner(ctx, c.rec.mg)
}

func holdsDetails(s *corev1.Secret, details managed.ConnectionDetails) bool {
	for key, want := range details {
		have, present := s.Data[key]
		wanted := want != nil
		if present != wanted || !bytes.Equal(have, want) {
			return false
		}
	}
	return true
}
