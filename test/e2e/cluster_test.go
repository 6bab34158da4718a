//go:build e2e

// Package e2e installs the package on real Crossplane, with the commands that users type.
// The script run builds what it needs.
package e2e

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/providerappstack/provider-appstack/tools/image"
)

// waitTimeout allows for Crossplane's own polls, of up to a minute each.
const waitTimeout = 4 * time.Minute

// A cluster is the one under test, as its administrator sees it from the checkout's root.
type cluster struct {
	*testing.T

	// host is this machine's address, as pods reach it.
	host, registry string
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{T: t, host: os.Getenv("E2E_HOST"), registry: os.Getenv("E2E_REGISTRY")}
	if os.Getenv("E2E_KUBECONFIG") == "" || c.host == "" {
		t.Fatal("run make e2e; with E2E_KUBECONFIG, also set E2E_HOST to this machine's address as pods reach it")
	}
	if c.registry == "" {
		c.registry = c.serve("5000", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	}
	t.Setenv("KUBECONFIG", os.Getenv("E2E_KUBECONFIG"))
	t.Setenv("REGISTRY", c.registry)
	c.push("standin:e2e", c.image(built("standin"), nil))
	t.Cleanup(func() {
		if t.Failed() {
			out, _ := c.try(`kubectl get pods,providers,functions,managed,composite -A -o wide; kubectl get events -A --field-selector type=Warning | tail -n 25
				kubectl -n crossplane-system logs -l pkg.crossplane.io/provider --tail 25`)
			t.Log(out)
		}
	})
	return c
}

func built(file string) string { return filepath.Join(os.Getenv("E2E_BUILT"), file) }

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) try(script string) (string, error) {
	cmd := exec.CommandContext(context.WithoutCancel(c.Context()), "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir = filepath.Join("..", "..")
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// sh runs a script that must succeed, and returns what it printed.
func (c *cluster) sh(script string) string {
	c.Helper()
	out, err := c.try(script)
	if err != nil {
		c.Fatalf("%s\n%v: %s", script, err, out)
	}
	return out
}

// await repeats a script until it succeeds and prints each of parts.
func (c *cluster) await(script string, parts ...string) {
	c.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(2 * time.Second) {
		out, err := c.try(script)
		for _, part := range parts {
			if !strings.Contains(out, part) {
				err = cmp.Or(err, fmt.Errorf("it does not print %q", part))
			}
		}
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			c.Fatalf("%s\n%v: %s", script, err, out)
		}
	}
}

func (c *cluster) apply(manifest string) {
	c.Helper()
	c.sh("kubectl apply -f - <<EOF\n" + manifest + "\nEOF")
}

func (c *cluster) listen(port string) net.Listener {
	c.Helper()
	l, err := new(net.ListenConfig).Listen(c.Context(), "tcp", net.JoinHostPort(c.host, port))
	c.must(err)
	c.Cleanup(func() { _ = l.Close() })
	return l
}

// serve returns the address at which pods reach a handler.
func (c *cluster) serve(port string, handler http.Handler) string {
	l := c.listen(port)
	go func() { _ = http.Serve(l, handler) }()
	return l.Addr().String()
}

// expose returns the address at which pods reach a simulator, which listens on loopback.
func (c *cluster) expose(url string) string {
	l := c.listen("0")
	_, address, _ := strings.Cut(url, "://")
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for in, err := l.Accept(); err == nil; in, err = l.Accept() {
			out, err := new(net.Dialer).DialContext(c.Context(), "tcp", address)
			if err != nil {
				_ = in.Close()
				continue
			}
			go relay(in, out)
			go relay(out, in)
		}
	}()
	return l.Addr().String()
}

// image returns the image of a binary, with folders added under other paths.
func (c *cluster) image(binary string, folders map[string]string) v1.Image {
	c.Helper()
	program := image.Program{Name: filepath.Base(binary), Arch: runtime.GOARCH, Files: map[string][]byte{}}
	var err error
	program.Binary, err = os.ReadFile(binary)
	c.must(err)
	for to, from := range folders {
		files, _ := fs.Glob(os.DirFS(from), "*")
		for _, file := range files {
			program.Files[to+"/"+file], err = os.ReadFile(filepath.Join(from, file))
			c.must(err)
		}
	}
	img, err := program.Image()
	c.must(err)
	return img
}

func (c *cluster) push(reference string, img v1.Image) {
	c.Helper()
	ref, err := name.ParseReference(c.registry + "/" + reference)
	c.must(err)
	c.must(remote.Write(ref, img))
}

// installCrossplane leaves every managed kind inactive.
func (c *cluster) installCrossplane() {
	c.Helper()
	core := os.Getenv("E2E_CROSSPLANE")
	c.push("crossplane:e2e", c.image(core+"/crossplane", map[string]string{"crds": core + "/cluster/crds", "webhookconfigurations": core + "/cluster/webhookconfigurations"}))
	c.sh(`helm install crossplane "$E2E_CROSSPLANE/cluster/charts/crossplane" --namespace crossplane-system --create-namespace --wait --timeout 4m \
		--set "image.repository=$REGISTRY/crossplane,image.tag=e2e" --set-json 'provider.defaultActivations=[]'`)

	c.must(tarball.WriteToFile(built("function.tar"), name.MustParseReference("function"), c.image(core+"/function-patch-and-transform", nil)))
	c.sh(`cd "$E2E_BUILT"
		crossplane xpkg build --package-root "$E2E_CROSSPLANE/function" --examples-root none --embed-runtime-image-tarball function.tar --package-file function.xpkg
		crossplane xpkg push --package-files function.xpkg "$REGISTRY/function-patch-and-transform:v0.0.1"`)
}

// TestAPodRuns starts a pod, so that the script run can interrupt a node that has containers.
func TestAPodRuns(t *testing.T) {
	c := newCluster(t)
	c.await(`kubectl run standin --image "$REGISTRY/standin:e2e"`)
	c.sh("kubectl wait --for condition=Ready pod/standin --timeout 3m")
}
