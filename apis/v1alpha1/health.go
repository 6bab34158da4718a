package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// These conditions are True, or absent.
const (
	// TypeStalled says that a person must change something. Flux and Helm take it for a failure.
	TypeStalled xpv2.ConditionType = "Stalled"
	// TypeReconciling says that the provider is carrying out an edit, or waits for something that the spec names.
	TypeReconciling xpv2.ConditionType = "Reconciling"
	// TypeWarning lists what is legal, and likely not what the user wants.
	TypeWarning xpv2.ConditionType = "Warning"
)
