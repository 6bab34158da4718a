package instance

import (
	"cmp"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
)

// noParameters is the unconfirmed annotation while no parameters are unconfirmed.
const noParameters = "none"

// Confirmed are the settings that an instance is known to have. Service Manager can store an
// update as it accepts it, and keep it if the broker then fails, so its own record is
// not reliable. The JSON is a stored format.
type Confirmed struct {
	ID     string `json:"id"`
	PlanID string `json:"plan"`
	Name   string `json:"name"`
	// Labels is a digest of the spec's labels, and LabelKeys are their keys.
	Labels    string   `json:"labels,omitempty"`
	LabelKeys []string `json:"labelKeys,omitempty"`
	// Parameters is a keyed digest of those in the spec when the instance was adopted.
	Parameters string `json:"parameters,omitempty"`
	// FailedParameters is the short digest of parameters whose label came with a failed update.
	// It is cleared when they have been sent again (Resent), and an update has then succeeded.
	FailedParameters string `json:"failedParameters,omitempty"`
	Resent           bool   `json:"resent,omitempty"`
	// Updating says that we have sent an update, and the instance still differs.
	Updating bool `json:"updating,omitempty"`

	// Unconfirmed is the annotation of that name.
	Unconfirmed string `json:"-"`
}

// confirm returns what is known of o, from what mg has stored and from o's last operation.
func confirm(mg *btpv1alpha1.ServiceInstance, o *sm.Object) Confirmed {
	var c Confirmed
	stored := cmp.Or(mg.Annotations[btpv1alpha1.AnnotationConfirmed], mg.Status.AtProvider.Confirmed)
	if json.Unmarshal([]byte(stored), &c) != nil || c.ID != o.ID {
		c = Confirmed{ID: o.ID, PlanID: o.PlanID, Name: o.Name}
		if updateUnfinished(o) {
			c.PlanID = cmp.Or(payload.PlanReplacedBy(o.Labels, o.LastOperation.CorrelationID), o.PlanID)
		}
	}
	c.Unconfirmed = mg.Annotations[btpv1alpha1.AnnotationUnconfirmed]
	if UpdateFailed(o) {
		c.recordFailure(payload.ParametersOf(o.Labels))
	}
	if updateUnfinished(o) {
		return c
	}

	if c.Resent {
		c.FailedParameters, c.Resent = "", false
	}
	c.Name = o.Name
	// For an instance that was ever shared, Service Manager stores a new plan without
	// telling the broker. It then also drops the label that was sent with the plan.
	dropped := c.Updating && !payload.HasFormerPlan(o.Labels, c.PlanID)
	if !dropped {
		c.PlanID = o.PlanID
	}
	if len(o.Labels[sm.LabelOwner]) > 0 && c.FailedParameters == "" {
		// An update has set our labels, which say from now on what the parameters are.
		c.Parameters = ""
	}
	return c
}

// Store saves c on mg in two places, since kubectl replace drops annotations and
// a restore drops the status.
func (c Confirmed) Store(mg *btpv1alpha1.ServiceInstance) {
	encoded, _ := json.Marshal(c) //nolint:errchkjson // Strings and booleans always encode.
	mg.Status.AtProvider.Confirmed = string(encoded)
	metav1.SetMetaDataAnnotation(&mg.ObjectMeta, btpv1alpha1.AnnotationConfirmed, string(encoded))
	if c.Unconfirmed != "" {
		metav1.SetMetaDataAnnotation(&mg.ObjectMeta, btpv1alpha1.AnnotationUnconfirmed, c.Unconfirmed)
	}
}

// mayQuoteBroker reports whether the broker last had these parameters, or none. Only
// then can their secrets be redacted from its message.
func (c Confirmed) mayQuoteBroker(o *sm.Object, parameters payload.Parameters) bool {
	sent := c.Unconfirmed
	if sent == "" || sent == noParameters {
		sent = shortDigest(payload.ParametersOf(o.Labels))
	}
	return sent == shortDigest(parameters.Digest()) || sent == shortDigest("")
}

// recordFailure marks the parameters in the instance's digest label as failed, if the failed
// update was ours. It assumes so if the annotation was lost, as in a restore.
func (c *Confirmed) recordFailure(label string) {
	lost := c.Unconfirmed == "" && label != ""
	if c.Unconfirmed == shortDigest(label) || lost {
		c.FailedParameters = shortDigest(label)
	}
	c.Resent = false
}

// UpdateFailed reports whether o's last operation is an update that failed.
func UpdateFailed(o *sm.Object) bool {
	return o.LastOperation.Is(sm.Update) && o.LastOperation.Failed()
}

func updateUnfinished(o *sm.Object) bool {
	op := o.LastOperation
	return op.Is(sm.Update) && (op.Running() || op.Failed())
}

// shortDigest returns one byte of a digest. That tells two apart, and is too little to test a guess.
func shortDigest(digest string) string { return cmp.Or(digest[:min(len(digest), 2)], "empty") }
