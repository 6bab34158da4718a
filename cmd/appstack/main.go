// Command appstack is the user's tool for provider-appstack.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/providerappstack/provider-appstack/internal/version"
)

func main() {
	var cli struct {
		Sandbox sandboxCommand `cmd:"" help:"Run the provider on a local API server against simulators, with no cloud account and no Docker."`
		Render  renderCommand  `cmd:"" help:"Print the objects that a ControlPlane or an IstioOperator installs, with no cluster."`

		Version kong.VersionFlag `help:"Print the version."`
	}
	// A closed terminal or pipe must clean up as Ctrl-C does.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	command := kong.Parse(&cli,
		kong.Name("appstack"),
		kong.Description("Tools for provider-appstack."),
		kong.Vars{"version": version.Version},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.UsageOnError(),
	)
	err := command.Run()
	stop()
	if err != nil {
		command.Errorf("%s", err)
		os.Exit(1)
	}
}
