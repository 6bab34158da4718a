package lifecycle

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// checkAccount returns the account that external acts in, or an error if mg is bound to another.
func checkAccount[T Managed](ctx context.Context, mg Managed, cfg *config.Config, external External[T]) (string, error) {
	reporter, ok := external.(AccountReporter)
	if !ok {
		return "", nil
	}
	account, err := reporter.Account(ctx)
	if err != nil {
		return "", err
	}
	mismatch := owner.CheckAccount(mg, account)
	if mismatch == nil {
		return account, nil
	}
	recognized, err := recognizes(ctx, external)
	switch {
	case err != nil:
		return account, err
	case !recognized:
		return account, mismatch
	case !policy.ReadOnly(mg) && cfg.Denied == nil:
		// The object that shows this may be gone by the next reconcile.
		owner.RecordAccount(mg, account)
	}
	return account, nil
}

// recognizes reports whether external is known to find the resource's objects.
func recognizes[T Managed](ctx context.Context, external External[T]) (bool, error) {
	recognizer, ok := external.(Recognizer)
	if !ok {
		return false, nil
	}
	return recognizer.Recognizes(ctx)
}

// Unbound reports whether mg has never found an external resource, or tried to create one.
func Unbound(mg Managed) bool {
	// A consumer can remove its annotations, but not its status.
	if hasCredential(mg) {
		return false
	}
	annotations := mg.GetAnnotations()
	return annotations[v1alpha1.AnnotationAccount] == "" &&
		annotations[meta.AnnotationKeyExternalName] == "" &&
		annotations[meta.AnnotationKeyExternalCreatePending] == ""
}

// mayHaveObject reports whether mg may have an external resource that err keeps it from seeing.
// During an outage that holds for any resource, since one that is restored from Git looks new.
func mayHaveObject(mg Managed, err error) bool {
	hasHistory := mg.GetAnnotations()[v1alpha1.AnnotationAccount] != "" || hasCredential(mg) || IsReady(mg)
	return hasHistory || fault.IsOutage(err)
}

// NothingToDelete reports whether a deleted resource may go, though err keeps it from looking
// for an external resource. The user then need not fix a broken config first.
func NothingToDelete(mg Managed, err error) bool {
	return meta.WasDeleted(mg) && Unbound(mg) && !fault.IsOutage(err)
}

// unbind records that mg has no external resource any more.
func unbind(mg Managed) {
	if owner.UserExternalName(mg) == "" {
		meta.RemoveAnnotations(mg, meta.AnnotationKeyExternalName, v1alpha1.AnnotationAssignedExternalName)
	}
	meta.RemoveAnnotations(mg, v1alpha1.AnnotationAccount, v1alpha1.AnnotationOwnerID, meta.AnnotationKeyExternalCreatePending)
}

func hasCredential(mg Managed) bool {
	c, ok := mg.(withCredential)
	return ok && c.CredentialStatus().ID != ""
}
