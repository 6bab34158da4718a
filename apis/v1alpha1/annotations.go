package v1alpha1

// Annotations that users set.
const (
	// AnnotationTakeOverFrom names, as <ownerID>/<namespace>/<name>, the owner
	// whose external object this resource may take.
	AnnotationTakeOverFrom = Group + "/take-over-from"

	// AnnotationProtected keeps the external object from being deleted or replaced, and has the
	// connection Secret outlive the resource. Any value but false, no, off and 0 protects.
	AnnotationProtected = Group + "/protected"

	// AnnotationRotate replaces a credential once for each new value.
	AnnotationRotate = Group + "/rotate"

	// AnnotationRevoke does the same, and revokes all older credentials at once.
	AnnotationRevoke = Group + "/revoke"

	// AnnotationRevokeBefore is a time, in RFC 3339. Once that has passed, every credential that was
	// issued before it is revoked and replaced. On a target or a config, it covers all credentials under that.
	AnnotationRevokeBefore = Group + "/revoke-before"

	// AnnotationRotateBefore does the same, with the usual overlap.
	AnnotationRotateBefore = Group + "/rotate-before"

	// AnnotationRevokeReason is the value of revoke-before or revoke, a space, and why that was set.
	AnnotationRevokeReason = Group + "/revoke-reason"

	// AnnotationRotateReason is the same for rotate-before or rotate.
	AnnotationRotateReason = Group + "/rotate-reason"

	// AnnotationAdoptSecret, when "true", lets a credential take over an existing Secret.
	AnnotationAdoptSecret = Group + "/adopt-secret"

	// AnnotationLastRotation is the time, in RFC 3339, from which the schedule of an
	// adopted credential counts. Without it, that is when the credential was made.
	AnnotationLastRotation = Group + "/last-rotation"
)

// Annotations that the provider keeps on a managed resource.
const (
	// AnnotationAccount is the external account that the resource is bound to.
	AnnotationAccount = Group + "/account"

	// AnnotationOwnerID is the ownerID in the marks of the resource's external objects.
	AnnotationOwnerID = Group + "/owner-id"

	// AnnotationAssignedExternalName repeats the external name when the provider
	// chose it, which tells it from one that a user set to adopt an object.
	AnnotationAssignedExternalName = Group + "/assigned-external-name"

	// AnnotationTakenOver repeats take-over-from once that is done, so that what the
	// former owner creates afterwards is left alone.
	AnnotationTakenOver = Group + "/taken-over"

	// AnnotationResolvedReferences holds a digest of each reference as it was
	// last resolved, so that an edited one is resolved again.
	AnnotationResolvedReferences = Group + "/resolved-references"

	// AnnotationTargetConfig is the config of the resource that this one acts
	// through, as <kind>/<name>, so that deletion does not need that resource.
	AnnotationTargetConfig = Group + "/target-config"
)

// FinalizerCredentials keeps a credentials Secret while resources need it to
// finish their own deletion.
const FinalizerCredentials = Group + "/credentials-in-use"
