package main

import (
	"context"
	"os"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/examples"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
)

type sandboxCommand struct {
	Once         bool          `help:"Exit when the examples have settled: with 0 if all are Ready and Synced, and with 1 if not."`
	Timeout      time.Duration `default:"2m" help:"How long the examples may take."`
	IstioRelease string        `placeholder:"DIR|ARCHIVE|URL" help:"The Istio release for the example mesh. By default it is downloaded from GitHub, once; if that fails, a built-in stand-in is used."`
	Debug        bool          `help:"Log every reconcile of the provider."`
}

func (*sandboxCommand) Help() string {
	return `It applies the examples, prints their state and a kubeconfig's path, and runs until Ctrl-C. It leaves nothing behind.

Examples:

	# Stay up, to be used with kubectl
	appstack sandbox

	# Only check that the examples settle, with no download of Istio
	appstack sandbox --once --istio-release istio-1.30.3`
}

func (c *sandboxCommand) Run(ctx context.Context) error {
	err := sandbox.Run(ctx, sandbox.Options{Examples: examples.FS, IstioRelease: c.IstioRelease, Once: c.Once, Timeout: c.Timeout, Debug: c.Debug, Out: os.Stdout})
	switch {
	case ctx.Err() == nil || err == nil:
		return err
	case c.Once:
		return errors.New("interrupted")
	default:
		return nil
	}
}
