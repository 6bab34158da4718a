package meshsim

import (
	"bytes"
	"context"
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const istiodManager = client.FieldOwner("pilot-discovery")

func isIstiod(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Name == "discovery" }

// istiod returns a ready pod of a revision, or nil.
func (s *snapshot) istiod(revision string) *corev1.Pod {
	for i := range s.pods.Items {
		if pod := &s.pods.Items[i]; isIstiod(pod) && pod.Labels[labelRevision] == revision && isReady(pod) {
			return pod
		}
	}
	return nil
}

// runIstiods has each istiod put its CA certificate in the webhooks that carry its revision, and
// make the validators fail closed.
func (c *Cluster) runIstiods(ctx context.Context, s *snapshot) error {
	if c.realIstiod {
		return nil
	}
	var errs []error
	for i := range s.injectors.Items {
		config := &s.injectors.Items[i]
		errs = append(errs, c.patchWebhooks(ctx, s, config, func(root []byte) (changed bool) {
			for i := range config.Webhooks {
				hook := &config.Webhooks[i]
				changed = changed || !bytes.Equal(hook.ClientConfig.CABundle, root)
				hook.ClientConfig.CABundle = root
			}
			return changed
		}))
	}
	for i := range s.validators.Items {
		config := &s.validators.Items[i]
		errs = append(errs, c.patchWebhooks(ctx, s, config, func(root []byte) (changed bool) {
			for i := range config.Webhooks {
				hook := &config.Webhooks[i]
				changed = changed || !bytes.Equal(hook.ClientConfig.CABundle, root) || *hook.FailurePolicy != admissionv1.Fail
				hook.ClientConfig.CABundle = root
				hook.FailurePolicy = new(admissionv1.Fail)
			}
			return changed
		}))
	}
	return errors.Join(errs...)
}

func (c *Cluster) patchWebhooks(ctx context.Context, s *snapshot, config client.Object, patch func(root []byte) bool) error {
	pod := s.istiod(config.GetLabels()[labelRevision])
	if pod == nil {
		return nil
	}
	changed := patch(c.root)
	if !changed {
		return nil
	}
	ca := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: "istio-ca-secret"}, Data: map[string][]byte{"ca-cert.pem": c.root}}
	if err := client.IgnoreAlreadyExists(c.client.Create(ctx, ca, istiodManager)); err != nil {
		return err
	}
	return c.client.Update(ctx, config, istiodManager)
}
