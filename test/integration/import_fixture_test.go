package integration

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

// An imported is what appstack import printed.
type imported struct {
	*harness.Env

	manifests []*unstructured.Unstructured
	out, err  string
}

func runImport(e *harness.Env, stdin string, args ...string) imported {
	e.Helper()
	var out, notes bytes.Buffer
	cmd := e.Command("appstack", append([]string{"import"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &notes
	if err := cmd.Run(); err != nil {
		e.Fatalf("appstack import %q: %v\n%s", args, err, &notes)
	}
	manifests, err := sandbox.Decode(out.Bytes())
	e.Must(err)
	return imported{e, manifests, out.String(), notes.String()}
}

// importLive imports the test's namespace, for the test's config.
func importLive(e *harness.Env, args ...string) imported {
	e.Helper()
	return runImport(e, "", append(args, "--kubeconfig", e.Kubeconfig, "-n", e.Namespace, "--provider-config", e.Namespace)...)
}

// apply gives the manifests to the test's provider.
func (i imported) apply() {
	i.Helper()
	for _, u := range i.manifests {
		meta.AddLabels(u, map[string]string{harness.Label: i.Namespace})
	}
	i.Must(sandbox.Apply(i.Context(), i.Client, i.manifests...))
}

// These match the printed commands, but for those that need the old controller's Deployment or webhooks, or the checkout.
var (
	releaseCommand = regexp.MustCompile(`(?m)^ +kubectl (get|(-n \S+ )?(annotate|patch|delete) (secret|\w+\.\S+)) .*$`)
	anyCommand     = regexp.MustCompile(`(?m)^ +kubectl .*$`)
)

const applyStep = "Apply the file that you saved"

// release runs the printed commands that read the dry run and act on the old objects. There must be so many.
func (i imported) release(want int) {
	i.Helper()
	before, _, _ := strings.Cut(i.err, applyStep)
	i.run(releaseCommand.FindAllString(before, -1), want)
}

// finish runs the printed commands that follow the applying of the manifests. There must be so many.
func (i imported) finish(want int) {
	i.Helper()
	_, after, _ := strings.Cut(i.err, applyStep)
	i.run(anyCommand.FindAllString(after, -1), want)
}

func (i imported) run(commands []string, want int) {
	i.Helper()
	i.Check(harness.Diff("commands in\n"+i.err, want, len(commands)))
	shell := exec.CommandContext(i.Context(), "sh", "-ec", strings.Join(commands, "\n"))
	shell.Env = append(os.Environ(), "KUBECONFIG="+i.Kubeconfig, "KUBECACHEDIR="+i.TempDir(), "PATH="+filepath.Dir(harness.Kubectl(i))+":"+os.Getenv("PATH"))
	if output, err := shell.CombinedOutput(); err != nil {
		i.Fatalf("%v: %s", err, output)
	}
}

// runKubectl returns what kubectl prints.
func runKubectl(e *harness.Env, args ...string) string {
	e.Helper()
	output, err := exec.CommandContext(e.Context(), harness.Kubectl(e), append(args, "--kubeconfig", e.Kubeconfig, "--cache-dir", e.TempDir())...).Output()
	e.Must(err)
	return string(output)
}

// tryCreate has the API server judge a manifest as if it were in the test's namespace.
func tryCreate(e *harness.Env, u *unstructured.Unstructured) error {
	u = u.DeepCopy()
	if u.GetNamespace() != "" {
		u.SetNamespace(e.Namespace)
	}
	return client.IgnoreAlreadyExists(e.Client.Create(e.Context(), u, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)))
}

// installing keeps parallel tests from creating the same CRD at once.
var installing sync.Mutex

// installKind serves another project's namespaced kind. With no schema it takes any fields, status included.
func installKind(e *harness.Env, apiVersion, kind string, schema *apiextensionsv1.JSONSchemaProps) {
	e.Helper()
	installing.Lock()
	defer installing.Unlock()
	if schema == nil {
		schema = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	}
	group, version, _ := strings.Cut(apiVersion, "/")
	plural := strings.ToLower(kind) + "s"
	e.Must(e.Install(&apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
				{Name: version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schema}},
			},
		},
	}))
}

// dataFiles returns the files of a folder of other projects' manifests.
func dataFiles(e *harness.Env, folder string) []string {
	e.Helper()
	dir := needs.Data(e, folder)
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil || len(files) == 0 {
		e.Fatalf("%s has no manifests: %v", dir, err)
	}
	return files
}
