package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/kong"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/cli/credentials"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

type credentialsCommand struct {
	List   credentialsListCommand `cmd:"" help:"List the credentials, with their ages and the workloads that use them."`
	Rotate rotateCommand          `cmd:"" help:"Replace credentials now. The old ones stay valid until their overlap ends, so applications have time to switch."`
	Revoke revokeCommand          `cmd:"" help:"Revoke credentials at once, and replace them. Use this after a leak."`
}

func (*credentialsCommand) Help() string {
	return `Examples:

	# See which credentials exist, and which workloads use them
	appstack credentials list -A

	# Revoke a credential that has leaked
	appstack credentials revoke servicebinding/auth -n team-a --wait`
}

// targetHelp is the same for all three subcommands.
const targetHelp = `--target selects the target's credentials in all namespaces, with or without -A. -n only says where the target is, and KIND/NAMESPACE/NAME needs no -n. If you add names or -l, the selection stays within -n or -A. Holders that you may not read are named or counted.`

// credentialFlags choose ServiceBindings and Associations.
type credentialFlags struct {
	Names  []string `arg:"" optional:"" name:"[KIND/]NAME" help:"The ServiceBindings or Associations to select, such as servicebinding/auth."`
	Target string   `placeholder:"KIND/[NAMESPACE/]NAME" help:"Select the credentials on this service instance or search cluster in all namespaces, such as serviceinstance/platform/db. Without NAMESPACE, the target is in the namespace of -n."`
	Config string   `placeholder:"[KIND/]NAME" help:"Select the credentials that were issued through this provider config."`

	clusterFlags   `embed:""`
	selectionFlags `embed:""`
}

func (f *credentialFlags) choose() (*live.Cluster, credentials.Selection, error) {
	cluster, namespace, err := f.connect()
	s := credentials.Selection{Home: namespace, Names: f.Names, Target: f.Target, Config: f.Config}
	if err == nil {
		s.Namespace, s.Selector, err = f.selection(namespace)
	}
	return cluster, s, err
}

type credentialsListCommand struct {
	Output output.Format `short:"o" enum:"table,json,csv" default:"table" help:"The output format: table, json or csv."`

	credentialFlags `embed:""`
}

func (*credentialsListCommand) Help() string {
	return `The command reads the resources' statuses and the pods, and no Secret. NEXT is the time until the next rotation. RETIRED counts the old credentials that are still valid.

` + targetHelp + `

Examples:

	# List the credentials of a namespace
	appstack credentials list -n team-a

	# Export all credentials for an access review
	appstack credentials list -A -o csv > credentials.csv

	# See who has a credential on the instance db in the namespace platform
	appstack credentials list --target serviceinstance/platform/db`
}

func (c *credentialsListCommand) Run(ctx context.Context) error {
	return printable(c.run(ctx, console{os.Stdin, os.Stdout, os.Stderr}))
}

func (c *credentialsListCommand) run(ctx context.Context, con console) error {
	cluster, selection, err := c.choose()
	if err != nil {
		return err
	}
	listing, err := credentials.List(ctx, cluster, selection)
	if err != nil {
		return err
	}
	defer con.noteAll(listing.Notes)
	switch {
	case c.Output == output.JSON:
		return output.WriteJSON(con.out, listing.Items)
	case c.Output == output.CSV:
		return listing.WriteCSV(con.out)
	case len(listing.Items) == 0:
		return nil
	default:
		return listing.WriteTable(con.out)
	}
}

type rotateCommand struct {
	requestFlags `embed:""`
}

func (*rotateCommand) Help() string {
	return `The command lists the resources that you selected, and asks for confirmation. It then sets an annotation, and the provider does the rotation. It exits with 1 if the request fails for any resource, or if --wait cannot confirm it.

` + targetHelp + `

Examples:

	# Rotate one credential, and wait until the Secret has the new one
	appstack credentials rotate servicebinding/auth -n team-a --wait

	# Rotate a team's credentials from a script
	appstack credentials rotate -A -l team=shop --reason offboarding --yes`
}

func (c *rotateCommand) Run(ctx context.Context, parsed *kong.Context) error {
	return printable(c.run(ctx, parsed, console{os.Stdin, os.Stdout, os.Stderr}, credentials.Rotate))
}

type revokeCommand struct {
	requestFlags `embed:""`
}

