package main

import (
	"bytes"
	"cmp"
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/pkg/errors"
)

const (
	istioVersion = "1.30.3"
	renderRuns   = 7

	defaultProfile = "{apiVersion: install.istio.io/v1alpha1, kind: IstioOperator, spec: {profile: default}}\n"
)

// istioRelease returns the folder of the real release, or "" if the test data lacks it.
func istioRelease() string {
	folder, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("TEST_DATA"), "../shared/data"), "istio", "releases", "istio-"+istioVersion))
	if err == nil {
		_, err = os.Stat(folder)
	}
	if err != nil {
		return ""
	}
	return folder
}

// render times appstack and istioctl in turns, on the default profile and the same release folder.
func (b *bench) render(ctx context.Context) error {
	istioctl, release := os.Getenv("ISTIOCTL"), istioRelease()
	if istioctl == "" || release == "" {
		log.Printf("Skipping render: set ISTIOCTL to istioctl %s, and TEST_DATA to a folder with its release", istioVersion)
		return nil
	}
	// istioctl gets no cluster, and none of the user's settings.
	spec, kubeconfig := filepath.Join(b.bin, "spec.yaml"), filepath.Join(b.bin, "kubeconfig")
	for file, content := range map[string]string{spec: defaultProfile, kubeconfig: ""} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
	}
	commands := [][]string{
		{filepath.Join(b.bin, "appstack"), "render", "-f", spec, "--release", release},
		{istioctl, "manifest", "generate", "-f", spec, "--manifests", filepath.Join(release, "manifests")},
	}
	var took, cpu [2][]float64
	for range renderRuns {
		for i, args := range commands {
			cmd := exec.CommandContext(ctx, args[0], args[1:]...) //nolint:gosec // The user names istioctl.
			cmd.Env = []string{"HOME=" + b.bin, "KUBECONFIG=" + kubeconfig}
			began := time.Now()
			out, err := cmd.CombinedOutput()
			if err != nil || !bytes.Contains(out, []byte("kind: CustomResourceDefinition")) {
				return errors.Errorf("%s (%v) did not print a mesh, but:\n%.2000s", args[0], err, out)
			}
			took[i] = append(took[i], time.Since(began).Seconds())
			cpu[i] = append(cpu[i], (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
		}
	}
	b.withoutTarget("render: appstack", median(took[0]), "s")
	b.withoutTarget("render: istioctl", median(took[1]), "s")
	b.withoutTarget("render: CPU over istioctl's", median(cpu[0])/median(cpu[1]), "times")
	b.atMost("render: time over istioctl's", median(took[0])/median(took[1]), 0.5, "times")
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
