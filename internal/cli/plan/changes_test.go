package plan

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestCompare(t *testing.T) {
	cases := map[string]struct {
		before, after string
		want          []string
	}{
		"Same": {"spec: {forProvider: {a: 1}}", "{spec: {forProvider: {a: 1}}, status: {b: 2}}", nil},
		"Selector": {
			"spec: {forProvider: {selectors: [{namespace: apps}]}}", "spec: {forProvider: {selectors: [{namespace: shop}]}}",
			[]string{"selectors[0].namespace: apps -> shop"},
		},
		"ListOfScalars": {"spec: {managementPolicies: ['*']}", "spec: {managementPolicies: [Observe]}", []string{`spec.managementPolicies: ["*"] -> ["Observe"]`}},
		"EmptyText":     {"spec: {forProvider: {tags: {a: x}}}", "spec: {forProvider: {tags: {a: ''}}}", []string{`tags.a: x -> ""`}},
		"Parameters": {
			"spec: {forProvider: {parameters: {a: 1, b: hunter2}}}", "spec: {forProvider: {parameters: {a: 2, c: {d: [hunter3]}}}}",
			[]string{"parameters.a: changed", "parameters.b: removed", "parameters.c.d: added"},
		},
		"Template": {"spec: {forProvider: {}}", "spec: {forProvider: {secretTemplate: hunter2}}", []string{"secretTemplate: added"}},
		"NameOfASecret": {
			"spec: {writeConnectionSecretToRef: {name: a}, forProvider: {secretKey: a}}", "spec: {writeConnectionSecretToRef: {name: b}, forProvider: {secretKey: b}}",
			[]string{"secretKey: a -> b", "spec.writeConnectionSecretToRef.name: a -> b"},
		},
		"FreeFormValues": {
			"spec: {forProvider: {version: 1.30.3}}",
			"spec: {forProvider: {version: 1.30.3, istioOperator: {values: {auth: hunter2, credentials: {a: hunter2}}, meshConfig: {address: 'https://u:hunter2@h'}}, overrides: {x: hunter2}}}",
			[]string{"istioOperator.meshConfig.address: added", "istioOperator.values.auth: added", "istioOperator.values.credentials.a: added", "overrides.x: added"},
		},
		"Mesh": {
			"spec: {forProvider: {}}",
			"spec: {forProvider: {istioOperator: {profile: demo, meshConfig: {defaultConfig: {concurrency: 2, proxyMetadata: {PIN: 1234}}, licence: hunter2}}}}",
			[]string{
				"istioOperator.meshConfig.defaultConfig.concurrency: none -> 2", "istioOperator.meshConfig.defaultConfig.proxyMetadata.PIN: added",
				"istioOperator.meshConfig.licence: added", "istioOperator.profile: none -> demo",
			},
		},
		"Annotations": {
			"metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}",
			"metadata: {annotations: {appstack.crossplane.io/rotate: '1', example.com/token: hunter2}, labels: {team: a}}",
			[]string{"metadata.annotations[appstack.crossplane.io/rotate]: none -> 1", "metadata.annotations[example.com/token]: added", "metadata.labels[team]: none -> a"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			before, _ := yaml.YAMLToJSON([]byte(tc.before))
			after, _ := yaml.YAMLToJSON([]byte(tc.after))
			changes, err := compare(before, after)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, c := range changes {
				got = append(got, c.String())
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