func (*revokeCommand) Help() string {
	return `The command lists the resources that you selected, and asks for confirmation. It then sets an annotation, and the provider does the revocation. It exits with 1 if the request fails for any resource, or if --wait cannot confirm it.

Applications lose access until they read the new Secret. The command prints a kubectl command for each workload that you need to restart.

` + targetHelp + `

Examples:

	# Revoke every credential on an instance, in all namespaces
	appstack credentials revoke --target serviceinstance/db -n platform --reason INC-42 --wait

	# Preview the revocation of all credentials under a provider config
	appstack credentials revoke --config default -A --dry-run`
}

func (c *revokeCommand) Run(ctx context.Context, parsed *kong.Context) error {
	return printable(c.run(ctx, parsed, console{os.Stdin, os.Stdout, os.Stderr}, credentials.Revoke))
}

// requestFlags are those of rotate and revoke.
type requestFlags struct {
	All     bool          `help:"Select every credential in the namespace, or with -A in all namespaces."`
	Reason  string        `placeholder:"TEXT" help:"The reason for the request, such as a ticket number. It is kept in an annotation."`
	Yes     bool          `short:"y" help:"Do not ask for confirmation. Without a terminal, this flag is required."`
	DryRun  bool          `help:"Show which resources the request would affect, and change nothing."`
	Wait    bool          `help:"Wait until each resource's status confirms that the request is done."`
	Timeout time.Duration `default:"10m" help:"How long to wait with --wait."`
	Output  output.Format `short:"o" enum:"table,json" default:"table" help:"The output format: table or json."`

	credentialFlags `embed:""`
}

func (f *requestFlags) check(parsed *kong.Context) error {
	if err := checkNoneEmpty(parsed); err != nil {
		return err
	}
	selects := len(f.Names) > 0 || f.Selector != "" || f.Target != "" || f.Config != ""
	switch {
	case !selects && !f.All:
		return errors.New("nothing is selected; give names, -l, --target or --config, or --all for every credential")
	case selects && f.All:
		return errors.New("--all does not go with names, -l, --target or --config; leave it out")
	case utf8.RuneCountInString(f.Reason) > rotation.MaxJustification:
		return errors.Errorf("--reason has over %d characters; shorten it", rotation.MaxJustification)
	case f.Timeout <= 0:
		return errors.New("--timeout must be above zero, such as 10m")
	default:
		return nil
	}
}

func (f *requestFlags) run(ctx context.Context, parsed *kong.Context, con console, action credentials.Action) error {
	if err := f.check(parsed); err != nil {
		return err
	}
	cluster, selection, err := f.choose()
	if err != nil {
		return err
	}
	request, err := credentials.Prepare(ctx, cluster, action, selection)
	if err != nil {
		return err
	}
	preview := con.out
	if f.Output == output.JSON {
		preview = con.err
	}
	if err := request.WritePreview(preview); err != nil {
		return err
	}
	con.noteAll(request.Notes)

	sends := request.HasWork() && !f.DryRun
	if sends {
		if err := f.send(ctx, con, request); err != nil {
			return err
		}
	}
	if sends && f.Wait {
		request.Wait(ctx, f.Timeout, func(line string) { con.notef("%s", output.Line(line)) })
	}
	switch {
	case f.Output == output.JSON:
		err = output.WriteJSON(con.out, request.Results())
	case sends:
		_, _ = fmt.Fprintln(con.out)
		err = request.WriteResults(con.out)
	}
	f.remindOfRestarts(con, request)
	return cmp.Or(err, request.Err())
}

// remindOfRestarts prints the commands without a prefix, so that they can be pasted.
func (f *requestFlags) remindOfRestarts(con console, request *credentials.Request) {
	commands := request.RestartCommands(f.Kubeconfig, f.Context)
	if len(commands) > 0 {
		con.notef("the provider does not restart these workloads; restart each once its Secret has a new credential:")
	}
	for _, command := range commands {
		_, _ = fmt.Fprintln(con.err, command)
	}
}

func (f *requestFlags) send(ctx context.Context, con console, request *credentials.Request) error {
	if !f.Yes {
		if err := con.confirm(ctx, request.Question()); err != nil {
			return err
		}
	}
	return request.Send(ctx, output.Line(f.Reason))
}
