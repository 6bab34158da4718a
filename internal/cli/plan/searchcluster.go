package plan

import (
	"context"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

func decideSearchCluster(_ context.Context, _ *planner, e *edit, _, _ *searchv1alpha1.SearchCluster) error {
	e.unknownf("This kind is not planned.")
	return nil
}

func searchClusterDeletion(_ context.Context, _ *planner, e *edit) error {
	e.unknownf("This kind is not planned.")
	return nil
}
