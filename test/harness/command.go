package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// builds compile each command once for a package's tests.
var builds = map[string]func() error{
	"provider": sync.OnceValue(func() error { return build("provider") }),
	"appstack": sync.OnceValue(func() error { return build("appstack") }),
}

func build(name string) error {
	// Without symbols it links in half the time, and stack traces do not need them.
	args := []string{"build", "-ldflags=-s -w", "-o", scratch + "/"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	args = append(args, "github.com/providerappstack/provider-appstack/cmd/"+name)
	if out, err := exec.CommandContext(context.Background(), "go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build %s: %w\n%s", name, err, out)
	}
	return nil
}

// Command returns one of the project's commands, with no AWS or OTel settings from the
// machine. It has the race detector if the tests do.
func Command(name string, args ...string) (*exec.Cmd, error) {
	if err := builds[name](); err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(scratch, name), args...) //nolint:gosec,noctx // Our own program, which the test ends.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "AWS_") || strings.HasPrefix(v, "OTEL_") })
	cmd.Env = append(cmd.Env, "AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	return cmd, nil
}
