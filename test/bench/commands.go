package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pkg/errors"
)

// editedBinding is a manifest of the workload's binding, with new parameters.
const editedBinding = `---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata:
  name: %[1]s
  namespace: %[2]s
spec:
  writeConnectionSecretToRef: {name: %[1]s}
  forProvider:
    serviceInstanceRef: {name: %[3]s}
    parameters: {role: auditor}
    rotation: {every: 30d, overlap: 48h}
`

// commands times validate and plan on a tenth of the size, and on the size. Every binding is
// Ready and is edited, so the plan makes a dry run and finds a rotation for each.
func (b *bench) commands(ctx context.Context) error {
	took := map[string][]time.Duration{}
	for _, n := range []int{b.Size / 10, b.Size} {
		err := b.withStage(ctx, newBindings(), func(s *stage) error {
			if err := s.bringToReady(ctx, n); err != nil {
				return err
			}
			var manifests strings.Builder
			for i := range n {
				fmt.Fprintf(&manifests, editedBinding, nameOf(i), namespace, instanceName)
			}
			file := filepath.Join(s.Dir, "bindings.yaml")
			if err := os.WriteFile(file, []byte(manifests.String()), 0o600); err != nil {
				return err
			}
			for command, summary := range map[string]string{"validate": fmt.Sprint(n, " resources checked"), "plan": fmt.Sprint(n, " to rotate.")} {
				d, err := s.timeCommand(ctx, summary, command, "-f", file)
				if err != nil {
					return err
				}
				took[command] = append(took[command], d)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	b.atMost(fmt.Sprintf("validate: %d resources", b.Size), took["validate"][1].Seconds(), 2, "s")
	b.atMost(fmt.Sprintf("plan: %d edited resources", b.Size), took["plan"][1].Seconds(), 10, "s")
	for _, command := range []string{"validate", "plan"} {
		b.atMost(command+": time for ten times the input", took[command][1].Seconds()/took[command][0].Seconds(), 11, "times")
	}
	return nil
}

func (s *stage) bringToReady(ctx context.Context, n int) error {
	if err := s.populate(ctx, n); err != nil {
		return err
	}
	if _, err := s.start(ctx, ours); err != nil {
		return err
	}
	if err := s.awaitReady(ctx, n); err != nil {
		return err
	}
	return sleep(ctx, settle)
}

// timeCommand runs appstack, and fails unless that prints the summary.
func (s *stage) timeCommand(ctx context.Context, summary string, args ...string) (time.Duration, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bench.bin, "appstack"), args...) //nolint:gosec // Our own program.
	cmd.Env = []string{"KUBECONFIG=" + s.Kubeconfig}
	began := time.Now()
	// A plan with changes exits with 1.
	out, err := cmd.CombinedOutput()
	if !strings.Contains(string(out), summary) {
		return 0, errors.Errorf("appstack %s (%v) did not print %q, but:\n%.2000s", args[0], err, summary, out)
	}
	return time.Since(began), nil
}
