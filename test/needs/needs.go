// Package needs gives tests what is not part of the repository: other projects'
// files, and programs that no package registry has. A test that lacks one is
// skipped with a reason, and the Makefile's test targets end with those reasons.
package needs

import (
	"os"
	"path/filepath"
	"testing"
)

// lacksData is in the output of each test that would check more with the data.
// .ci/test-with-data finds those tests by it, and runs them again with the data.
const lacksData = "needs other projects' files"

// Data returns the path of a file or folder of other projects. It skips the test
// on a machine that has no such files.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	folder, found := DataFolder()
	if !found {
		tb.Skipf("%s (%s); set TEST_DATA to their folder", lacksData, name)
	}
	return filepath.Join(folder, name)
}

// OptionalData is Data for a test that checks less without the files.
func OptionalData(tb testing.TB, name string) (path string, found bool) {
	tb.Helper()
	folder, found := DataFolder()
	if !found {
		tb.Logf("part of this test %s (%s)", lacksData, name)
	}
	return filepath.Join(folder, name), found
}

// DataFolder returns TEST_DATA, or else ../shared/data beside the checkout. TEST_DATA=none
// hides the data. Any other value counts as found, so that a wrong path fails the tests.
func DataFolder() (folder string, found bool) {
	if folder := os.Getenv("TEST_DATA"); folder != "" {
		return folder, folder != "none"
	}
	folder = filepath.Join(Checkout(), "..", "shared", "data")
	_, err := os.Stat(folder)
	return folder, err == nil
}

// Checkout returns the root of the repository. Tests run in a folder below it.
func Checkout() string {
	folder, _ := os.Getwd()
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

// Path returns the path that an environment variable gives for a program, or for
// its source. If the variable is not set it skips the test, in CI too.
func Path(tb testing.TB, variable, what string) string {
	tb.Helper()
	path := os.Getenv(variable)
	if path == "" {
		tb.Skipf("not run: set %s to the path of %s", variable, what)
	}
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) { //nolint:gosec // Whoever runs the tests names the path.
		tb.Fatalf("%s is %q; set it to the absolute path of %s", variable, path, what)
	}
	return path
}
