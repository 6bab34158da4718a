package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/importer"
	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

type importCommand struct {
	Paths    []string `arg:"" optional:"" help:"Files or folders to read, as with -f."`
	Filename []string `short:"f" sep:"none" placeholder:"FILE|DIR" group:"Input" help:"A file, or a folder of .yaml, .yml and .json files. You can repeat the flag. The default is -, which reads standard input."`

	Cluster       bool   `group:"Input" help:"Read the resources from the cluster of the current kubeconfig context."`
	Kubeconfig    string `placeholder:"FILE" group:"Input" help:"Read the resources from the cluster of this kubeconfig file."`
	Context       string `placeholder:"NAME" group:"Input" help:"Read the resources from the cluster of this kubeconfig context."`
	AllNamespaces bool   `short:"A" group:"Input" help:"Read all namespaces of the cluster, even with --namespace."`

	Namespace      string `short:"n" placeholder:"NAME" group:"Output" help:"The namespace for FargateProfiles, ControlPlanes and resources that have none. When reading a cluster, read only this namespace."`
	ProviderConfig string `placeholder:"[KIND/]NAME" group:"Output" help:"The provider config for resources that bring no credentials of their own. Give the name of a ClusterProviderConfig, or ProviderConfig/NAME."`
	Manage         bool   `group:"Output" help:"Print manifests that manage the external resources. By default they only observe them."`
	IstioVersion   string `placeholder:"VERSION" group:"Output" help:"The Istio version that is installed. By default it comes from an IstioOperator's tag, or from Helm's chart."`
	OwnerID        string `placeholder:"ID" group:"Output" help:"The ownerID for the provider configs that are made from the credentials of SAP's operator. By default it is the operator's cluster ID."`
	SAPNamespace   string `name:"sap-namespace" placeholder:"NAME" group:"Output" help:"The namespace in which SAP's operator keeps its credentials. By default it comes from the operator's ConfigMap."`
}

func (*importCommand) Help() string {
	return `The command changes nothing. It prints manifests to standard output. It prints warnings, and the steps for leaving the old controllers, to standard error.

It converts these resources:

	- ServiceInstances and ServiceBindings of SAP's BTP service operator
	- FargateProfiles of provider-aws, provider-upjet-aws and ACK
	- IstioOperators, and Helm releases of Istio
	- Search clusters of ECK, the OpenSearch operator, OpenShift and Jaeger

Examples:

	# Import the whole cluster as resources that only observe
	appstack import --cluster | kubectl apply -f -

	# Write manifests that manage one namespace; follow the printed steps first
	appstack import --cluster -n team-a --manage > managed.yaml

	# Import a mesh that Helm installed, as a ControlPlane in the namespace platform
	appstack import --cluster -A -n platform > mesh.yaml

	# Read an istioctl file, a folder, or the output of another tool
	appstack import -f iop.yaml -n platform --istio-version 1.30.3
	appstack import -f clusters/ --provider-config prod
	kubectl get elasticsearch -A -o yaml | appstack import`
}

func (c *importCommand) Run(ctx context.Context) error {
	// There is nothing to clean up, so Ctrl-C and a closed pipe may end the program at once.
	signal.Reset()
	info, err := os.Stdin.Stat()
	isTerminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	if isTerminal && len(c.files()) == 0 && !c.live() {
		return errors.New("there is nothing to read; give -f FILE or --cluster, or pipe manifests in")
	}
	return c.run(ctx, console{os.Stdin, os.Stdout, os.Stderr})
}

func (c *importCommand) files() []string { return slices.Concat(c.Filename, c.Paths) }

func (c *importCommand) live() bool {
	return c.Cluster || c.AllNamespaces || c.Kubeconfig != "" || c.Context != ""
}

func (c *importCommand) run(ctx context.Context, con console) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	resources, err := c.read(ctx, con)
	if err != nil {
		return err
	}
	result, err := importer.Import(ctx, resources, options)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	for _, m := range result.Manifests {
		if err := writeDocument(&out, "", m.Title, m.JSON); err != nil {
			return err
		}
	}
	if _, err := out.WriteTo(con.out); err != nil {
		return err
	}
	report(con, result, c.cluster().kubectlFlags())
	return nil
}

