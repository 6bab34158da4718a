package v1alpha1

// A NamePattern is a name of two parts, joined by a slash. Within a part, * matches any run of
// characters and ? matches one.
// +kubebuilder:validation:MaxLength=256
// +kubebuilder:validation:Pattern=`^[^/\[\\]+/[^/\[\\]+$`
type NamePattern string

// A RolePattern is the ARN of an IAM role, in which * matches any run of characters but a slash,
// and ? matches one.
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:Pattern=`^arn:[^/\[\\]+/[^\[\\]+$`
type RolePattern string

// A SelectorScope says which pods a Fargate profile may select.
// +kubebuilder:validation:Enum=Any;OwnNamespace
type SelectorScope string

// The scopes of a profile's selectors.
const (
	SelectorsAny          SelectorScope = "Any"
	SelectorsOwnNamespace SelectorScope = "OwnNamespace"
)

// RotationLimits hold for the credentials of every ServiceBinding and Association under a config.
type RotationLimits struct {
	// The longest that a credential may live, including its overlap, such as 90d. It shortens a
	// resource's own schedule, and gives a schedule to a resource that has none. The provider replaces
	// an older credential at once. The minimum is 1m, and by default there is no limit.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]*[1-9][0-9]*([.][0-9]+)?d') || self.matches('^([0-9]{1,6}([.][0-9]+)?(h|m|s|ms|us|ns))+$') && duration(self) >= duration('1m')",message="must be at least 1m, and under a day it cannot be written in days"
	MaxAge Duration `json:"maxAge,omitempty"`
}
