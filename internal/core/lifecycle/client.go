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
	secret, err := c.rec.env.Secrets.Get(ctx, key)
	if err != nil {
		return err
	}
	*into = *secret
	// Crossplane sets the owner only when the data differs. A restore drops the owner, and
	// the Secret would then outlive its resource.
	if metav1.GetControllerOf(into) == nil {
		into.Data = nil
	}
	return nil
}

// Create skips the empty connection Secret that Crossplane makes before there are details,
// because a pod would mount it and start.
func (c crossplaneClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	secret, ok := obj.(*corev1.Secret)
	if !ok {
		return c.Client.Create(ctx, obj, opts...)
	}
	secret.Data = maps.Clone(secret.Data)
	maps.DeleteFunc(secret.Data, func(_ string, value []byte) bool { return value == nil })
	if len(secret.Data) == 0 {
		return nil
	}
	if err := c.Client.Create(ctx, secret, opts...); err != nil {
		return err
	}
	c.rec.env.Secrets.Remember(secret)
	return nil
}

// Patch skips a connection Secret that already holds the details. Crossplane would patch it
// on every reconcile, for as long as it held any other key.
func (c crossplaneClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	secret, ok := obj.(*corev1.Secret)
	if !ok {
		return c.Client.Patch(ctx, obj, patch, opts...)
	}
	if holdsDetails(secret, c.rec.details) {
		return nil
	}
	if err := c.Client.Patch(ctx, secret, patch, opts...); err != nil {
		return err
	}
	c.rec.env.Secrets.Remember(secret)
	return nil
}

func holdsDetails(secret *corev1.Secret, details managed.ConnectionDetails) bool {
	for key, want := range details {
		have, present := secret.Data[key]
		wanted := want != nil
		if present != wanted || !bytes.Equal(have, want) {
			return false
		}
	}
	return true
}
