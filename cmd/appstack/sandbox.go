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
	Once         bool          `help:"Exit with 0 as soon as all examples are Ready and Synced, or with 1 after --timeout."`
	Timeout      time.Duration `default:"2m" help:"How long to wait for the examples to become Ready and Synced."`
	IstioRelease string        `placeholder:"DIR|ARCHIVE|URL" help:"The Istio release for the example mesh: a folder, an archive or a URL. By default it is downloaded from GitHub and cached. If a download fails, the sandbox uses a built-in stand-in for Istio."`
	Debug        bool          `help:"Write every reconcile to the provider's log."`
}

func (*sandboxCommand) Help() string {
	return `The sandbox starts etcd, kube-apiserver, the provider, and simulators of AWS, SAP BTP, the search operators and Istio's pods. It applies example resources, and prints their state and the path of a kubeconfig. Ctrl-C stops everything and removes the data.

If etcd and kube-apiserver are not on the PATH, the first run installs them in your cache folder.

Examples:

	# Start the sandbox, and use it with kubectl from another terminal
	appstack sandbox

	# Check that the examples become Ready, with an Istio release on disk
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
