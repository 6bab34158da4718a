package main

import (
	"context"
	"os"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/cli/status"
)

type statusCommand struct {
	Resource string        `arg:"" optional:"" name:"KIND/NAME" help:"Show only this resource, the resources that it depends on, and those that depend on it."`
	Output   output.Format `short:"o" enum:"table,json" default:"table" help:"The output format: table or json."`

	clusterFlags   `embed:""`
	selectionFlags `embed:""`
}

func (*statusCommand) Help() string {
	return `The command draws the provider configs, the resources and the workloads that use their Secrets as a tree. Below the tree it lists each root cause, with the resources that it blocks and a fix.

It exits with 0 if everything is healthy, and otherwise with 1.

Examples:

	# See what is wrong in a namespace
	appstack status -n team-a

	# See why one binding is not Ready
	appstack status servicebinding/auth -n team-a

	# Check all namespaces from a script
	appstack status -A -o json`
}

func (c *statusCommand) Run(ctx context.Context) error {
	return printable(c.run(ctx, console{os.Stdin, os.Stdout, os.Stderr}))
}

func (c *statusCommand) run(ctx context.Context, con console) error {
	if c.Resource != "" && c.AllNamespaces {
		return errors.New("a resource is named within one namespace; give -n in place of -A")
	}
	cluster, namespace, err := c.connect()
	if err != nil {
		return err
	}
	var scope inventory.Scope
	scope.Namespace, scope.Selector, err = c.selection(namespace)
	if err != nil {
		return err
	}
	var only *live.Key
	if c.Resource != "" {
		key, err := live.ParseKey(c.Resource, namespace)
		if err != nil {
			return err
		}
		only = &key
	}
	report, err := status.Read(ctx, cluster, scope, only)
	if err != nil {
		return err
	}

	switch {
	case c.Output == output.JSON:
		err = output.WriteJSON(con.out, report.Items(c.kubectlFlags()))
	case !report.IsEmpty():
		err = report.Write(con.out, c.kubectlFlags())
	case !report.Incomplete:
		con.notef("there are none of the provider's resources in %s", scope)
	}
	con.noteAll(report.Notes)
	if err == nil && !report.Healthy() {
		return &exitError{code: 1}
	}
	return err
}
