package main

import (
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"

	"github.com/providerappstack/provider-appstack/internal/cli/importer"
)

const searchCluster = `apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: logs, namespace: a}
spec: {version: 9.1.0, nodeSets: [{name: hot, count: 3}]}
`

func TestImport(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "absent")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(searchCluster, "\n", "\r\n"))
	for _, name := range []string{"dir", "kindless"} {
		if err := os.Mkdir(name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range map[string]string{
		"dir/logs.yaml":   searchCluster,
		"dir/values.yaml": "replicas: 2",
		"kindless/a.yaml": strings.Replace(searchCluster, "kind:", "Kind:", 1),
		"windows":         utf16,
		"iop":             operator,
		"empty":           "# nothing\n",
		"halfBad":         searchCluster + "---\n" + strings.Replace(searchCluster, "count: 3", "count: many", 1),
		"broken":          searchCluster + "\tstatus: {}",
		"secret":          "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: hunter2}}",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	const steps = "Take over in this order"
	cases := map[string]outcome{
		"-f dir/logs.yaml":                    {out: "  managementPolicies:\n  - Observe\n", notes: steps},
		"--manage":                            {out: "  managementPolicies:\n  - '*'\n", notes: steps},
		"-f - -f iop --istio-version 1.29.6":  {out: "version: 1.29.6", notes: "rbac-mesh.yaml -f cluster/rbac-search.yaml"},
		"dir":                                 {out: "kind: SearchCluster", notes: "note: dir/values.yaml:1: skipped"},
		"windows":                             {out: "kind: SearchCluster", notes: steps},
		"iop -n platform":                     {out: "name: iop\n  namespace: platform", notes: "warning: iop:1: IstioOperator: has no tag of Istio 1.24 or later"},
		"--provider-config prod":              {out: "kind: ClusterProviderConfig\n    name: prod", notes: steps},
		"--provider-config providerconfig/my": {out: "kind: ProviderConfig\n    name: my", notes: steps},
		"secret":                              {notes: "Secret s: skipped, since this kind is not imported\nappstack: there is nothing to import"},
		"dir/values.yaml":                     {err: "dir/values.yaml:1: this is not a Kubernetes resource"},
		"kindless":                            {err: "kindless/a.yaml:1: a resource of elasticsearch.k8s.elastic.co needs a kind"},
		"halfBad":                             {err: "halfBad:9: Elasticsearch a/logs: spec.nodeSets[0].count: must be a whole number"},
		"broken":                              {err: "broken:5: not valid YAML"},
		"empty":                               {err: "empty: there is no resource in it"},
		"absent":                              {err: "absent: no such file"},
		"iop --cluster":                       {err: "not both"},
		"--cluster":                           {err: "there is no kubeconfig"},
		"-n Team_A":                           {err: "--namespace:"},
		"--owner-id a/b":                      {err: "--owner-id:"},
		"--istio-version 1.22.2":              {err: "--istio-version: Istio 1.22.2 is too old"},
		"--provider-config Secret/a":          {err: "--provider-config:"},
	}
	for args, want := range cases {
		t.Run(args, func(t *testing.T) {
			var command importCommand
			if _, err := kong.Must(&command).Parse(strings.Fields(args)); err != nil {
				t.Fatal(err)
			}
			want.check(t, searchCluster, command.run)
		})
	}
}

func TestCommandsNameTheClusterThatWasRead(t *testing.T) {
	command := importCommand{Kubeconfig: "Jo's config", Context: "prod"}
	result := &importer.Result{Manifests: []importer.Manifest{{}}, Steps: []importer.Step{{Commands: []string{"kubectl delete x"}}}}
	var notes strings.Builder
	report(console{err: &notes}, result, command.cluster().kubectlFlags())
	if want := `kubectl delete x --kubeconfig 'Jo'\''s config' --context 'prod'` + "\n"; !strings.HasSuffix(notes.String(), want) {
		t.Errorf("want %q at the end of:\n%s", want, &notes)
	}
}
