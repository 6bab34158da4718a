package lifecycle

import (
	"bytes"
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Create leaves out the empty connection Secret that the runtime makes before
// there are details, which a pod would mount and start with.
func (c *passClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	secret, ok := obj.(*corev1.Secret)
	if !ok {
		return c.Client.Create(ctx, obj, opts...)
	}
	secret.Data = maps.Clone(secret.Data)
	if maps.DeleteFunc(secret.Data, func(_ string, value []byte) bool { return value == nil }); len(secret.Data) == 0 {
		return nil
	}
	return c.sawSecret(secret, c.Client.Create(ctx, secret, opts...))
}

// Patch leaves a connection Secret alone if it holds the details. The runtime
// would patch it on every pass for as long as it held anything else.
func (c *passClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	secret, ok := obj.(*corev1.Secret)
	if !ok {
		return c.Client.Patch(ctx, obj, patch, opts...)
	}
	for key, value := range noteOf(ctx).details {
		if stored, ok := secret.Data[key]; ok != (value != nil) || !bytes.Equal(stored, value) {
			return c.sawSecret(secret, c.Client.Patch(ctx, secret, patch, opts...))
		}
	}
	return nil
}

func (c *passClient) sawSecret(secret *corev1.Secret, err error) error {
	if err == nil {
		c.env.Secrets.Saw(secret)
	}
	return err
}
