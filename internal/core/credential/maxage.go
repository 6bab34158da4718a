package credential

import (
	"fmt"
	"slices"

	"github.com/xhit/go-str2duration/v2"

	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// ConfigWarnings returns the settings of mg that its config overrides.
func ConfigWarnings(mg Resource, cfg *config.Config) []string {
	own, err := rotation.ParsePolicy(mg.RotationPolicy(), mg.ConsumerSettings())
	used := own.Within(rotation.MaxAge(cfg.Rotation))
	askedForNothing := mg.RotationPolicy() == nil && used.MaxWait == own.MaxWait
	if err != nil || askedForNothing || used == own {
		return cfg.Warnings
	}
	shortened := fmt.Sprintf("%s has a rotation.maxAge of %s, so the credential is replaced every %s, with an overlap of %s",
		cfg, cfg.Rotation.MaxAge, str2duration.String(used.Every), str2duration.String(used.Overlap))
	if used.MaxWait != own.MaxWait {
		shortened += " and a maxWait of " + str2duration.String(used.MaxWait)
	}
	return append(slices.Clone(cfg.Warnings), shortened)
}
