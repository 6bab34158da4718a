package install

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

func TestHelmGateway(t *testing.T) {
	gateway := func(account, https string) []*object {
		var all []*object
		for _, source := range []string{
			`{kind: ServiceAccount, metadata: {name: ` + account + `}}`,
			`{kind: RoleBinding, metadata: {name: edge-sds}, subjects: [{name: ` + account + `}]}`,
			`{kind: Service, metadata: {name: edge}, spec: {ports: [{port: 80, targetPort: 8080}, {port: 443, targetPort: ` + https + `}]}}`,
			`{kind: Deployment, metadata: {name: edge}, spec: {template: {spec: {serviceAccountName: ` + account + `, containers: [
				{name: istio-proxy, env: [{name: ISTIO_META_UNPRIVILEGED_POD}, {name: A}], ports: [{containerPort: 8080}, {containerPort: ` + https + `}]}]}}}}`,
		} {
			all = append(all, &object{Object: parse(source)})
		}
		return all
	}
	const lowPorts = `securityContext: {sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]}, containers: [{name: istio-proxy, env: [{name: A}], `
	for name, tc := range map[string]struct {
		rendered []*object
		kept     HelmGateway
		accounts []string
		pod      string
	}{
		"Defaults": {
			rendered: gateway("edge-service-account", "8443"), kept: HelmGateway{OwnsAccount: true, TargetPorts: map[int64]int64{80: 80, 443: 443}},
			accounts: []string{"helm"}, pod: `serviceAccountName: helm, ` + lowPorts + `ports: [{containerPort: 80}, {containerPort: 443}]}]`,
		},
		"OnePortAndAnothersAccount": {
			rendered: gateway("edge-service-account", "8443"), kept: HelmGateway{TargetPorts: map[int64]int64{80: 80, 443: 80}},
			pod: `serviceAccountName: helm, ` + lowPorts + `ports: [{containerPort: 80}]}]`,
		},
		"SpecsChoice": {
			rendered: gateway("mine", "9443"), kept: HelmGateway{OwnsAccount: true, TargetPorts: map[int64]int64{80: 8000, 443: 443}}, accounts: []string{"mine"},
			pod: `serviceAccountName: mine, containers: [{name: istio-proxy, env: [{name: ISTIO_META_UNPRIVILEGED_POD}, {name: A}], ports: [{containerPort: 8000}, {containerPort: 9443}]}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			mesh := &render.Mesh{Namespace: "ns", Components: []render.Component{{Label: "IngressGateways", Gateway: "edge", Namespace: "ns", Objects: tc.rendered}}}
			target := NewTarget(mesh, older, func(schema.GroupKind) bool { return true })
			before := encode(tc.rendered)
			tc.kept.Namespace = "ns"
			tc.kept.Name = "edge"
			tc.kept.ServiceAccount = "helm"

			var accounts []string
			byKind := map[string]tree.Map{}
			for _, d := range tc.kept.applyTo(target.Objects, target.Objects[3]) {
				byKind[d.Kind] = d.Object.Object
				if d.Kind == kindServiceAccount {
					accounts = append(accounts, d.Name)
				}
			}
			pod := tree.Get[tree.Map](byKind[kindDeployment], podSpec)
			check(t, "the ServiceAccounts", tc.accounts, accounts)
			check(t, "the pod", parse("{"+tc.pod+"}"), pod)
			check(t, "who may read Secrets", pod["serviceAccountName"], tree.Maps(byKind["RoleBinding"], "subjects")[0]["name"])
			check(t, "the render, which reconciles share", before, encode(tc.rendered))
		})
	}
}
