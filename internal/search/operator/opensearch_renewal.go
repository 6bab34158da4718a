package operator

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	day = 24 * time.Hour
	// openSearchLifetime is how long a generated certificate lasts by default.
	openSearchLifetime = 365 * day
	maxRenewalDays     = 30
	// hotReloadVersion is the first whose nodes can load a certificate without a restart.
	hotReloadVersion = "2.19.1"
	// A node that has this setting and hot reload does not start.
	reloadAPISetting = "plugins.security.ssl_cert_reload_enabled"
)

func (t *openSearchTLS) enabled() bool { return t != nil && (t.Enabled == nil || *t.Enabled) }

func (t *openSearchTLS) generated() bool { return t.enabled() && t.Generate }

func (t *openSearchTLS) lifetime() time.Duration {
	given, _ := time.ParseDuration(t.Duration) // The operator reports a malformed one.
	return cmp.Or(given, openSearchLifetime)
}

// renewalDays is at most a third of the lifetime. A certificate that is due as soon as it is
// issued would be issued again without end.
func (t *openSearchTLS) renewalDays() int64 { return min(maxRenewalDays, int64(t.lifetime()/day/3)) }

// generatedTLS returns the TLS blocks whose certificates the operator generates, by key.
func (o *openSearchObject) generatedTLS() map[string]*openSearchTLS {
	blocks := map[string]*openSearchTLS{}
	if tls := o.Spec.Security.TLS.HTTP; tls.generated() {
		blocks["http"] = tls
	}
	if tls := o.Spec.Security.TLS.Transport; tls.generated() {
		blocks["transport"] = tls
	}
	return blocks
}

// canRenew is false in the older API group: version 2 of the operator lacks the fields, and
// version 3 refuses every edit there.
func (o *openSearchObject) canRenew() bool {
	return o.GroupVersionKind().Group == openSearchGroup
}

func (o *openSearchObject) hotReloads() bool {
	http := o.Spec.Security.TLS.HTTP
	return http.enabled() && http.HotReload
}

func (o *openSearchObject) canHotReload() bool {
	usesReloadAPI := o.Spec.General.Config[reloadAPISetting] == "true"
	for _, pool := range o.Spec.NodePools {
		usesReloadAPI = usesReloadAPI || pool.Config[reloadAPISetting] == "true"
	}
	return o.Spec.Security.TLS.HTTP.enabled() && Reached(o.Spec.General.Version, hotReloadVersion) && !usesReloadAPI
}

// expiresSoon reports whether the first certificates, which are as old as the object, are
// within two renewal periods of their end.
func (o *openSearchObject) expiresSoon(now time.Time) bool {
	for _, tls := range o.generatedTLS() {
		margin := 2 * time.Duration(tls.renewalDays()) * day
		if now.Sub(o.CreationTimestamp.Time) >= min(tls.lifetime(), openSearchLifetime)-margin {
			return true
		}
	}
	return false
}

// implied turns renewal on for the generated certificates of a cluster that we made.
func (openSearch) implied(next, live *unstructured.Unstructured, now time.Time) (tree, error) {
	o, err := decode[openSearchObject](next)
	if err != nil || adopted(live) || !o.canRenew() {
		return nil, err
	}
	before, err := decode[openSearchObject](cmp.Or(live, next))
	if err != nil {
		return nil, err
	}
	blocks := tree{}
	for key, tls := range o.generatedTLS() {
		if tls.RenewalDays <= 0 && tls.renewalDays() > 0 {
			blocks[key] = tree{"rotateDaysBeforeExpiry": tls.renewalDays()}
		}
	}

	// Turning hot reload on restarts the nodes. So a cluster that runs gets it with an upgrade,
	// or else when it could not go on without a restart.
	upgrades := o.Spec.General.Version != before.Spec.General.Version
	timely := live == nil || before.hotReloads() || upgrades || before.expiresSoon(now)
	if len(o.generatedTLS()) > 0 && o.canHotReload() && !o.hotReloads() && timely {
		// The operator reads this under http only, and the nodes then reload both certificates.
		blocks = overlay(blocks, tree{"http": tree{"enableHotReload": true}})
	}
	if len(blocks) == 0 {
		return nil, nil
	}
	return tree{"spec": tree{"security": tree{"tls": blocks}}}, nil
}

// renewalWarnings says what would let the generated certificates expire.
func (o *openSearchObject) renewalWarnings() []string {
	blocks := o.generatedTLS()
	if len(blocks) == 0 {
		return nil
	}
	if !o.canRenew() {
		return []string{"version 2 of the OpenSearch operator never renews its certificates, and the cluster stops when they expire after a year; upgrade the operator to version 3, or give certificates of your own"}
	}
	var warnings []string
	for _, key := range []string{"http", "transport"} {
		switch tls := blocks[key]; {
		case tls == nil || tls.RenewalDays > 0:
		case tls.renewalDays() <= 0:
			warnings = append(warnings, fmt.Sprintf("the %s certificates are too short-lived to be renewed, and the cluster stops when they expire; set overrides.security.tls.%[1]s.duration to 72h or more", key))
		default:
			warnings = append(warnings, fmt.Sprintf("the %s certificates are not renewed, and the cluster stops when they expire; set overrides.security.tls.%[1]s.rotateDaysBeforeExpiry to %d", key, tls.renewalDays()))
		}
	}
	const needsRestart = "the nodes load renewed certificates only when they restart; "
	switch {
	case !o.canHotReload():
		return append(warnings, needsRestart+"restart them before the old ones expire, or run version "+hotReloadVersion+" or later with TLS for HTTP and without "+reloadAPISetting)
	case !o.hotReloads():
		return append(warnings, needsRestart+"set overrides.security.tls.http.enableHotReload to true, which restarts them once, at a time that suits you")
	default:
		return warnings
	}
}
