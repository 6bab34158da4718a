// Package cluster embeds what an administrator applies beside the package.
package cluster

import "embed"

// RBAC holds the rights for the provider's optional abilities.
//
//go:embed rbac-*.yaml
var RBAC embed.FS
