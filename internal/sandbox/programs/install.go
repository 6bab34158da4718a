package programs

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// complete marks an install that was not interrupted.
const complete = ".complete"

func (f *Finder) condaDirs(env string) []string {
	if _, err := os.Stat(filepath.Join(f.Cache, env, complete)); err != nil {
		return nil
	}
	return []string{filepath.Join(f.Cache, env, "bin")}
}

func (f *Finder) conda(ctx context.Context, env string, packages ...string) error {
	micromamba := f.find("micromamba", nil)
	if micromamba == "" {
		return errors.New("micromamba is not on PATH")
	}
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if f.condaDirs(env) != nil {
		return nil
	}

	prefix := filepath.Join(f.Cache, env)
	f.say("Installing %s from conda-forge into %s. This happens once.", strings.Join(packages, ", "), prefix)
	if err := os.RemoveAll(prefix); err != nil {
		return errors.Wrap(err, "cannot remove an unfinished install")
	}
	args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...)
	cmd := exec.CommandContext(ctx, micromamba, args...) //nolint:gosec // The user's own micromamba.
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return errors.Wrapf(err, "micromamba said %q", text.Shorten(string(out), 500))
	}
	return errors.Wrap(os.WriteFile(filepath.Join(prefix, complete), nil, 0o600), "cannot finish the install")
}

func (f *Finder) downloaded() []string {
	dirs, _ := filepath.Glob(filepath.Join(f.Cache, "envtest", "*"))
	return dirs
}

func (f *Finder) download(ctx context.Context) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, ok := f.kubernetes(); ok {
		return nil
	}
	final := filepath.Join(f.Cache, "envtest")
	f.say("Downloading envtest's etcd and kube-apiserver %s into %s. This happens once.", kubernetesVersion, final)

	partial := final + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return errors.Wrap(err, "cannot remove an unfinished download")
	}
	// envtest downloads only as the first part of Start. A port that cannot exist
	// makes the rest fail at once, before any process is left to clean up.
	env := &envtest.Environment{
		UseExistingCluster:           new(false),
		DownloadBinaryAssets:         true,
		DownloadBinaryAssetsVersion:  kubernetesVersion,
		DownloadBinaryAssetsIndexURL: f.IndexURL,
		BinaryAssetsDirectory:        partial,
		ControlPlane: envtest.ControlPlane{Etcd: &envtest.Etcd{
			URL:     &url.URL{Scheme: "http", Host: "127.0.0.1:-1"},
			DataDir: filepath.Join(partial, ".data"),
		}},
	}
	done := make(chan error, 1)
	go func() {
		_, err := env.Start()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-done:
	}
	// envtest names the programs only after it has checked and unpacked them all.
	if env.ControlPlane.KubectlPath == "" {
		return errors.Wrap(err, "the download failed")
	}
	if err := os.RemoveAll(final); err != nil {
		return errors.Wrap(err, "cannot remove a damaged download")
	}
	return errors.Wrap(os.Rename(partial, final), "cannot finish the download")
}

// lock keeps two processes, such as two packages' tests, from installing at once.
func (f *Finder) lock(ctx context.Context) (func(), error) {
	if err := os.MkdirAll(f.Cache, 0o750); err != nil {
		return nil, errors.Wrap(err, "cannot create the cache folder")
	}
	file, err := os.Create(filepath.Join(f.Cache, ".lock"))
	if err != nil {
		return nil, errors.Wrap(err, "cannot lock the cache folder")
	}
	unlock := func() { _ = file.Close() }
	err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(context.Context) (bool, error) { return tryLock(file) })
	if err != nil {
		unlock()
		return nil, errors.Wrap(err, "cannot lock the cache folder")
	}
	return unlock, nil
}
