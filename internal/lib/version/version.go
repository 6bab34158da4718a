// Package version says which build this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// linked is set by the linker; see the Makefile.
var linked string

// Version is the one that make gave this build, or else the one that go install fetched.
var Version = cmp.Or(linked, moduleVersion(), "dev")

func moduleVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "(devel)" {
		return ""
	}
	return info.Main.Version
}
