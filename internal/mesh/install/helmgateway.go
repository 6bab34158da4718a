package install

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	// annotationHelmGateway has a Deployment's HelmGateway. It is a stored format.
	annotationHelmGateway = v1alpha1.Group + "/helm-gateway"

	podSpec = "spec.template.spec"
	// accountSuffix follows a gateway's name in that of the ServiceAccount that we render.
	accountSuffix         = "-service-account"
	firstUnprivilegedPort = 1024
	unprivilegedPortStart = "net.ipv4.ip_unprivileged_port_start"
)

// renderedTargetPorts are the defaults of the charts that we render, by port.
var renderedTargetPorts = map[int64]int64{80: 8080, 443: 8443}

// A HelmGateway is what a gateway from Helm's chart gateway keeps after its adoption, in place of
// the defaults of the charts that we render. Authorization policies name both its ServiceAccount,
// which is its identity in the mesh, and its target ports.
type HelmGateway struct {
	Namespace      string `json:"namespace"`
	Name           string `json:"name"`
	ServiceAccount string `json:"serviceAccount"`
	// OwnsAccount says that the release made the ServiceAccount. Otherwise that is left alone.
	OwnsAccount bool `json:"ownsAccount,omitempty"`
	// TargetPorts are by port.
	TargetPorts map[int64]int64 `json:"targetPorts,omitempty"`
}

func (e Entry) isGateway() bool {
	return e.Kind == kindDeployment && strings.Contains(e.Component, "Gateways/")
}

// HelmAccounts returns the ServiceAccounts that must be read before KeepHelmGateways.
func (s *LiveState) HelmAccounts(t *Target) []Ref {
	var all []Ref
	for _, d := range t.Objects {
		if d.isGateway() && s.isHelmGateway(d.Ref) {
			all = append(all, accountOf(s.Objects[d.Ref]))
		}
	}
	return all
}

func (s *LiveState) isHelmGateway(ref Ref) bool {
	_, adopted := s.adoptedRelease(ref)
	return adopted && strings.HasPrefix(s.Objects[ref].GetLabels()["helm.sh/chart"], "gateway-")
}

func accountOf(workload *object) Ref {
	name := cmp.Or(tree.Get[string](workload.Object, podSpec+".serviceAccountName"), "default")
	return Ref{Kind: kindServiceAccount, Namespace: workload.GetNamespace(), Name: name}
}

// KeepHelmGateways returns t with what its adopted gateways keep. If there are none, it returns t itself.
func (s *LiveState) KeepHelmGateways(t *Target) *Target {
	kept := *t
	for _, d := range t.Objects {
		if g, ok := s.helmGateway(d.Entry); ok {
			kept.Objects = g.applyTo(kept.Objects, d)
			kept.helmGateways = append(kept.helmGateways, g)
		}
	}
	if len(kept.helmGateways) == 0 {
		return t
	}
	return &kept
}

// helmGateway returns what a gateway keeps. The inventory counts before the Deployment's
// annotation, which more people can edit.
func (s *LiveState) helmGateway(e Entry) (HelmGateway, bool) {
	if !e.isGateway() {
		return HelmGateway{}, false
	}
	isThis := func(g HelmGateway) bool { return g.Namespace == e.Namespace && g.Name == e.Name }
	inventory := s.Inventory()
	if i := slices.IndexFunc(inventory.HelmGateways, isThis); i >= 0 {
		return inventory.HelmGateways[i], true
	}
	if s.isHelmGateway(e.Ref) {
		return s.readHelmGateway(e.Ref), true
	}
	var g HelmGateway
	live := s.Objects[e.Ref]
	if live == nil || inventory.lists(e.Ref) {
		return g, false
	}
	err := json.Unmarshal([]byte(live.GetAnnotations()[annotationHelmGateway]), &g)
	return g, err == nil && isThis(g)
}

func (s *LiveState) readHelmGateway(ref Ref) HelmGateway {
	account := accountOf(s.Objects[ref])
	release, _ := s.adoptedRelease(ref)
	accountsRelease, _ := s.adoptedRelease(account)
	g := HelmGateway{Namespace: ref.Namespace, Name: ref.Name, ServiceAccount: account.Name, OwnsAccount: accountsRelease == release, TargetPorts: map[int64]int64{}}
	service := s.Objects[Ref{Kind: kindService, Namespace: ref.Namespace, Name: ref.Name}]
	if service == nil {
		return g
	}
	for _, port := range tree.Maps(service.Object, "spec.ports") {
		number := tree.Get[int64](port, "port")
		if target := tree.Get[int64](port, "targetPort"); target != 0 && renderedTargetPorts[number] != 0 {
			g.TargetPorts[number] = target
		}
	}
	return g
}

