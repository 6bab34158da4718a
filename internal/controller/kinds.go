// Package controller lists the provider's kinds.
package controller

import (
	"github.com/providerappstack/provider-appstack/internal/controller/association"
	"github.com/providerappstack/provider-appstack/internal/controller/controlplane"
	"github.com/providerappstack/provider-appstack/internal/controller/fargateprofile"
	"github.com/providerappstack/provider-appstack/internal/controller/searchcluster"
	"github.com/providerappstack/provider-appstack/internal/controller/servicebinding"
	"github.com/providerappstack/provider-appstack/internal/controller/serviceinstance"
	"github.com/providerappstack/provider-appstack/internal/lifecycle"
)

// Kinds returns every managed kind.
func Kinds() []lifecycle.Registration {
	return []lifecycle.Registration{
		fargateprofile.Kind(),
		serviceinstance.Kind(),
		servicebinding.Kind(),
		searchcluster.Kind(),
		association.Kind(),
		controlplane.Kind(),
	}
}