func (c *importCommand) options() (importer.Options, error) {
	options := importer.Options{
		Namespace: c.Namespace, Manage: c.Manage, IstioVersion: c.IstioVersion, FallbackIstioVersion: fallbackVersion, OwnerID: c.OwnerID, SAPNamespace: c.SAPNamespace,
	}
	notLabel := func(name string) bool { return name != "" && len(validation.IsDNS1123Label(name)) > 0 }
	switch {
	case notLabel(c.Namespace):
		return options, errors.New("--namespace: a namespace's name has up to 63 small letters, digits and dashes")
	case notLabel(c.SAPNamespace):
		return options, errors.New("--sap-namespace: a namespace's name has up to 63 small letters, digits and dashes")
	case len(validation.IsValidLabelValue(c.OwnerID)) > 0:
		return options, errors.New("--owner-id: it has up to 63 letters, digits, dots, dashes and underscores, and begins and ends with a letter or digit")
	}
	if err := (release.Pin{Version: c.IstioVersion}).Validate(); err != nil {
		return options, errors.Wrap(err, "--istio-version")
	}
	if c.ProviderConfig == "" {
		return options, nil
	}
	kind, name, qualified := strings.Cut(c.ProviderConfig, "/")
	if !qualified {
		kind = v1alpha1.ClusterProviderConfigKind
		name = c.ProviderConfig
	}
	for _, known := range []string{v1alpha1.ClusterProviderConfigKind, v1alpha1.ProviderConfigKind} {
		if strings.EqualFold(kind, known) && len(validation.IsDNS1123Subdomain(name)) == 0 {
			options.Config = &xpv2.ProviderConfigReference{Kind: known, Name: name}
			return options, nil
		}
	}
	return options, errors.New("--provider-config: give a ClusterProviderConfig's name, or ProviderConfig/NAME")
}

func (c *importCommand) read(ctx context.Context, con console) ([]input.Resource, error) {
	files := c.files()
	switch {
	case c.live() && len(files) > 0:
		return nil, errors.New("give files or a cluster, not both")
	case c.live():
		return c.readCluster(ctx, con)
	case len(files) == 0:
		files = []string{input.Stdin}
	}
	var all []input.Resource
	for _, name := range files {
		found, err := input.Path(name, con.in, importer.Limits())
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	if len(all) == 0 {
		// Most likely the command before the pipe has failed.
		return nil, errors.Errorf("%s: there is no resource in it", input.Title(strings.Join(files, ", ")))
	}
	return all, nil
}

func (c *importCommand) readCluster(ctx context.Context, con console) ([]input.Resource, error) {
	config, _, err := c.cluster().load()
	if err != nil {
		return nil, err
	}
	cluster, err := input.Connect(config)
	if err != nil {
		return nil, err
	}
	namespace := c.Namespace
	if c.AllNamespaces {
		namespace = ""
	}
	all, err := importer.Gather(ctx, cluster, namespace)
	for _, refused := range cluster.Forbidden {
		con.notef("warning: you may not list %s, so the import goes without them; ask for that right, or try --namespace", refused)
	}
	if err == nil && len(all) == 0 && len(cluster.Forbidden) > 0 {
		err = errors.New("nothing could be read")
	}
	return all, err
}

func (c *importCommand) cluster() *clusterFlags {
	return &clusterFlags{Kubeconfig: c.Kubeconfig, Context: c.Context}
}

func report(con console, result *importer.Result, kubectlFlags string) {
	for _, note := range result.Notes {
		if note.Warning {
			con.notef("warning: %s", note.Text)
		} else {
			con.notef("note: %s", note.Text)
		}
	}
	if len(result.Manifests) == 0 {
		con.notef("there is nothing to import")
		return
	}
	var steps strings.Builder
	steps.WriteString("\nTake over in this order. In any other, an old controller may delete the real thing.\n")
	for i, step := range result.Steps {
		fmt.Fprintf(&steps, "%2d. %s\n", i+1, step.Text)
		for _, command := range step.Commands {
			fmt.Fprintf(&steps, "      %s%s\n", command, kubectlFlags)
		}
	}
	_, _ = io.WriteString(con.err, steps.String())
}
