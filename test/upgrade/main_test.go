//go:build upgrade

// Package upgrade checks today's build against each commit in releases.txt: what that
// release stored is still read, and what it offered is still there. See docs/development/releases.md.
package upgrade

import (
	"os"
	"testing"

	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, nil)) }

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
