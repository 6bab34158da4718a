package validate

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// manifest returns a resource on one line. metadata and spec are fields of a flow map.
func manifest(kind live.Kind, metadata, spec string) string {
	return fmt.Sprintf("--- {apiVersion: %s, kind: %s, metadata: {%s}, spec: {%s}}\n", kind.GroupVersion(), kind, metadata, spec)
}

func clusterConfig(fields string) string {
	return manifest(live.ClusterProviderConfig, "name: default", "ownerID: test, "+fields)
}

func fargateProfile(metadata, fields string) string {
	return manifest(live.FargateProfile, metadata,
		`forProvider: {region: eu-west-1, podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods", selectors: [{namespace: apps}], `+fields+"}")
}

func serviceInstance(metadata, fields string) string {
	return manifest(live.ServiceInstance, metadata, "forProvider: {serviceOfferingName: xsuaa, servicePlanName: application, "+fields+"}")
}

// serviceBinding and association write a Secret of their own name, unless more gives another.
func serviceBinding(name, more, fields string) string {
	return manifest(live.ServiceBinding, "name: "+name+", "+more, "writeConnectionSecretToRef: {name: "+name+"}, forProvider: {"+fields+"}")
}

func association(name, more, fields string) string {
	return manifest(live.Association, "name: "+name+", "+more, "writeConnectionSecretToRef: {name: "+name+"}, forProvider: {"+fields+"}")
}

func searchCluster(metadata, fields string) string {
	return manifest(live.SearchCluster, metadata, "forProvider: {operator: ECK, version: 9.1.0, "+fields+"}")
}

func controlPlane(metadata, fields string) string {
	return manifest(live.ControlPlane, metadata, "forProvider: {version: 1.30.3, "+fields+"}")
}

func secretManifest(name, stringData string) string {
	return fmt.Sprintf("--- {apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s}}\n", name, stringData)
}

const (
	pools       = "nodePools: [{name: a, count: 3}], "
	toAuth      = "serviceInstanceRef: {name: auth}, "
	toLogs      = "targetRef: {name: logs}, "
	inCluster   = "kubernetes: {credentials: {source: InjectedIdentity}}, "
	awsSection  = "aws: {credentials: {source: InjectedIdentity}, "
	btpSection  = "serviceManager: {credentials: {source: Secret, secretRef: {namespace: team-a, name: sm}}, "
	fromSecretP = "parametersFrom: [{secretKeyRef: {name: p, key: k}}], "

	// planted is a secret that no finding may have.
	planted = "hunter2"
)

func noRelease(context.Context, release.Pin) (*release.Release, error) { return nil, nil }

func checkPaths(tb testing.TB, find FindRelease, stdin string, paths ...string) []Finding {
	tb.Helper()
	files, err := Read(tb.Context(), paths, strings.NewReader(stdin), "team-a")
	if err != nil {
		tb.Fatal(err)
	}
	findings, err := files.Check(tb.Context(), find)
	if err != nil {
		tb.Fatal(err)
	}
	return findings
}

// expect wants one finding for each part, which is a part of "file:line Severity field: message".
func expect(t *testing.T, findings []Finding, parts ...string) {
	t.Helper()
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s: %s", filepath.Base(f.File), f.Line, f.Severity, strings.TrimPrefix(f.Field, "spec.forProvider."), f.Message))
	}
	all := strings.Join(lines, "\n")
	if !slices.EqualFunc(lines, parts, strings.Contains) || strings.Contains(all, planted) {
		t.Errorf("want %q and no secret, got:\n%s", parts, all)
	}
}

// cases have a file, and a part of its only finding. With an empty part there must be none.
type cases map[string]struct{ file, want string }

func (all cases) run(t *testing.T, find FindRelease) {
	t.Helper()
	for name, tc := range all {
		t.Run(name, func(t *testing.T) {
			findings := checkPaths(t, find, tc.file, input.Stdin)
			if tc.want == "" {
				expect(t, findings)
				return
			}
			expect(t, findings, tc.want)
		})
	}
}
