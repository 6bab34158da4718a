//go:build upgrade

package upgrade

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

var postgres = smsim.Offering{Name: "postgres", Tags: []string{"sql"}, Plans: []string{"small", "large"}}

type btp struct {
	*cluster

	server     *smsim.Server
	subaccount *smsim.Subaccount
}

func startBTP(c *cluster) *btp {
	b := &btp{cluster: c, server: smsim.Start()}
	c.Cleanup(b.server.Close)
	b.subaccount = b.server.AddSubaccount(smsim.Conditions{Offerings: []smsim.Offering{postgres}})
	c.createSecret("service-manager", b.subaccount.AddClient().Data())
	c.configure("serviceManager: {credentials: {source: Secret, secretRef: {namespace: apps, name: service-manager}}}")
	return b
}

func (b *btp) create() {
	instance := b.subaccount.Seed(smsim.Instances, smsim.Object{Name: "unmarked", PlanID: postgres.PlanID("small"), Labels: smsim.Labels{"made-by": {"hand"}}})
	binding := b.subaccount.Seed(smsim.Bindings, smsim.Object{Name: "unmarked", InstanceID: instance.ID})
	b.apply("btp.yaml", "$INSTANCE_ID", instance.ID, "$BINDING_ID", binding.ID, "$LONG_NAME", longName)

	updated := b.resource("ServiceInstance", "updated")
	b.awaitHealthy(updated)
	b.patch(updated, "spec: {forProvider: {servicePlanName: large, parameters: {size: 2}}}")
	b.awaitHealthy(updated)

	rotated := b.resource("ServiceBinding", "rotated")
	b.awaitHealthy(rotated)
	b.rotate(rotated)
}

func (b *btp) objects() objects {
	all := objects{}
	for _, collection := range []string{smsim.Instances, smsim.Bindings} {
		for _, object := range b.subaccount.Objects(collection) {
			all[object.ID] = fieldsOf(object)
		}
	}
	return all
}

func (b *btp) writes() map[string]int {
	counts := map[string]int{}
	for _, collection := range []string{smsim.Instances, smsim.Bindings} {
		for _, op := range []string{"Create", "Update", "Delete"} {
			counts["Service Manager "+op+" "+collection] = b.server.Count(sim.Call{Op: op, Scope: collection})
		}
	}
	return counts
}

func (b *btp) edit() {
	adopted := b.resource("ServiceInstance", "adopted")
	instance := func() fields { return b.objects()[meta.GetExternalName(adopted)] }
	b.checkRemoves(adopted, "{labels: {tier: null}}", instance, "labels.tier[0]")

	templated := b.resource("ServiceBinding", "templated")
	secret := func() fields { return fieldsOfObject(b.connectionSecret(templated)) }
	b.checkRemoves(templated, "{secretTemplate: null}", secret, "metadata.labels.app", "metadata.annotations.example.org/reload")
}
