package importer

import (
	"cmp"
	"regexp"
	"time"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

const (
	// The operator's defaults, which are not ours.
	sapFrequency = "72h"
	sapTTL       = "48h"

	// sapResync is how often the operator reconciles a binding that nobody edits. It sets no timer,
	// so it did not reliably rotate a binding, or delete an old one, any sooner.
	sapResync         = 10 * time.Hour
	sapResyncDuration = "10h"
)

type sapRotation struct {
	Enabled   bool   `json:"enabled"`
	Frequency string `json:"rotationFrequency"`
	TTL       string `json:"rotatedBindingTTL"`
}

func (s sapRotation) convert(o *object) *appstack.Rotation {
	const path = "spec.credentialsRotationPolicy"
	if !s.Enabled {
		if s.Frequency+s.TTL != "" {
			o.notef(path, "is not enabled, so its times are not imported")
		}
		return nil
	}
	return &appstack.Rotation{
		Every:   sapDuration(o, path+".rotationFrequency", cmp.Or(s.Frequency, sapFrequency), "bindings would pile up; lower rotation.every"),
		Overlap: sapDuration(o, path+".rotatedBindingTTL", cmp.Or(s.TTL, sapTTL), "applications would lose an old credential sooner than before; lower rotation.overlap"),
	}
}

var plainDuration = regexp.MustCompile(`^([0-9]{1,6}[hms])+$`)

// sapDuration returns the interval that the operator really kept, in the user's spelling if our CRD
// accepts that. ifShorter says what a shorter interval would do, and names the field to lower.
func sapDuration(o *object, path, given, ifShorter string) appstack.Duration {
	d, err := time.ParseDuration(given)
	switch {
	case err != nil:
		o.failf(path, "must be a duration in hours, minutes or seconds, such as 72h")
		return ""
	case d < sapResync:
		o.warnf(path, "is raised from %s to %s, since the operator checked it only about that often. The provider is on time, so %s if you mean it", given, sapResyncDuration, ifShorter)
		return sapResyncDuration
	case plainDuration.MatchString(given):
		return appstack.Duration(given)
	default:
		return appstack.Duration(d.Round(time.Millisecond).String())
	}
}