// applyTo returns a mesh's objects with changed copies of the gateway's. A ServiceAccount or a
// target port that is not the charts' default is the spec's choice, and stays.
func (g HelmGateway) applyTo(all []Desired, workload Desired) []Desired {
	isOwn := func(d Desired) bool { return d.Component == workload.Component && d.Namespace == g.Namespace }
	all = slices.Clone(all)
	moved := map[int64]int64{}
	for i, d := range all {
		if isOwn(d) {
			all[i].Object = d.Object.DeepCopy()
			g.keepTargetPorts(all[i].Object, moved)
		}
	}
	rendered := Ref{Kind: kindServiceAccount, Namespace: g.Namespace, Name: g.Name + accountSuffix}
	keepsAccount := accountOf(workload.Object) == rendered
	for i, d := range all {
		if !isOwn(d) {
			continue
		}
		if keepsAccount {
			g.keepAccount(d.Object, rendered)
		}
		if d.Ref == workload.Ref {
			listenOn(d.Object, moved)
			d.Object.Object = tree.Merge(d.Object.Object, tree.At("metadata.annotations", tree.Map{annotationHelmGateway: encode(g)}))
		}
		all[i].Ref = RefOf(d.Object)
		all[i].digest = owner.Digest(d.digest, encode(g))
	}
	if keepsAccount && !g.OwnsAccount {
		all = slices.DeleteFunc(all, func(d Desired) bool { return isOwn(d) && d.Kind == kindServiceAccount })
	}
	return all
}

// keepTargetPorts changes a Service's target ports, and adds each to moved with its replacement.
func (g HelmGateway) keepTargetPorts(o *object, moved map[int64]int64) {
	for _, port := range tree.Maps(o.Object, "spec.ports") {
		number := tree.Get[int64](port, "port")
		rendered := tree.Get[int64](port, "targetPort")
		if kept := g.TargetPorts[number]; kept != 0 && rendered == renderedTargetPorts[number] {
			port["targetPort"] = kept
			moved[rendered] = kept
		}
	}
}

func (g HelmGateway) keepAccount(o *object, rendered Ref) {
	if RefOf(o) == rendered {
		o.SetName(g.ServiceAccount)
	}
	if pod := tree.Get[tree.Map](o.Object, podSpec); pod != nil {
		pod["serviceAccountName"] = g.ServiceAccount
	}
	if subject := tree.Find(o.Object, "subjects", "name", rendered.Name); subject != nil {
		subject["name"] = g.ServiceAccount
	}
}

// listenOn moves the ports of a gateway's proxy.
func listenOn(workload *object, moved map[int64]int64) {
	pod := tree.Get[tree.Map](workload.Object, podSpec)
	proxy := tree.Find(pod, "containers", "name", "istio-proxy")
	if proxy == nil || len(moved) == 0 {
		return
	}
	var ports []any
	seen := map[string]bool{}
	for _, port := range tree.Maps(proxy, "ports") {
		if to := moved[tree.Get[int64](port, "containerPort")]; to != 0 {
			port["containerPort"] = to
		}
		// A load balancer that ends TLS sends both 80 and 443 to one port.
		if id := path.Join(encode(port["containerPort"]), tree.Get[string](port, "protocol")); !seen[id] {
			seen[id] = true
			ports = append(ports, port)
		}
	}
	if ports != nil {
		proxy["ports"] = ports
	}
	for _, to := range moved {
		if to < firstUnprivilegedPort {
			allowLowPorts(pod, proxy)
			return
		}
	}
}

// allowLowPorts lets a proxy that is not root bind any port, as Helm's chart does.
func allowLowPorts(pod, proxy tree.Map) {
	if tree.Find(pod, "securityContext.sysctls", "name", unprivilegedPortStart) == nil {
		sysctls := append(tree.Get[[]any](pod, "securityContext.sysctls"), tree.Map{"name": unprivilegedPortStart, "value": "0"})
		pod["securityContext"] = tree.Merge(tree.Get[tree.Map](pod, "securityContext"), tree.Map{"sysctls": sysctls})
	}
	// With this variable, istiod gives the proxy no listener on a low port.
	if env := tree.Get[[]any](proxy, "env"); env != nil {
		proxy["env"] = slices.DeleteFunc(env, func(item any) bool {
			variable, _ := item.(tree.Map)
			return variable["name"] == "ISTIO_META_UNPRIVILEGED_POD"
		})
	}
}
