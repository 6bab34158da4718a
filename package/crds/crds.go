// Package crds embeds the generated CustomResourceDefinitions.
package crds

import "embed"

// FS holds one file for each kind.
//
//go:embed *.yaml
var FS embed.FS
