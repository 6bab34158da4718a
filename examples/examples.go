// Package examples embeds the example manifests, which the sandbox applies.
package examples

import "embed"

// FS holds the examples, in a folder for each API group.
//
//go:embed */*.yaml
var FS embed.FS
