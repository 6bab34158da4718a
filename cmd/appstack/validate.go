package main

import (
	"context"
	"os"
	"os/signal"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

type validateCommand struct {
	releaseFlag `embed:""`

	Filename  []string      `short:"f" required:"" sep:"none" placeholder:"PATH" help:"A file, or a folder of .yaml, .yml and .json files. Give - to read standard input. You can repeat the flag."`
	Paths     []string      `arg:"" optional:"" name:"path" help:"More files or folders, so that -f *.yaml works."`
	Namespace string        `short:"n" placeholder:"NAME" help:"The namespace for resources that name none. Without the flag, they are in the namespace default."`
	Output    output.Format `short:"o" enum:"table,json,markdown" default:"table" help:"The output format: table, json or markdown."`
}

func (*validateCommand) Help() string {
	return `The command runs the checks of the API server and of the provider on each manifest. It also finds conflicts between manifests, such as two resources that write the same Secret. It skips the kinds of other projects.

It exits with 1 if it finds an error. Warnings do not change the exit code.

Examples:

	# Check a folder and its subfolders
	appstack validate -f teams/shop

	# Check the output of Kustomize, with an Istio release on disk
	kustomize build prod | appstack validate -f - --release istio-1.30.3

	# Write a comment for a pull request
	appstack validate -f teams -n team-a -o markdown`
}

func (c *validateCommand) Run(ctx context.Context) error {
	// Nothing needs cleaning up, so Ctrl-C may end the program at once, also while it reads standard input.
	signal.Reset()
	return c.run(ctx, console{os.Stdin, os.Stdout, os.Stderr})
}

func (c *validateCommand) run(ctx context.Context, con console) error {
	if err := checkNamespace(c.Namespace); err != nil {
		return err
	}
	files, err := validate.Read(ctx, slices.Concat(c.Filename, c.Paths), con.in, c.Namespace)
	if err != nil {
		return err
	}
	findings, err := files.Check(ctx, c.optionalReleases(con))
	if err != nil {
		return err
	}
	if err := validate.Write(con.out, c.Output, findings, len(files.Documents)); err != nil {
		return err
	}
	if validate.HasErrors(findings) {
		return &exitError{code: 1}
	}
	return nil
}

// optionalReleases looks for each release once. With no --release and no way to GitHub it does
// without, because validate must work with no network.
func (c *validateCommand) optionalReleases(con console) validate.FindRelease {
	type result struct {
		release *release.Release
		err     error
	}
	downloads := c.downloads()
	results := map[release.Pin]result{}
	return func(ctx context.Context, pin release.Pin) (*release.Release, error) {
		if known, ok := results[pin]; ok {
			return known.release, known.err
		}
		rel, err := c.find(ctx, con, downloads, pin)
		if c.Release == "" && err != nil && !fault.Is(err, fault.Invalid) {
			con.notef("warning: meshes of Istio %s are checked, but not rendered: %v", pin.Version, err)
			err = nil
		}
		results[pin] = result{release: rel, err: err}
		return rel, err
	}
}
