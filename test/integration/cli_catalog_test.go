package integration

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestCatalogForATenant(t *testing.T) {
	e := newBTP(t)
	hostile := "Small\x1b[2J\nkind: Secret\u2028data: {}\u0085\uFFFE"
	schemas, err := json.Marshal(map[string]map[string]map[string]map[string]map[string]string{
		"service_instance": {"create": {"parameters": {"storage_gb": {"description": hostile}}}},
	})
	e.Must(err)
	e.account.Set(func(c *smsim.Conditions) {
		c.Offerings[0].Description = hostile
		c.Offerings[0].Schemas = schemas
		c.Offerings = append(c.Offerings, smsim.Offering{Name: "redis", Plans: []string{"free", "paid"}}, smsim.Offering{Name: "hana"})
	})
	settings := serviceManagerSettings("", e.credentials.Name)
	settings.ServiceManager.AllowedPlans = &[]v1alpha1.NamePattern{"postgres/small", "redis/*"}
	e.Create(&v1alpha1.ProviderConfig{ObjectMeta: e.Meta("own"), Spec: v1alpha1.ProviderConfigSpec{Settings: settings}})
	tenant := e.Tenant(e.Namespace)
	catalog := configCommand{e.Env, []string{"catalog", "--as", "tenant-of-" + e.Namespace, "--allow-loopback"}}
	own := catalog.with("--config", "own")

	table := own.succeeds().out
	e.Check(lacks("the table", strings.Join(strings.Fields(table), " "), "postgres large no", "postgres small yes", "xsuaa application no"))
	e.Check(harness.Diff("lines of the table", 6, strings.Count(table, "\n")))
	e.Check(harness.Diff("escapes in the table", false, strings.Contains(table, "\x1b")))

	type plan struct {
		Offering, Plan string
		Allowed        bool
	}
	var listed struct{ Items []plan }
	e.Must(json.Unmarshal([]byte(own.succeeds("postgres", "-o", "json").out), &listed))
	e.Check(harness.Diff("plans", []plan{{"postgres", "large", false}, {"postgres", "small", true}}, listed.Items))

	manifest := own.succeeds("postgres", "-o", "yaml").out
	e.Check(lacks("the manifest", manifest, "schema for spec.forProvider.parameters", "storage_gb"))
	started := &instance{}
	e.Must(yaml.UnmarshalStrict([]byte(manifest), started))
	started.Labels = e.Meta("").Labels
	e.Start()
	tenant.Create(started)
	e.AwaitSettled(started)
	e.Check(harness.Diff("the plan", "small", started.Status.AtProvider.ServicePlanName))

	own.fails("closest: postgres", "postgress")
	own.fails("closest: small", "postgres", "--plan", "smal")
	own.fails("has no plans", "hana")
	own.fails("does not allow the plan postgres/large", "postgres", "--plan", "large", "-o", "yaml")
	own.fails("give --plan with one of free, paid", "redis", "-o", "yaml")
	catalog.fails("you may not get clusterproviderconfigs", "--config", e.config.Name)
	configCommand{e.Env, []string{"catalog", "--config", "own"}}.fails("--allow-loopback")
	e.inject(sim.Fault{On: sim.Call{Scope: smsim.Plans}, Reply: smsim.Error(500, "InternalError", "down")})
	own.fails("cannot read the service catalogue")
}
