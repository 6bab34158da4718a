package smserver

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// build compiles Service Manager to program, and returns the folder of its SQL migrations.
func build(ctx context.Context, program string) (migrations string, err error) {
	checkout, err := goCommand(ctx, ".", "list", "-m", "-f={{.Dir}}")
	if err != nil {
		return "", err
	}
	module := filepath.Join(checkout, "test", "real", "servicemanager")
	// Without symbols it links in half the time.
	if _, err := goCommand(ctx, module, "build", "-ldflags=-s -w", "-o", program); err != nil {
		return "", err
	}
	library, err := goCommand(ctx, module, "list", "-m", "-f={{.Dir}}", "github.com/Peripli/service-manager")
	return filepath.Join(library, "storage", "postgres", "migrations"), err
}

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...) //nolint:gosec // The arguments are this file's.
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("cannot run %s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
