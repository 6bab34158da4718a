package main

import (
	"cmp"
	"context"
	"os"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/cli/catalog"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

type catalogCommand struct {
	clusterFlags
	outboundFlags

	Offering   string        `arg:"" optional:"" help:"Show only this offering."`
	Config     string        `default:"default" placeholder:"NAME" help:"The ProviderConfig or ClusterProviderConfig to log in with. By default it is the one named default."`
	Plan       string        `placeholder:"NAME|ID" help:"Show only this plan of the offering. Give its name or its ID."`
	DataCenter string        `placeholder:"NAME" help:"Read the catalogue of this data centre."`
	Output     output.Format `short:"o" enum:"table,json,yaml" default:"table" help:"The output format: table, json, or yaml to print a ServiceInstance."`
}

func (*catalogCommand) Help() string {
	return `The command logs in to SAP's Service Manager with the credentials of a provider config, so you must be able to read that config and its Secret. The column ALLOWED says whether the config's allowedPlans permit a plan.

Examples:

	# List all offerings and plans
	appstack catalog

	# List one offering's plans, with a team's own provider config
	appstack catalog xsuaa --config own-account -n team-b

	# Write a ServiceInstance to start from
	appstack catalog xsuaa --plan application -o yaml -n team-a > auth.yaml`
}

func (c *catalogCommand) Run(ctx context.Context) error {
	return printable(c.run(ctx, console{os.Stdin, os.Stdout, os.Stderr}))
}

func (c *catalogCommand) run(ctx context.Context, io console) error {
	if c.Offering == "" && (c.Plan != "" || c.Output == output.YAML) {
		return errors.New("--plan and -o yaml need an offering, as in appstack catalog xsuaa --plan application")
	}
	cluster, namespace, err := c.connect()
	if err != nil {
		return err
	}
	cfg, err := cluster.LoadConfig(ctx, c.Config, namespace)
	if err != nil {
		return err
	}
	client, err := btp.Client(ctx, cfg, servicemanager.NewCache(c.clients(), 0))
	if err != nil {
		return err
	}
	all, err := catalog.Read(ctx, cfg, client, c.DataCenter)
	if err != nil {
		return err
	}
	items, err := all.Select(ctx, c.Offering, c.Plan)
	switch {
	case err != nil:
		return err
	case c.Output == output.JSON:
		return output.WriteJSON(io.out, items)
	case c.Output == output.YAML:
		return all.WriteInstance(ctx, io.out, items, cmp.Or(cfg.Namespace, c.Namespace))
	case len(items) == 0:
		io.notef("the catalogue of %s has no plans; entitle the subaccount to some", cfg)
		return nil
	default:
		return catalog.WriteTable(io.out, items)
	}
}
