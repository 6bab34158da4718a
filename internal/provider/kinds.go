package provider

import (
	"github.com/providerappstack/provider-appstack/internal/btp/servicebinding"
	"github.com/providerappstack/provider-appstack/internal/btp/serviceinstance"
	"github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/consumers"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/eks/fargateprofile"
	"github.com/providerappstack/provider-appstack/internal/mesh/controlplane"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/search/association"
	"github.com/providerappstack/provider-appstack/internal/search/searchcluster"
)

// Kinds returns every managed kind. The caches may be nil if no kind is to be set up.
func Kinds(serviceManager *servicemanager.Cache, releases *release.Cache) []lifecycle.Registration {
	return []lifecycle.Registration{
		fargateprofile.Kind(),
		serviceinstance.Kind(serviceManager),
		servicebinding.Kind(serviceManager),
		searchcluster.Kind(),
		association.Kind(),
		controlplane.Kind(releases),
	}
}

// relations returns the kinds whose status lists their consumers.
func relations() []consumers.Relation {
	return []consumers.Relation{serviceinstance.Consumers(), searchcluster.Consumers()}
}
