package credential

import (
	"fmt"
	"slices"

	"github.com/xhit/go-str2duration/v2"

	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// schedule returns the resource's schedule, within its config's maxAge.
func (e *External[T]) schedule() (rotation.Policy, error) {
	own, err := rotation.ParsePolicy(e.mg.RotationPolicy())
	if e.Static {
		return own, err
	}
	return own.Within(e.maxAge), err
}

// ConfigWarnings returns the settings of mg that its config overrides.
func ConfigWarnings(mg Resource, cfg *config.Config) []string {
	own, err := rotation.ParsePolicy(mg.RotationPolicy())
	used := own.Within(rotation.MaxAge(cfg.Rotation))
	if err != nil || mg.RotationPolicy() == nil || used == own {
		return cfg.Warnings
	}
	shortened := fmt.Sprintf("%s has a rotation.maxAge of %s, so the credential is replaced every %s, with an overlap of %s",
		cfg, cfg.Rotation.MaxAge, str2duration.String(used.Every), str2duration.String(used.Overlap))
	return append(slices.Clone(cfg.Warnings), shortened)
}
