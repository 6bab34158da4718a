package lifecycle

import (
	"context"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// recordAccountDigest puts the account beside the configs in the status. A consumer can edit the
// annotation that names the account, so a revocation cannot go by that.
func recordAccountDigest(mg Managed, account string) {
	holder, ok := mg.(withCredential)
	if ok && account != "" && len(usedConfigs(mg)) > 0 {
		holder.CredentialStatus().AccountDigest = owner.Digest(account)
	}
}

// checkAccountDigest returns an error if external acts in another account than the one with the
// credentials, because finding none there proves nothing.
func checkAccountDigest[T Managed](ctx context.Context, rec *reconciliation, external External[T]) error {
	holder, isHolder := rec.mg.(withCredential)
	reporter, isReporter := external.(AccountReporter)
	if !isHolder || !isReporter || holder.CredentialStatus().AccountDigest == "" {
		return nil
	}
	account, err := reporter.Account(ctx)
	if err != nil || account == "" || owner.Digest(account) == holder.CredentialStatus().AccountDigest {
		return err
	}

	switch recognized, err := recognizes(ctx, external); {
	case err != nil:
		return err
	case !recognized:
		return fault.Invalidf("the provider now reaches another account than the one that has this resource's credentials; restore the Secret of the config or of the target")
	}
	// Once the credentials are revoked, nothing else shows that the new login or address reaches them.
	err = rec.saveInStatus(ctx, func(mg Managed) { recordAccountDigest(mg, account) })
	return errors.Wrap(err, "cannot record the new account")
}
