package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"
)

// hints takes the kubeconfig, the folder of programs, the search server's address and a file to write.
// Its commands have no comments between them, since zsh takes none at its prompt.
const hints = `The sandbox is up. To get kubectl and appstack for it, paste this line into another terminal:

  export KUBECONFIG=%[1]s PATH=%[2]s:"$PATH"

Then follow docs/tutorial.md, or try some of these.

See what is healthy, and which credentials exist:
  kubectl get managed -A
  appstack status -A
  appstack credentials list -A

Write a ServiceInstance from the catalog, check it, and see what applying it would do:
  appstack catalog destination -n team-a -o yaml > %[4]s
  appstack validate -f %[4]s
  appstack plan -f %[4]s

Replace a Fargate profile. The new one becomes ACTIVE before the old one goes:
  kubectl -n team-a patch fargateprofile batch --type merge -p '{"spec":{"forProvider":{"selectors":[{"namespace":"jobs"}]}}}'
  kubectl -n team-a get fargateprofile batch -o wide --watch

Use a search credential. Its own indices answer, and another team's do not:
  key() { kubectl -n team-a get secret shop-logs -o go-template="{{index .data \"$1\" | base64decode}}"; }
  search() { curl --connect-to ::%[3]s --cacert <(key ca.crt) -u "$(key username):$(key password)" "$(key url)/$1/_search"; }
  search team-a.orders; search team-b.orders

Delete a part of the mesh, and see it repaired:
  kubectl -n istio-system delete service istiod-stable; kubectl -n istio-system get services

Let go of a profile, and find it again:
  kubectl -n team-a patch fargateprofile apps --type merge -p '{"spec":{"managementPolicies":["Observe"]}}'
  kubectl -n team-a delete fargateprofile apps
  appstack orphans --config default
`

// printHints tells the user how to use the sandbox. kubectl is empty if none was found.
func printHints(out io.Writer, c *Cluster, sims *simulators, kubectl string) error {
	bin := filepath.Join(c.Dir, "bin")
	if err := linkPrograms(bin, kubectl); err != nil {
		return errors.Wrap(err, "cannot link appstack and kubectl into the sandbox's folder")
	}
	searchAddress := sims.operators.Resolve("logs-es-http.platform.svc:9200")
	say(out, hints, quote(c.Kubeconfig), quote(bin), searchAddress, quote(filepath.Join(c.Dir, "destination.yaml")))
	if kubectl == "" {
		say(out, "kubectl was not found. Install it before you try these.")
	}
	if !c.Collects {
		say(out, "kube-controller-manager was not found, so deleted namespaces stay, and so do the Secrets and usages of deleted resources. The roles view, edit and admin grant nothing.")
	}
	say(out, "The provider's log is %s.", filepath.Join(c.Dir, "provider.log"))
	say(out, "Ctrl-C stops everything and removes the data.")
	return nil
}

// linkPrograms fills a folder for the user's PATH. The programs' own folders will not do:
// this one may have another name, and kubectl's holds much else.
func linkPrograms(folder, kubectl string) error {
	appstack, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	if err := os.Symlink(appstack, filepath.Join(folder, "appstack")); err != nil {
		return err
	}
	if kubectl == "" {
		return nil
	}
	return os.Symlink(kubectl, filepath.Join(folder, "kubectl"))
}

// quote makes a path one word for a shell.
func quote(path string) string {
	if !strings.ContainsAny(path, " '\"$&()*;<>?[]\\|#~!`") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
