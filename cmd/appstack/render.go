package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v2"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/manifest"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// fallbackVersion is used for an IstioOperator, which names no version.
const fallbackVersion = "1.30.3"

// maxInstalls bounds memory, because the output is buffered until all of it has rendered.
const maxInstalls = 20

// A render is short and makes much garbage, so little is collected until memory nears renderMemory.
const (
	renderGCPercent = 800
	renderMemory    = 192 << 20
)

type renderCommand struct {
	releaseFlag `embed:""`

	Filename     []string `short:"f" required:"" sep:"none" placeholder:"FILE" help:"A file with a ControlPlane or an IstioOperator. Give - to read standard input. If you repeat the flag, later files override earlier ones."`
	IstioVersion string   `placeholder:"VERSION" help:"The Istio version to render. It overrides the version of a ControlPlane."`
	KubeVersion  string   `placeholder:"VERSION" help:"The Kubernetes version to render for, such as v1.34.1-gke.100. A GKE version also turns on the settings for GKE."`
	Force        bool     `help:"Turn some validation errors into warnings, as a ControlPlane's force does."`
}

func (*renderCommand) Help() string {
	return `The command prints the objects to standard output, in the order in which to apply them. It prints warnings to standard error. If there is an error, it prints no objects and exits with 1.

Examples:

	# Render a ControlPlane with the Istio version that it names
	appstack render -f mesh.yaml

	# Render an IstioOperator with overrides, from a release on disk
	appstack render -f iop.yaml -f prod.yaml --release istio-1.30.3

	# See what an upgrade would change
	appstack render -f mesh.yaml > now.yaml
	appstack render -f mesh.yaml --istio-version 1.31.0 | diff now.yaml -`
}

func (c *renderCommand) Run(ctx context.Context) error {
	// The next download removes an unfinished one, so Ctrl-C and a closed pipe may end the program at once.
	signal.Reset()
	debug.SetGCPercent(renderGCPercent)
	debug.SetMemoryLimit(renderMemory)
	return c.run(ctx, console{os.Stdin, os.Stdout, os.Stderr})
}

func (c *renderCommand) run(ctx context.Context, con console) error {
	installs, err := c.readInstalls(con.in)
	if err != nil {
		return err
	}
	// Nothing is printed unless all of it renders, so a pipe never applies half a mesh.
	var out bytes.Buffer
	downloads := c.downloads()
	for _, install := range installs {
		for _, warning := range install.Warnings {
			con.notef("warning: %s", warning)
		}
		spec, err := install.Spec()
		if err != nil {
			return errors.Wrap(err, install.Locate(""))
		}
		rel, err := c.findRelease(ctx, con, downloads, install.Pin())
		if err != nil {
			return err
		}
		mesh, err := c.render(ctx, install, spec, rel)
		if err != nil {
			return err
		}
		for _, warning := range mesh.Warnings {
			con.notef("warning: %s: %s", install.Locate(warning.Path), warning)
		}
		if len(mesh.Components) == 0 {
			con.notef("warning: %s: no component is enabled, so there is nothing to print", install.Locate(""))
		}
		if err := writeMesh(&out, mesh); err != nil {
			return err
		}
	}
	_, err = out.WriteTo(con.out)
	return err
}

func (c *renderCommand) readInstalls(stdin io.Reader) ([]*manifest.Install, error) {
	var installs []*manifest.Install
	for _, name := range c.Filename {
		resources, err := input.File(name, stdin, manifest.Limits())
		if err != nil {
			return nil, err
		}
		found, err := manifest.Find(input.Title(name), resources)
		switch {
		case err != nil:
			return nil, err
		case len(c.Filename) > 1 && len(found) > 1:
			return nil, errors.Errorf("%s: a file that is a layer must hold one ControlPlane or IstioOperator, not %d; render it alone", name, len(found))
		case len(found) > maxInstalls:
			return nil, errors.Errorf("%s: the file has %d ControlPlanes and IstioOperators, more than the limit of %d; split it", name, len(found), maxInstalls)
		case installs == nil:
			installs = found
		default:
			installs[0].Merge(found[0])
		}
	}
	return installs, nil
}

func (c *renderCommand) findRelease(ctx context.Context, con console, downloads *release.Cache, pin release.Pin) (*release.Release, error) {
	if c.IstioVersion != "" && c.IstioVersion != pin.Version {
		if pin.SHA256 != "" {
			con.notef("warning: releaseSHA256 is not checked, since it is that of Istio %s", pin.Version)
		}
		pin = release.Pin{Version: c.IstioVersion}
	}
	if err := pin.Validate(); err != nil {
		return nil, errors.Wrap(err, "--istio-version")
	}

	if pin.Version == "" && c.isURL() && c.versioned() {
		pin.Version = fallbackVersion
		con.notef("using Istio %s; choose another with --istio-version or --release", pin.Version)
	}
	rel, err := c.find(ctx, con, downloads, pin)
	if errors.Is(err, errNoSuchRelease) {
		return nil, fmt.Errorf("%w, or a version as --istio-version", err)
	}
	return rel, err
}

// render reports each error in the spec on its own line, with its file and line number.
func (c *renderCommand) render(ctx context.Context, install *manifest.Install, spec render.Spec, rel *release.Release) (*render.Mesh, error) {
	spec.Force = spec.Force || c.Force
	mesh, err := render.Render(ctx, spec, rel, render.Cluster{Version: c.KubeVersion})
	var findings render.Findings
	if !errors.As(err, &findings) {
		return mesh, errors.Wrap(err, install.Locate(""))
	}
	var lines []string
	forcible := true
	for _, f := range findings {
		lines = append(lines, install.Locate(f.Path)+": "+f.String())
		forcible = forcible && f.Forcible
	}
	if forcible {
		lines = append(lines, "To render it as it is, add --force.")
	}
	return nil, errors.New(strings.Join(lines, "\n"))
}

func writeMesh(out *bytes.Buffer, mesh *render.Mesh) error {
	for _, component := range mesh.Components {
		header := "# Component: " + cmp.Or(component.Gateway, component.Label) + "\n"
		for _, object := range component.Objects {
			// The objects hold only what JSON can, so they need no detour through it.
			document, err := yaml.Marshal(object.Object)
			if err != nil {
				return errors.Wrapf(err, "cannot print %s %s", object.GetKind(), object.GetName())
			}
			fmt.Fprintf(out, "---\n%s%s", header, document)
		}
	}
	return nil
}
