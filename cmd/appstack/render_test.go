package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
)

const (
	operator     = "kind: IstioOperator\nspec:\n  profile: empty\n  components:\n    ingressGateways:\n    - name: edge\n"
	controlPlane = "kind: ControlPlane\nspec:\n  forProvider:\n    istioOperator: {profile: empty, components: {cni: {}}}\n    version: 1.30.3\n"
)

func TestRender(t *testing.T) {
	archive := istiotest.Archive(t, "1.30.3")
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/1.30.3" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(archive)
	}))
	defer mirror.Close()
	placeholders := strings.NewReplacer("CURRENT", istiotest.Folder(t, "1.30.3"), "PREVIOUS", istiotest.Folder(t, "1.29.6"), "MIRROR", mirror.URL)

	scratch := t.TempDir()
	t.Chdir(scratch)
	t.Setenv("HOME", scratch)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(scratch, "cache"))
	for name, content := range map[string]string{
		"istio.tgz": string(archive),
		"iop":       operator,
		"layer":     "spec:\n  hub: example.org/mesh\n",
		"typo":      operator + "      k8s: {replicas: 2}\n",
		"stale":     operator + "      k8s:\n        overlays:\n        - {kind: Service, name: old}\n",
		"both":      operator + "---\n" + controlPlane,
		"many":      strings.Repeat(operator+"---\n", maxInstalls+1),
		"halfBad":   operator + "---\nspec: {profile: none}",
		"pinned":    controlPlane + fmt.Sprintf("    releaseSHA256: %x\n", sha256.Sum256(archive)),
		"mispinned": controlPlane + fmt.Sprintf("    releaseSHA256: %x\n", sha256.Sum256(nil)),
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	// out, notes and err are the fields of an outcome.
	cases := map[string]struct{ args, out, notes, err string }{
		"Folder":        {args: "-f iop --release PREVIOUS", out: "image: docker.io/istio/proxyv2:1.29.6\n"},
		"Archive":       {args: "-f pinned --release istio.tgz", out: "---\n# Component: Cni\napiVersion: v1\n"},
		"URL":           {args: "-f iop --release MIRROR/1.30.3", out: "proxyv2:1.30.3"},
		"URLPattern":    {args: "-f pinned --release MIRROR/{version}", out: "install-cni:1.30.3"},
		"NoVersion":     {args: "-f iop --release MIRROR/{version}", out: "proxyv2:1.30.3", notes: "using Istio 1.30.3"},
		"StandardInput": {args: "-f - --release CURRENT", out: "# Component: edge"},
		"Layers":        {args: "-f iop -f layer --release CURRENT", out: "example.org/mesh/proxyv2"},
		"TwoInAFile":    {args: "-f both --release CURRENT", out: "  minReplicas: 1\n  scaleTargetRef:\n    apiVersion: apps/v1\n    kind: Deployment\n    name: edge\n---\n# Component: Cni"},
		"GKE":           {args: "-f both --release CURRENT --kube-version 1.34.1-gke.1", out: "namespace: kube-system"},
		"OtherVersion":  {args: "-f pinned --release PREVIOUS --istio-version 1.29.6", out: "install-cni:1.29.6", notes: "releaseSHA256 is not checked"},
		"PinnedFolder":  {args: "-f pinned --release CURRENT", out: "kind: DaemonSet", notes: "is a folder"},
		"StaleOverlay":  {args: "-f stale --release CURRENT", out: "kind: Service", notes: "warning: stale:9: components.ingressGateways[0].k8s.overlays[0]: matches nothing"},
		"Forced":        {args: "-f typo --release CURRENT --force", out: "kind: Deployment", notes: "warning: typo:7: "},
		"Invalid":       {args: "-f typo --release CURRENT", err: "typo:7: components.ingressGateways[0].k8s.replicas: unknown field; check its spelling and indentation\nTo render it as it is, add --force."},
		"AllOrNothing":  {args: "-f halfBad --release CURRENT", err: "halfBad:8: profile: the release has no profile"},
		"WrongDigest":   {args: "-f mispinned --release istio.tgz", err: "cannot use istio.tgz: the archive's SHA-256 is"},
		"WrongRelease":  {args: "-f pinned --release PREVIOUS", err: "the release is Istio 1.29.6"},
		"NoSuchVersion": {args: "-f iop --release MIRROR/{version} --istio-version 1.99.0", err: "HTTP 404"},
		"NoSuchRelease": {args: "-f iop --release 1.30.3", err: "or a version as --istio-version"},
		"OtherScheme":   {args: "-f iop --release oci://charts", err: "not an http or https URL"},
		"NoSuchFile":    {args: "-f absent --release CURRENT", err: "absent"},
		"TooMany":       {args: "-f many --release CURRENT", err: "more than the limit of 20"},
		"LayerOfTwo":    {args: "-f iop -f both --release CURRENT", err: "must hold one"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var command renderCommand
			args := strings.Fields(tc.args)
			for i := range args {
				args[i] = placeholders.Replace(args[i])
			}
			if _, err := kong.Must(&command).Parse(args); err != nil {
				t.Fatal(err)
			}
			outcome{tc.out, tc.notes, tc.err}.check(t, operator, command.run)
		})
	}
}
