package lifecycle

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/secret"
)

// checkSecret turns Ready False if the connection Secret is not as it was published, and the
// reconcile has failed to repair it. Package credential records the checksum of the Secrets
// that it writes, and this records that of the others.
func (rec *reconciliation) checkSecret(ctx context.Context, synced xpv2.Condition) {
	mg, checksum := rec.mg, rec.mg.SecretChecksum()
	name := publishedSecretName(mg)
	if name == "" {
		*checksum = ""
		return
	}
	hasDetails := rec.observation != nil && len(rec.observation.ConnectionDetails) > 0
	failed := rec.err != nil || synced.Status == corev1.ConditionFalse
	wasPublished := *checksum != "" || hasCredential(mg)
	if nothingToCheck := !hasDetails && !failed; nothingToCheck || meta.WasDeleted(mg) {
		return
	}

	stored, err := rec.env.Secrets.Get(ctx, client.ObjectKey{Namespace: mg.GetNamespace(), Name: name})
	if err == nil && hasDetails && holdsDetails(stored, rec.observation.ConnectionDetails) {
		*checksum = secret.Checksum(stored)
		return
	}
	edited := err == nil && *checksum != "" && secret.Checksum(stored) != *checksum
	broken := wasPublished && (edited || kerrors.IsNotFound(err))
	hasOtherCause := rec.observation != nil && !IsReady(mg)
	if failed && broken && !hasOtherCause {
		message := fmt.Sprintf("Secret %q was edited or deleted, and cannot be repaired yet: %s", name, synced.Message)
		rec.setCondition(xpv2.Unavailable().WithMessage(message))
	}
}

// publishedSecretName returns "" for a resource that publishes nothing.
func publishedSecretName(mg Managed) string {
	if c, ok := mg.(withCredential); ok {
		return c.CredentialStatus().SecretName
	}
	if ref := mg.GetWriteConnectionSecretToReference(); ref != nil {
		return ref.Name
	}
	return ""
}
