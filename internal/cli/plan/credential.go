package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/xhit/go-str2duration/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
)

// A credentialResource is a ServiceBinding or an Association.
type credentialResource interface {
	live.Managed
	rotation.Resource

	SecretName() string
}

// issued is a kind's part of the question whether its credential is to be replaced.
type issued struct {
	// inputs is the digest for the spec before the edit, and wantedInputs the one for the spec after it.
	inputs, wantedInputs string
	// guessed says that both digests lack something, and so can be compared only with each other.
	guessed bool
	// rebinds says that an update of the target calls for a new credential.
	rebinds bool
	// outdated is another reason for a new credential, if there is one.
	outdated rotation.Reason
	// static and wantsStatic say that the published credential, or the wanted one, is not issued by the provider.
	static, wantsStatic bool
}

func (p *planner) firstCredential(e *edit, mg credentialResource) {
	if e.heldUp == "" {
		e.effectf("A credential is issued, and published in Secret %s.", mg.SecretName())
	}
	if target := p.edits[dependency(mg)]; target != nil && target.Action == Refused && target.before == nil {
		e.refuse("it would wait for " + target.key.String() + ", which is refused")
	}
}

// decideCredential asks the rotation planner about the credentials that the status shows.
func (p *planner) decideCredential(ctx context.Context, e *edit, mg credentialResource, have issued) {
	want, err := rotation.NewWant(mg, e.config.Rotation, have.wantsStatic)
	if e.stopsAt(err) {
		return
	}
	want.Inputs = have.wantedInputs
	want.OwnsSecret = true
	want.RevokeBefore = cutoffs(e, v1alpha1.AnnotationRevokeBefore)
	want.RotateBefore = cutoffs(e, v1alpha1.AnnotationRotateBefore)
	if have.rebinds {
		want.Rebind = true
		want.Revision = newID
	}
	if isTrue(e.before, v1alpha1.TypeDelivered) {
		want.Delivered = mg.CredentialStatus().ID
	}

	before, _ := e.before.(credentialResource)
	scheduleBefore, _ := rotation.Schedule(before, e.config.Rotation, have.static)
	record := rotation.RecordFromStatus(before, scheduleBefore)
	record.Inputs = p.issuedFor(ctx, e, before, have)
	// A credential without a key counts as adopted, and is never rebound.
	record.Key = newID
	next := rotation.Decide(want, record, shownCredentials(mg, record, have.static), p.Now)

	owners, _ := e.config.Cutoffs(v1alpha1.AnnotationRevokeBefore)
	// An owner's revoke-before overrides the pause and the policies.
	byOwner := rotation.Unconfirmed(owners.Passed(p.Now), mg.CredentialStatus().Rotation)
	switch revoked := next.Revocation.EndsPublished && (byOwner || policy.Allows(mg, policy.Update)); {
	case revoked && byOwner && inventory.IsPaused(mg):
		e.despitePause = true
		p.revokeForGood(ctx, e, mg, "although the resource is paused")
	case revoked && !policy.Allows(mg, policy.Create):
		p.revokeForGood(ctx, e, mg, "and managementPolicies lack Create")
	case revoked && e.heldUp != "":
		p.revokeForGood(ctx, e, mg, "and "+e.heldUp)
	case revoked:
		e.do(Rotate)
		e.effectf("The credential is revoked at once, and replaced. Calls with the old one fail until their pods restart.")
		p.deliver(ctx, e, mg)
	case next.Reason != "" || have.outdated != "":
		p.rotate(ctx, e, mg, string(cmp.Or(have.outdated, next.Reason)))
	case len(next.Revoke) > 0 && policy.Allows(mg, policy.Update):
		e.do(Update)
		e.effectf("An earlier credential, whose overlap has not ended so far, is revoked now.")
	}
	describeSchedule(e, mg, next)
	if former := mg.CredentialStatus().SecretName; former != "" && former != mg.SecretName() && !cannotFillSecret(mg) {
		e.do(Update)
		e.effectf("The credential moves to Secret %s.", mg.SecretName())
		p.secretGoes(ctx, e, former)
	}
}

// cutoffs ignores a value that is no time, which checkSpec reports.
func cutoffs(e *edit, key string) rotation.Cutoffs {
	own, _ := rotation.ParseCutoff(e.after.GetAnnotations(), key, "this resource")
	inherited, _ := e.config.Cutoffs(key)
	return slices.Concat(own, inherited)
}

