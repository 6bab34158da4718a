package credentials

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
)

// An Action is Rotate or Revoke.
type Action struct {
	verb string
	// The annotations: one takes a time, one acts once for each value, and one has the reason.
	before, once, reason string
}

// The actions.
var (
	Rotate = Action{"rotate", v1alpha1.AnnotationRotateBefore, v1alpha1.AnnotationRotate, v1alpha1.AnnotationRotateReason}
	Revoke = Action{"revoke", v1alpha1.AnnotationRevokeBefore, v1alpha1.AnnotationRevoke, v1alpha1.AnnotationRevokeReason}
)

func (a Action) String() string { return a.verb }

const certificateStays = "only a new CA for the cluster ends the old one"

// An outlook is what an action will do to one resource.
type outlook struct {
	// state is Planned, Skipped if there is nothing to do, or Failed if it cannot be done.
	state State
	// replaces says that the resource gets a new credential.
	replaces bool
	text     string
}

// predict goes by the spec and the status. byOwner says that the target or the config takes the annotation.
func (a Action) predict(holder inventory.Holder, byOwner bool) outlook {
	obstacle := obstacleOf(holder)
	hasNone := typeOf(holder) == searchv1alpha1.CredentialNone
	hasRetired := len(inventory.RotationOf(holder).Retired) > 0
	switch {
	case hasNone && (a == Rotate || !hasRetired):
		return outlook{state: Skipped, text: "has nothing to " + a.verb + ": its type is None"}
	case typeOf(holder) == searchv1alpha1.CredentialPassThrough:
		return outlook{state: Failed, text: "cannot " + a.verb + ": its type is PassThrough; change the credential at its source"}
	case obstacle != "" && a == Revoke && byOwner:
		return outlook{state: Planned, text: "loses its credential, and gets no new one: " + obstacle}
	case obstacle != "":
		return outlook{state: Failed, text: "cannot " + a.verb + ": " + obstacle + a.wayAround(holder)}
	case meta.WasDeleted(holder) && a == Rotate:
		return outlook{state: Skipped, text: "gets no new credential: it is being deleted"}
	case meta.WasDeleted(holder), hasNone:
		return outlook{state: Planned, text: "loses its credentials, and gets no new one"}
	case holder.CredentialStatus().Rotation == nil:
		// It may have been restored, and have a credential that its status does not show yet.
		return outlook{state: Planned, text: "shows no credential yet; any older one that is found is covered"}
	case a == Rotate:
		return outlook{state: Planned, replaces: true, text: "gets a new credential; the old one stays valid for the overlap"}
	case typeOf(holder) == searchv1alpha1.CredentialClientCertificate:
		return outlook{state: Planned, replaces: true, text: "gets a new certificate; " + certificateStays}
	default:
		return outlook{state: Planned, replaces: true, text: "loses its credential at once, and gets a new one"}
	}
}

// obstacleOf says why the provider may not replace the credential, or returns "".
func obstacleOf(holder inventory.Holder) string {
	switch {
	case inventory.IsPaused(holder):
		return "it is paused"
	case policy.ReadOnly(holder):
		return "it only observes"
	case !policy.Allows(holder, policy.Update):
		return "its managementPolicies lack Update"
	default:
		return ""
	}
}

func (a Action) wayAround(holder inventory.Holder) string {
	if target, _ := inventory.TargetOf(holder); a == Revoke && inventory.IsOurs(target) {
		return "; change that, or have the target's owner revoke with --target"
	}
	return ""
}
