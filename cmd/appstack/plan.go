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
	Paths        []string      `arg:"" optional:"" name:"path" help:"More files and folders, as a shell gives them for -f *.yaml."`
	Filename     []string      `short:"f" required:"" sep:"none" placeholder:"FILE|DIR" help:"A file, or a folder of .yaml, .yml and .json files; - is standard input."`
	Prune        bool          `help:"Also show the deletion of what --selector matches, and the files lack."`
	FieldManager string        `placeholder:"NAME" help:"Plan a server-side apply under this name. By default each resource is applied as it was last."`
	Output       output.Format `short:"o" enum:"table,json,markdown" default:"table" help:"One of table, json and markdown."`

	Istio     releaseFlag    `embed:""`
	Cluster   clusterFlags   `embed:""`
	Selection selectionFlags `embed:""`
}

func (*planCommand) Help() string {
	return `It reads the cluster and makes server-side dry runs, with your own rights and no cloud credentials. A line that begins with ? says what it cannot know.

A mesh that changes is rendered with the Istio release from --release, or else from its config's releaseURL.

It exits with 0 if nothing changes, with 1 if something does, and with 2 if something is refused or the plan fails.

Examples:

	# What applying a folder would do
	appstack plan -f teams/shop

	# With what a removed file would delete, as a comment for a pull request
	appstack plan -f teams/shop --prune -l team=shop -o markdown

	# The output of another tool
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