// issuedFor returns the digest of what the published credential was issued for. If the last edit
// is not carried out, the spec does not tell, and the Secret's record does.
func (p *planner) issuedFor(ctx context.Context, e *edit, before credentialResource, have issued) string {
	if carriedOut(before) && !isRefused(before) {
		return have.inputs
	}
	stored, _ := p.secretMeta(ctx, client.ObjectKey{Namespace: e.Namespace, Name: before.CredentialStatus().SecretName})
	if stored != nil && !have.guessed {
		if record, valid := rotation.ParseRecord(secret.RecordOf(stored)); valid {
			return record.Inputs
		}
	}
	e.unknownf("Its last edit is not carried out, and the Secret could not be read, so it may rotate for that edit.")
	return have.inputs
}

func shownCredentials(mg credentialResource, record rotation.Record, static bool) []rotation.Credential {
	status := cmp.Or(mg.CredentialStatus().Rotation, &v1alpha1.RotationStatus{})
	var all []rotation.Credential
	for _, retired := range record.Retired {
		all = append(all, rotation.Credential{ID: retired.ID, State: rotation.Ready, Stamp: record.Stamp()})
	}
	published := rotation.Credential{ID: record.Published, State: rotation.Ready, Stamp: record.Stamp(), Static: static}
	published.Stamp.Serial++
	if status.Issued != nil {
		// The status is rounded down. A cutoff within that second is taken to be the one that the credential was issued for.
		published.Stamp.IssuedAt = status.Issued.Add(time.Second - time.Millisecond).UnixMilli()
	}
	if status.Expires != nil && status.Issued != nil {
		published.Validity = rotation.Validity{From: status.Issued.Time, Until: status.Expires.Time}
	}
	return append(all, published)
}

// rotate plans a switch to a new credential, with an overlap.
func (p *planner) rotate(ctx context.Context, e *edit, mg credentialResource, reason string) {
	if !policy.Allows(mg, policy.Update) {
		e.onlyReports([]string{"credential: " + reason})
		return
	}
	if e.heldUp != "" {
		e.effectf("A new credential is needed, since %s. None is issued while %s.", reason, e.heldUp)
		return
	}
	e.do(Rotate)
	e.effectf("The credential is replaced, since %s.", reason)
	p.deliver(ctx, e, mg)
	// checkSpec has refused a schedule that does not parse.
	schedule, _ := rotation.Schedule(mg, e.config.Rotation, false)
	overlap := str2duration.String(schedule.Overlap)
	if mg.ConsumerSettings() == nil {
		e.effectf("The old credential ends after %s.", overlap)
	} else {
		e.effectf("The old credential ends after %s, once its pods have gone.", overlap)
	}
}

func (p *planner) revokeForGood(ctx context.Context, e *edit, mg credentialResource, why string) {
	e.do(Delete)
	e.effectf("The credential is revoked, %s. None replaces it, and the resource stays.", why)
	p.secretGoes(ctx, e, mg.SecretName())
}

func describeSchedule(e *edit, mg credentialResource, next rotation.Plan) {
	was := cmp.Or(mg.CredentialStatus().Rotation, &v1alpha1.RotationStatus{}).Next
	will := next.Stored.Next.Truncate(time.Second)
	switch {
	case e.Action != None || !e.configKnown:
	case will.IsZero() && was != nil:
		e.effectf("It no longer rotates on a schedule.")
	case !will.IsZero() && (was == nil || !was.Time.Equal(will)):
		e.effectf("The next rotation is at %s.", will.UTC().Format(time.RFC3339))
	}
}

// rewritesSecret plans another layout of the Secret, for the same credential.
func (e *edit) rewritesSecret(mg credentialResource, hasTemplate bool) {
	e.do(Update)
	e.effectf("Secret %s is rewritten. The credential stays, and nothing restarts.", mg.SecretName())
	if hasTemplate {
		e.unknownf("Only the real credential can tell what the template gives.")
	}
	if isRefused(e.before) {
		e.unknownf("Its last edit was refused, so the Secret may have this content already.")
	}
}

func credentialDeletion(_ context.Context, _ *planner, e *edit) error {
	e.effectf("Its credentials are revoked at once.")
	return nil
}
