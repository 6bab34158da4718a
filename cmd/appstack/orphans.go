package main

import (
	"cmp"
	"context"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/orphans"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

type orphansCommand struct {
	clusterFlags
	outboundFlags

	Config         string            `required:"" placeholder:"NAME" help:"The ProviderConfig or ClusterProviderConfig that gives the ownerID and the credentials."`
	AllNamespaces  bool              `short:"A" group:"Cluster" help:"Look for the orphans of all namespaces. That is the default for a ClusterProviderConfig, unless you give -n."`
	Kind           []string          `placeholder:"KIND" help:"Look only for the orphans of these kinds, such as servicebinding."`
	Region         []string          `placeholder:"REGION" help:"The AWS regions to search. By default they are those that the provider config and the FargateProfiles name."`
	EKSCluster     []string          `name:"eks-cluster" placeholder:"NAME" help:"Search only these EKS clusters. The command then needs no eks:ListClusters permission."`
	OwnAWSIdentity bool              `name:"own-aws-identity" help:"Use your own AWS identity if the ClusterProviderConfig uses the identity of the provider's pod."`
	ConnectTo      map[string]string `placeholder:"HOST:PORT=HOST:PORT" help:"Reach a search cluster's Service at another address, such as a forwarded port."`
	Output         output.Format     `short:"o" enum:"table,json,yaml" default:"table" help:"The output format: table, json, or yaml to print manifests that adopt the orphans."`
	Delete         bool              `help:"Delete the orphans. The command asks before each deletion."`
	Yes            bool              `help:"With --delete, do not ask for confirmation. Without a terminal, this flag is required."`
	Timeout        time.Duration     `default:"15m" help:"How long each deletion may take."`
}

func (*orphansCommand) Help() string {
	return `An orphan is an external resource that is marked with a provider config's ownerID, and that no resource in this cluster owns.

The command logs in to the external systems with the config's credentials, so you must be able to read the config and its Secrets. It reports on standard error what it searched and what it skipped. It exits with 1 if a search or a deletion fails, and otherwise with 0, even if it finds orphans.

Examples:

	# List the orphans
	appstack orphans --config default

	# Write manifests that adopt them
	appstack orphans --config default -o yaml > orphans.yaml

	# Delete a team's orphaned bindings, confirming each
	appstack orphans --config own-account -n team-b --kind servicebinding --delete`
}

func (c *orphansCommand) Run(ctx context.Context, parsed *kong.Context) error {
	if err := checkNoneEmpty(parsed); err != nil {
		return err
	}
	return printable(c.run(ctx, console{os.Stdin, os.Stdout, os.Stderr}))
}

func (c *orphansCommand) run(ctx context.Context, io console) error {
	if c.Delete && !c.Yes && !io.canAsk() {
		return errNoTerminal
	}
	options, err := c.options(ctx)
	if err != nil {
		return err
	}
	report := orphans.Find(ctx, options)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	io.notef("%s has the ownerID %s; looked for the objects of %s", options.Config, options.Config.OwnerID, describeNamespace(options.Namespace))
	noteEach(io, "searched", report.Searched)
	noteEach(io, "not searched", report.Skipped)
	if len(report.Failures) > 0 {
		return c.reportFailures(io, report)
	}
	if len(report.Orphans) > 0 {
		io.notef("if another Kubernetes cluster has the ownerID %s too, these may be its objects", options.Config.OwnerID)
	}
	if err := c.print(ctx, io, report); err != nil || !c.Delete {
		return err
	}
	return c.deleteAll(ctx, io, report)
}

func (c *orphansCommand) check() error {
	switch {
	case c.Yes && !c.Delete:
		return errors.New("--yes needs --delete")
	case c.Delete && c.Output != output.Table:
		return errors.New("--delete prints a table; leave out -o")
	case c.Timeout <= 0:
		return errors.New("--timeout must be more than 0")
	}
	for _, region := range c.Region {
		if len(validation.IsDNS1123Label(region)) > 0 {
			return errors.Errorf("--region: %q is not a region, such as eu-west-1", region)
		}
	}
	for from, to := range c.ConnectTo {
		_, _, fromErr := net.SplitHostPort(from)
		_, _, toErr := net.SplitHostPort(to)
		if fromErr != nil || toErr != nil {
			return errors.New("--connect-to takes two addresses, as in logs-es-http.platform.svc:9200=127.0.0.1:9200")
		}
	}
	return nil
}

func (c *orphansCommand) kinds() ([]live.Kind, error) {
	if len(c.Kind) == 0 {
		return live.ManagedKinds, nil
	}
	var kinds []live.Kind
	for _, word := range c.Kind {
		kind, err := live.ParseKind(word)
		if err != nil {
			return nil, errors.WithMessage(err, "--kind")
		}
		if !slices.Contains(live.ManagedKinds, kind) {
			return nil, errors.Errorf("--kind: a %s has no external object", kind)
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

func (c *orphansCommand) options(ctx context.Context) (orphans.Options, error) {
	kinds, err := c.kinds()
	if err := cmp.Or(c.check(), err); err != nil {
		return orphans.Options{}, err
	}
	cluster, namespace, err := c.connect()
	if err != nil {
		return orphans.Options{}, err
	}
	cfg, err := cluster.LoadConfig(ctx, c.Config, namespace)
	if err != nil {
		return orphans.Options{}, err
	}
	o := orphans.Options{
		Cluster: cluster, Config: cfg, Outbound: c.clients(), Kinds: kinds,
		Regions: c.Region, EKSClusters: c.EKSCluster, OwnAWSIdentity: c.OwnAWSIdentity, Forwarded: slices.Collect(maps.Keys(c.ConnectTo)),
	}
	o.Outbound.Resolve = func(address string) string { return cmp.Or(c.ConnectTo[address], address) }
	if !c.AllNamespaces {
		o.Namespace = cmp.Or(cfg.Namespace, c.Namespace)
	}
	return o, nil
}

func describeNamespace(namespace string) string {
	if namespace == "" {
		return "all namespaces"
	}
	return "namespace " + namespace
}

func noteEach(io console, label string, lines []string) {
	for _, line := range lines {
		io.notef("%s: %s", label, output.Line(line))
	}
}

// reportFailures prints no JSON and no YAML, which a program could take for the whole list.
func (c *orphansCommand) reportFailures(io console, report *orphans.Report) error {
	if c.Output == output.Table && len(report.Orphans) > 0 {
		if err := report.WriteTable(io.out); err != nil {
			return err
		}
	}
	for _, failure := range report.Failures {
		io.notef("%s", output.Line(failure.Error()))
	}
	if c.Delete {
		return errors.New("the search is incomplete, so nothing was deleted; correct the above, or narrow it with --kind or -n")
	}
	return errors.New("the search is incomplete; correct the above, or narrow it with --kind or -n")
}

func (c *orphansCommand) print(ctx context.Context, io console, report *orphans.Report) error {
	switch {
	case c.Output == output.JSON:
		return output.WriteJSON(io.out, report.Orphans)
	case len(report.Orphans) == 0:
		io.notef("no orphans in what was searched")
		return nil
	case c.Output == output.YAML:
		omitted, err := report.WriteManifests(ctx, io.out)
		noteEach(io, "no manifest", omitted)
		return err
	default:
		return report.WriteTable(io.out)
	}
}

func (c *orphansCommand) deleteAll(ctx context.Context, io console, report *orphans.Report) error {
	failed := 0
	for _, o := range report.Orphans {
		confirmed, err := c.confirmed(ctx, io, o)
		if err != nil {
			return err
		}
		if !confirmed {
			continue
		}
		io.notef("deleting %s", o)
		if err := report.Delete(ctx, o, c.Timeout); err != nil {
			io.notef("not deleted: %s", output.Line(err.Error()))
			failed++
			continue
		}
		io.notef("deleted")
	}
	if failed > 0 {
		return errors.Errorf("could not delete %s", output.Count(failed, "orphan"))
	}
	return nil
}

func (c *orphansCommand) confirmed(ctx context.Context, io console, o *orphans.Orphan) (bool, error) {
	switch {
	case ctx.Err() != nil:
		return false, errors.New("interrupted")
	case c.Yes:
		return true, nil
	default:
		return io.ask(ctx, "Delete "+o.String()+"? Whatever still uses it will fail.")
	}
}
