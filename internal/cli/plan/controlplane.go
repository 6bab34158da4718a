package plan

import (
	"context"

	meshv1alpha1 "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
)

func decideControlPlane(_ context.Context, _ *planner, e *edit, _, _ *meshv1alpha1.ControlPlane) error {
	e.unknownf("This kind is not planned.")
	return nil
}

func controlPlaneDeletion(_ context.Context, _ *planner, e *edit) error {
	e.unknownf("This kind is not planned.")
	return nil
}
