package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/cli/plan"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
)

// The exit codes of plan, which follow those of kubectl diff.
const (
	planHasChanges = 1
	planFailed     = 2
)

type planCommand struct {
	Paths        []string      `arg:"" optional:"" name:"path" help:"More files or folders, so that -f *.yaml works."`
	Filename     []string      `short:"f" required:"" sep:"none" placeholder:"FILE|DIR" help:"A file, or a folder of .yaml, .yml and .json files. Give - to read standard input. You can repeat the flag."`
	Prune        bool          `help:"Also plan the deletion of resources that match --selector and are not in the files."`
	FieldManager string        `placeholder:"NAME" help:"Plan a server-side apply with this field manager. By default each resource is applied the way that it was last applied."`
	Output       output.Format `short:"o" enum:"table,json,markdown" default:"table" help:"The output format: table, json or markdown."`

	Istio     releaseFlag    `embed:""`
	Cluster   clusterFlags   `embed:""`
	Selection selectionFlags `embed:""`
}

func (*planCommand) Help() string {
	return `The command reads the cluster and makes server-side dry runs with your own rights. It needs no cloud credentials. In the output, a line that begins with ? says what the plan could not find out.

To plan a change to a mesh, it needs the Istio release. It takes that from --release, or else from the provider config's releaseURL or GitHub.

It exits with 0 if nothing would change, with 1 if something would, and with 2 if a change is refused or the plan fails.

Examples:

	# See what applying a folder would do
	appstack plan -f teams/shop

	# Include deletions, and write a comment for a pull request
	appstack plan -f teams/shop --prune -l team=shop -o markdown

	# Plan the output of Kustomize
	kustomize build overlays/prod | appstack plan -f - -o json`
}

func (c *planCommand) Run(ctx context.Context) error {
	// There is nothing to clean up, so Ctrl-C and a closed pipe may end the program at once.
	signal.Reset()
	return c.run(ctx, console{os.Stdin, os.Stdout, os.Stderr})
}

func (c *planCommand) run(ctx context.Context, con console) error {
	items, err := c.makePlan(ctx, con)
	if err == nil {
		err = c.print(con, items)
	}
	switch {
	case err != nil:
		return &exitError{code: planFailed, cause: err}
	case slices.ContainsFunc(items, func(i *plan.Item) bool { return i.Action == plan.Refused }):
		return &exitError{code: planFailed}
	case slices.ContainsFunc(items, (*plan.Item).Changed):
		return &exitError{code: planHasChanges}
	default:
		return nil
	}
}

func (c *planCommand) makePlan(ctx context.Context, con console) ([]*plan.Item, error) {
	if c.Prune && c.Selection.Selector == "" {
		return nil, errors.New("--prune needs the labels of what the files stand for, such as -l team=shop")
	}
	cluster, namespace, err := c.Cluster.connect()
	if err != nil {
		return nil, err
	}
	_, selector, err := c.Selection.selection(namespace)
	if err != nil {
		return nil, err
	}
	files, err := validate.Read(ctx, slices.Concat(c.Filename, c.Paths), con.in, namespace)
	if err != nil {
		return nil, err
	}
	if err := c.checkFiles(files, selector); err != nil {
		return nil, err
	}
	now, err := cluster.Now(ctx)
	if err != nil {
		return nil, err
	}
	return plan.Make(ctx, cluster, files, plan.Options{
		Namespace: namespace, NamespaceGiven: c.Cluster.Namespace != "",
		Selector: selector, Prune: c.Prune, AllNamespaces: c.Selection.AllNamespaces, FieldManager: c.FieldManager, Now: now,
		FindRelease: c.Istio.orConfigs(con),
	})
}

// checkFiles fails for files that were not read whole, since the plan would leave out or prune their resources.
func (c *planCommand) checkFiles(files *validate.Files, selector labels.Selector) error {
	var problems []string
	for _, f := range plan.Unreadable(files) {
		problems = append(problems, fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message))
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "\n"))
	}
	if len(files.Documents)+len(files.Others) == 0 {
		// Most likely the path is wrong, or the command before the pipe has failed.
		return errors.Errorf("%s: there is no resource in it", input.Title(strings.Join(c.Filename, ", ")))
	}
	selected := func(d validate.Document) bool { return selector.Matches(labels.Set(d.Manifest.GetLabels())) }
	if len(files.Documents) > 0 && !slices.ContainsFunc(files.Documents, selected) {
		return errors.Errorf("none of the files' resources has the labels %s; correct --selector", selector)
	}
	for _, d := range files.Documents {
		if asked := c.Cluster.Namespace; asked != "" && d.Key.Namespace != "" && d.Key.Namespace != asked {
			return errors.Errorf("%s: %s is not in namespace %s; leave out --namespace", d.Source.At(""), d.Key, asked)
		}
	}
	return nil
}

func (c *planCommand) print(con console, items []*plan.Item) error {
	switch c.Output {
	case output.JSON:
		return output.WriteJSON(con.out, items)
	case output.Markdown:
		return plan.WriteMarkdown(con.out, items)
	default:
		return plan.WriteText(con.out, items)
	}
}
