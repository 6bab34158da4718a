package lifecycle

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// recordAccountDigest puts the account in the status. A consumer can edit the annotation that
// names the account, so a revocation cannot go by that.
func recordAccountDigest(mg Managed, account string) {
	if holder, ok := mg.(withCredential); ok && account != "" {
		holder.CredentialStatus().AccountDigest = owner.Digest(account)
	}
}

// checkAccountDigest returns an error if external acts in another account than the one with the
// credentials, because finding none there proves nothing.
func checkAccountDigest[T Managed](ctx context.Context, rec *reconciliation, external External[T]) error {
	holder, isHolder := rec.mg.(withCredential)
	reporter, isReporter := external.(AccountReporter)
	if !isHolder || !isReporter || !hasCredential(rec.mg) {
		return nil
	}
	account, err := reporter.Account(ctx)
	if err != nil {
		return err
	}
	recorded := holder.CredentialStatus().AccountDigest
	cannotCompare := recorded == "" || account == ""
	if cannotCompare || owner.Digest(account) == recorded || account == rec.state.recognizedAccount {
		return nil
	}

	switch recognized, err := recognizes(ctx, external); {
	case err != nil:
		return err
	case !recognized:
		return connectError{fault.Invalidf("the provider now reaches another account than the one that has this resource's credentials; restore the Secret of the config or of the target")}
	}
	rec.rememberAccount(ctx, account)
	return nil
}

// rememberAccount records a new login or address that reaches the credentials. Once they are revoked,
// nothing else would show it. A failure must not hold up the revocation.
func (rec *reconciliation) rememberAccount(ctx context.Context, account string) {
	rec.state.recognizedAccount = account
	// A namespace that may only revoke must learn nothing about the config.
	if rec.configDenied {
		return
	}
	if err := rec.saveInStatus(ctx, func(mg Managed) { recordAccountDigest(mg, account) }); err != nil {
		log.FromContext(ctx).Info("Cannot record the new account", "cause", err.Error())
	}
}
