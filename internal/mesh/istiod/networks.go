package istiod

import (
	"net/netip"

	meshv1alpha1 "istio.io/api/mesh/v1alpha1"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// MeshNetworks checks a document that has the networks under the key networks.
func (c Checker) MeshNetworks(document tree.Map) []Problem {
	r := newReport(dropsNetworks)
	config := &meshv1alpha1.MeshNetworks{}
	c.decode(r, document, config)
	for _, name := range tree.Keys(config.GetNetworks()) {
		network := config.GetNetworks()[name]
		path := tree.Field("networks", name)
		for i, endpoints := range network.GetEndpoints() {
			checkEndpoints(r, tree.Item(path+".endpoints", i), endpoints)
		}
		for i, gateway := range network.GetGateways() {
			checkNetworkGateway(r, tree.Item(path+".gateways", i), gateway)
		}
	}
	return r.problems
}

func checkEndpoints(r *report, path string, endpoints *meshv1alpha1.Network_NetworkEndpoints) {
	switch from := endpoints.GetNe().(type) {
	case *meshv1alpha1.Network_NetworkEndpoints_FromCidr:
		_, err := netip.ParsePrefix(from.FromCidr)
		if err != nil && !isIP(from.FromCidr) {
			r.harmf(path+".fromCidr", "must be a CIDR range or an IP address")
		}
	case *meshv1alpha1.Network_NetworkEndpoints_FromRegistry:
		if !isLabel(from.FromRegistry) {
			r.harmf(path+".fromRegistry", "must be a cluster's name, as a DNS label")
		}
	}
}

func checkNetworkGateway(r *report, path string, gateway *meshv1alpha1.Network_IstioNetworkGateway) {
	switch at := gateway.GetGw().(type) {
	case *meshv1alpha1.Network_IstioNetworkGateway_RegistryServiceName:
		if !isDomain(at.RegistryServiceName) {
			r.harmf(path+".registryServiceName", "must be a Service's host name")
		}
	case *meshv1alpha1.Network_IstioNetworkGateway_Address:
		if !isHost(at.Address) {
			r.harmf(path+".address", "must be a host name or an IP address")
		}
	}
	if !isPort(gateway.GetPort()) {
		r.harmf(path+".port", wantPort)
	}
}
