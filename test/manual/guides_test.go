package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"testing"

	"github.com/providerappstack/provider-appstack/test/needs"
	"github.com/providerappstack/provider-appstack/test/pages"
)

// accountFiles writes the sandbox's own credentials to the files that a reader would bring.
const accountFiles = `SERVICE_KEY=service-key.json REMOTE_KUBECONFIG=remote.kubeconfig
kubectl -n crossplane-system get secret service-manager -o go-template \
  --template '{ {{range $key, $value := .data}}"{{$key}}": {{base64decode $value | printf "%q"}}, {{end}} }' |
  sed 's/, *}$/}/' >"$SERVICE_KEY"
kubectl config view --minify --flatten >"$REMOTE_KUBECONFIG"`

// awaitProtectionPolicy does the waiting that the page leaves to its reader, on another resource.
const awaitProtectionPolicy = `kubectl apply -f cluster/admission-protected.yaml
kubectl -n team-a annotate fargateprofile/batch appstack.crossplane.io/protected=true
while kubectl -n team-a delete fargateprofile/batch --dry-run=server; do sleep 0.2; done`

// guides share one sandbox, in this order. Each creates resources of its own, so any may be left out.
var guides = []page{
	{path: "docs/guides/end-a-leak.md"},
	{path: "docs/guides/onboarding.md"},
	{path: "docs/guides/share-a-target.md"},
	{path: "docs/guides/search-clients.md"},
	{path: "docs/guides/rotate-credentials.md"},
	{path: "docs/guides/check-pull-requests.md"},
	{
		path:   "docs/guides/connect-accounts.md",
		before: accountFiles,
		skip:   map[string]string{"$AWS_KEYS": "the provider would log in at the real AWS"},
	},
	{
		path:      "docs/guides/protection.md",
		before:    awaitProtectionPolicy,
		exitCodes: map[string]int{"--dry-run=server": 1},
	},
}

// otherGuides has patterns for the guides that TestGuides does not follow, with the reason.
var otherGuides = map[string]string{
	"install.md":      "needs Crossplane and a registry; test/e2e installs the package in the same way",
	"compositions.md": "needs Crossplane; test/e2e applies the same files, and runs the command that prints names",
	"migration.md":    "run by migrate_test.go",
	"migrate-*.md":    "run by migrate_test.go",
	"adopt-*.md":      "run by migrate_test.go",
	"canary.md":       "run by migrate_test.go",
}

func TestGuides(t *testing.T) {
	t.Parallel()
	needControllerManager(t)
	s := startSandbox(t)
	s.setUp += "\nSEARCH_ADDRESS=" + s.searchAddress(t)
	for _, guide := range guides {
		t.Run(path.Base(guide.path), func(t *testing.T) {
			s.follow(t, guide)
			s.validateSkippedManifests(t, guide)
		})
	}
}

// searchAddress returns the address of the simulated search cluster, which a reader takes from the hints.
func (s *sandbox) searchAddress(t *testing.T) string {
	t.Helper()
	hint := regexp.MustCompile(`--connect-to ::(\S+)`).FindStringSubmatch(s.output)
	if hint == nil {
		t.Fatalf("the sandbox printed no address of a search cluster:\n%s", s.output)
	}
	return hint[1]
}

// validateSkippedManifests makes a dry run of the manifests in the blocks that follow leaves out.
func (s *sandbox) validateSkippedManifests(t *testing.T, p page) {
	t.Helper()
	for text := range p.skip {
		for _, step := range pages.Steps(t, p.path) {
			manifests := pages.Manifests(step.Commands)
			if manifests == "" || !containing(text)(step) {
				continue
			}
			if err := s.runShell(t, s.setUp+"\nkubectl apply --dry-run=server -f - <<EOF\n"+manifests+"EOF"); err != nil {
				t.Errorf("%s:%d: %v", p.path, step.Line, err)
			}
		}
	}
}

func TestEveryGuideWithCommandsIsRun(t *testing.T) {
	files, err := fs.Glob(os.DirFS(needs.Checkout()), "docs/guides/*.md")
	if err != nil || len(files) == 0 {
		t.Fatalf("cannot find the guides: %v", err)
	}
	for _, file := range files {
		followed := slices.ContainsFunc(guides, func(p page) bool { return p.path == file })
		hasCommands := len(pages.Steps(t, file)) > 0
		if hasCommands && !followed && !isOtherGuide(t, file) {
			t.Errorf("no test runs the commands of %s; add it to guides, or to otherGuides with a reason", file)
		}
	}
}

func isOtherGuide(t *testing.T, file string) bool {
	t.Helper()
	for pattern := range otherGuides {
		matches, err := path.Match(pattern, path.Base(file))
		must(t, err)
		if matches {
			return true
		}
	}
	return false
}
