package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/providerappstack/provider-appstack/internal/lib/version"
)

type versionCommand struct{}

func (versionCommand) Help() string {
	return `Examples:

	# See which release this program was built from
	appstack version`
}

func (versionCommand) Run(command *kong.Context) error {
	_, err := fmt.Fprintln(command.Stdout, version.Version)
	return err
}
