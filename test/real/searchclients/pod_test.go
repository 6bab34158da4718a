//go:build real

package searchclients_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A pod runs the container of a recipe's workload as a process. Its mounts are
// folders below root, and it listens on a loopback address of its own.
type pod struct {
	*fixture

	container corev1.Container
	volumes   []corev1.Volume
	root, ip  string
	// command stands in for the image's entry point.
	command []string

	env     []string
	process *process.Process
}

func (f *fixture) newPod(command ...string) *pod {
	f.Helper()
	var spec corev1.PodSpec
	f.Must(tree.Convert(tree.Get[tree.Map](f.workload.Object, "spec.template.spec"), &spec))
	p := &pod{fixture: f, container: spec.Containers[0], volumes: spec.Volumes, root: f.TempDir(), command: command}
	p.ip = fmt.Sprintf("127.%d.%d.1", 1+rand.N(254), rand.N(255))
	p.syncVolumes()
	return p
}

// localize moves the paths and addresses in an argument or a configuration to the pod's own.
func (p *pod) localize(text string) string {
	pairs := []string{"0.0.0.0", p.ip}
	for _, mount := range p.container.VolumeMounts {
		pairs = append(pairs, mount.MountPath, p.root+mount.MountPath)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// syncVolumes brings the mounted ConfigMaps and Secrets up to date.
func (p *pod) syncVolumes() {
	p.Helper()
	for _, mount := range p.container.VolumeMounts {
		folder := p.root + mount.MountPath
		p.Must(os.MkdirAll(folder, 0o700))
		at := slices.IndexFunc(p.volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		for name, content := range p.filesOf(p.volumes[at]) {
			// The kubelet replaces a file, and never writes into it.
			next := filepath.Join(folder, "..next")
			p.Must(os.WriteFile(next, []byte(content), 0o600))
			p.Must(os.Rename(next, filepath.Join(folder, name)))
		}
	}
}

func (p *pod) filesOf(volume corev1.Volume) map[string]string {
	p.Helper()
	switch {
	case volume.Secret != nil:
		return p.secret(volume.Secret.SecretName)
	case volume.ConfigMap != nil:
		config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.observability, Name: volume.ConfigMap.Name}}
		p.Must(p.Reload(config))
		for name, content := range config.Data {
			config.Data[name] = p.localize(content)
		}
		return config.Data
	}
	return nil
}

func (p *pod) secret(name string) map[string]string {
	p.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.observability, Name: name}}
	p.Must(p.Reload(secret))
	return harness.Strings(secret)
}

// start reads the container's variables anew, as the kubelet does at each start.
func (p *pod) start() {
	p.Helper()
	p.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.root}
	for _, variable := range p.container.Env {
		from := variable.ValueFrom.SecretKeyRef
		p.env = append(p.env, variable.Name+"="+p.secret(from.Name)[from.Key])
	}
	started := p.Run(p.commandFor(slices.Concat(p.command, p.container.Args)))
	p.process = started
	p.Cleanup(func() {
		if p.Failed() {
			p.Log(started.Output())
			p.checkNothingWasRefused()
		}
	})
}

func (p *pod) restart() {
	p.Helper()
	p.process.Stop(syscall.SIGTERM)
	p.start()
}

// isLive runs the container's liveness probe.
func (p *pod) isLive() bool { return p.commandFor(p.container.LivenessProbe.Exec.Command).Run() == nil }

func (p *pod) commandFor(words []string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), words[0])
	for _, word := range words[1:] {
		cmd.Args = append(cmd.Args, p.localize(word))
	}
	cmd.Dir, cmd.Env = p.root, p.env
	return cmd
}
