package main

import (
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

func TestValidate(t *testing.T) {
	const (
		instance = "apiVersion: btp.appstack.crossplane.io/v1alpha1\nkind: ServiceInstance\nmetadata: {name: auth}\nspec:\n  forProvider:\n    servicePlanID: a\n"
		mesh     = "{apiVersion: mesh.appstack.crossplane.io/v1alpha1, kind: ControlPlane, metadata: {name: m}, spec: {forProvider: {version: 1.30.3}}}"
	)
	warned := strings.Replace(instance, "auth}", "auth, annotations: {crossplane.io/pause: a}}", 1)
	for name, tc := range map[string]struct {
		command validateCommand
		stdin   string
		want    outcome
	}{
		"Valid":      {validateCommand{}, instance, outcome{out: "1 resource checked: 0 errors, 0 warnings."}},
		"NoneOfOurs": {validateCommand{}, "", outcome{out: "none of the provider's resources"}},
		"Warning":    {validateCommand{}, warned, outcome{out: "standard input:3: warning: ServiceInstance default/auth\n"}},
		"Error":      {validateCommand{Namespace: "a"}, instance + "    shard: true\n", outcome{out: "standard input:7: error: ServiceInstance a/auth\n    spec.forProvider.shard: ", err: "exit code 1"}},
		"EmptyJSON":  {validateCommand{Output: output.JSON}, instance, outcome{out: `"items": []`}},
		"JSON":       {validateCommand{Output: output.JSON}, warned, outcome{out: `"severity": "Warning"`}},
		"NoPath":     {validateCommand{Paths: []string{"none.yaml"}}, instance, outcome{err: `"none.yaml" does not exist`}},
		"NoRelease":  {validateCommand{releaseFlag: releaseFlag{Release: "none"}}, mesh, outcome{out: "--release none does not exist", err: "exit code 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			tc.command.Filename = []string{input.Stdin}
			tc.want.check(t, tc.stdin, tc.command.run)
		})
	}
}
