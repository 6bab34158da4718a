// Package programs finds the programs that the sandbox runs, and installs them
// if it must.
package programs

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pkg/errors"
)

// kubernetesVersion is the release series that is installed.
const kubernetesVersion = "1.34"

// Kubernetes holds the paths of a control plane's programs.
type Kubernetes struct {
	Etcd      string
	APIServer string
	// ControllerManager and Kubectl are empty if they were not found.
	ControllerManager string
	Kubectl           string
}

// A Finder looks for programs.
type Finder struct {
	// Dirs are searched in order, before the cache.
	Dirs []string
	// Cache is where programs are installed.
	Cache string
	// IndexURL lists envtest's archives. Empty, it is envtest's own.
	IndexURL string
	// Progress is told about installs.
	Progress io.Writer
}

// NewFinder returns a Finder for KUBEBUILDER_ASSETS, PATH and the user's cache.
func NewFinder(progress io.Writer) (*Finder, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, errors.Wrap(err, "cannot find a cache folder; set HOME")
	}
	return &Finder{
		Dirs:     append([]string{os.Getenv("KUBEBUILDER_ASSETS")}, filepath.SplitList(os.Getenv("PATH"))...),
		Cache:    filepath.Join(cache, "appstack"),
		Progress: progress,
	}, nil
}

// Kubernetes returns a control plane's programs. If they are nowhere, it installs
// them with micromamba or, failing that, by envtest's download.
func (f *Finder) Kubernetes(ctx context.Context) (Kubernetes, error) {
	if k, ok := f.kubernetes(); ok {
		return k, nil
	}
	err := f.conda(ctx, "kubernetes", "etcd", "kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion)
	if k, ok := f.kubernetes(); ok || ctx.Err() != nil {
		return k, ctx.Err()
	}
	f.say("Cannot install from conda-forge: %v", err)

	err = f.download(ctx)
	if k, ok := f.kubernetes(); ok || ctx.Err() != nil {
		return k, ctx.Err()
	}
	return Kubernetes{}, errors.Errorf("cannot find or install etcd and kube-apiserver (%v); put both on PATH or in the folder that KUBEBUILDER_ASSETS names, or install micromamba", err)
}

func (f *Finder) kubernetes() (Kubernetes, bool) {
	dirs := append(f.condaDirs("kubernetes"), f.downloaded()...)
	k := Kubernetes{
		Etcd:              f.find("etcd", dirs),
		APIServer:         f.find("kube-apiserver", dirs),
		ControllerManager: f.find("kube-controller-manager", dirs),
		Kubectl:           f.find("kubectl", dirs),
	}
	return k, k.Etcd != "" && k.APIServer != ""
}

// Program returns the path of one program, which it installs from the given
// conda-forge packages if it is nowhere.
func (f *Finder) Program(ctx context.Context, name string, packages ...string) (string, error) {
	if path := f.find(name, f.condaDirs(name)); path != "" {
		return path, nil
	}
	err := f.conda(ctx, name, packages...)
	if path := f.find(name, f.condaDirs(name)); path != "" {
		return path, nil
	}
	return "", errors.Errorf("%s is not on PATH, and cannot be installed: %v", name, err)
}

func (f *Finder) find(name string, cached []string) string {
	for _, dirs := range [][]string{f.Dirs, cached} {
		for _, dir := range dirs {
			if dir == "" {
				continue
			}
			// Absolute, because the programs run in another folder.
			if path, err := filepath.Abs(filepath.Join(dir, name)); err == nil {
				if _, err := exec.LookPath(path); err == nil {
					return path
				}
			}
		}
	}
	return ""
}

func (f *Finder) say(format string, args ...any) {
	_, _ = fmt.Fprintf(f.Progress, format+"\n", args...)
}
