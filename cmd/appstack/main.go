// Command appstack is the user's tool for provider-appstack.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/version"
)

const description = `The command-line tool of provider-appstack, a Crossplane provider for EKS Fargate profiles, SAP BTP services, search clusters and Istio.

Examples:

	# Try the provider, with no cloud account
	appstack sandbox

	# Check some manifests, and see what applying them would do
	appstack validate -f teams/shop
	appstack plan -f teams/shop

	# Find out what is wrong
	appstack status -n team-a

	# See what a mesh would install
	appstack render -f mesh.yaml

	# Convert the resources of other controllers, such as SAP's operator
	appstack import --cluster`

type cli struct {
	Sandbox     sandboxCommand     `cmd:"" help:"Try the provider on this machine, with a local API server and simulated external systems. It needs no cloud account and no Docker."`
	Validate    validateCommand    `cmd:"" help:"Check manifests for mistakes, without a cluster."`
	Plan        planCommand        `cmd:"" help:"Show what the provider will do if you apply some manifests. It changes nothing."`
	Render      renderCommand      `cmd:"" help:"Print the Kubernetes objects that a ControlPlane or an IstioOperator installs, without a cluster."`
	Import      importCommand      `cmd:"" help:"Convert other controllers' resources into manifests for this provider, and print the steps of the migration."`
	Status      statusCommand      `cmd:"" help:"Show which resources are unhealthy, why, and how to fix them."`
	Credentials credentialsCommand `cmd:"" help:"List, rotate and revoke the credentials of ServiceBindings and Associations."`
	Orphans     orphansCommand     `cmd:"" help:"Find external resources that the provider has left behind, and adopt or delete them."`
	Catalog     catalogCommand     `cmd:"" help:"List the offerings and plans of an SAP BTP subaccount, or print a ServiceInstance for a plan."`
	Completion  completionCommand  `cmd:"" help:"Print a completion script for bash, zsh or fish."`
	Version     versionCommand     `cmd:"" help:"Print the version."`

	VersionFlag kong.VersionFlag `name:"version" help:"Print the version."`
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&cli{},
		kong.Name("appstack"),
		kong.Description(description),
		kong.Vars{"version": version.Version},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.UsageOnError(),
	)
}

func main() {
	// A closed terminal or pipe must clean up as Ctrl-C does.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	parser := newParser(ctx)
	switch program := programName(os.Args[0]); {
	case program == completerName:
		os.Exit(exitCode(printKubectlCompletions(parser, os.Args[1:]), parser.Errorf))
	case os.Getenv(lineVariable) != "":
		os.Exit(exitCode(printCompletions(parser), parser.Errorf))
	case program == pluginName:
		nameAsPlugin(parser)
	}
	command, err := parser.Parse(commandFirst(parser.Model.Node, os.Args[1:]))
	if err != nil {
		failToParse(parser, err)
	}
	err = command.Run()
	stop()
	os.Exit(exitCode(err, command.Errorf))
}

// failToParse prints the usage where no pipe takes it for a result, and exits.
func failToParse(parser *kong.Kong, err error) {
	parser.Stdout = os.Stderr
	var parsing *kong.ParseError
	if errors.As(err, &parsing) && strings.HasPrefix(parsing.Context.Command(), "plan") {
		parser.Exit = func(int) { os.Exit(planFailed) }
	}
	parser.FatalIfErrorf(err)
}

// An exitError ends the program with a code of its own.
type exitError struct {
	code int
	// cause is nil if the command's output has said all.
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.cause.Error()
}

// exitCode reports a command's error, and returns the code to exit with.
func exitCode(err error, errorf func(string, ...any) *kong.Kong) int {
	if err == nil {
		return 0
	}
	exit := &exitError{code: 1, cause: err}
	errors.As(err, &exit)
	if exit.cause != nil {
		errorf("%s", exit.cause)
	}
	return exit.code
}
