package config

import (
	"testing"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// The consumer is in team-b, and its target in team-a.
func TestConfigOfATarget(t *testing.T) {
	const recordedCluster = clusterKind + "/default"
	denied := errors.New("access is denied")
	target := func(configKind string) client.Object { return newResource("team-a", "db", configKind) }
	type objects = []client.Object
	cases := map[string]struct {
		objects        objects
		recorded       string
		configOptional bool
		denied         error

		want       outcome
		wantRecord string
		err        string
	}{
		"OnlyTheTargetMustBeAllowed": {
			objects: objects{target(clusterKind), clusterConfig(patterns{"team-a"}, nil)},
			want:    outcome{Usage: true}, wantRecord: recordedCluster,
		},
		"TargetNotAllowed": {
			objects: objects{target(clusterKind), clusterConfig(patterns{"team-b"}, nil)},
			// The config comes with the error, so that a credential can still be revoked.
			want: outcome{Denied: true}, err: `namespace "team-a" may not use`,
		},
		"TrustIsNotInherited": {
			objects: objects{target(clusterKind), clusterConfig(nil, patterns{"team-a"})},
			want:    outcome{Usage: true}, wantRecord: recordedCluster,
		},
		"TargetsTenantConfig": {
			objects:    objects{target(tenantKind), tenantConfig("team-a")},
			wantRecord: tenantKind + "/default",
		},
		"TargetMissing": {
			objects: objects{clusterConfig(nil, nil)},
			err:     "waiting for ServiceInstance team-a/db to exist",
		},
		"TargetGoneUsesTheRecord": {
			objects: objects{clusterConfig(nil, nil)}, recorded: recordedCluster,
			want: outcome{Usage: true}, wantRecord: recordedCluster,
		},
		"TargetAndConfigGone":         {recorded: recordedCluster, wantRecord: recordedCluster, err: "does not exist"},
		"TargetAndOptionalConfigGone": {recorded: recordedCluster, configOptional: true, wantRecord: recordedCluster},
		"DeniedIsUntrustedAndRecordsNothing": {
			objects: objects{target(clusterKind), clusterConfig(nil, patterns{"*"})}, denied: denied,
			want: outcome{Denied: true},
		},
		"DeniedHidesWhetherTheTargetExists": {denied: denied, err: denied.Error()},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t, tc.objects...)
			consumer := annotated(newResource("team-b", "app", "Unused"), v1alpha1.AnnotationTargetConfig, tc.recorded)
			cfg, err := r.ForTarget(t.Context(), consumer, newResource("team-a", "db", ""), tc.configOptional, tc.denied)
			checkError(t, err, tc.err)
			checkOutcome(t, r, cfg, tc.want)
			if got := consumer.Annotations[v1alpha1.AnnotationTargetConfig]; got != tc.wantRecord {
				t.Errorf("want the recorded config %q, got %q", tc.wantRecord, got)
			}
		})
	}
}

func TestOwnConfigOfAConsumer(t *testing.T) {
	denied := errors.New("access is denied")
	cases := map[string]struct {
		config client.Object
		denied error
		want   outcome
		err    string
	}{
		"Granted":             {tenantConfig("team-b"), nil, outcome{Trusted: true, Usage: true}, ""},
		"Denied":              {tenantConfig("team-b"), denied, outcome{Denied: true}, ""},
		"DeniedWithoutConfig": {tenantConfig("team-a"), denied, outcome{}, denied.Error()},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t, tc.config)
			cfg, err := r.ForConsumer(t.Context(), newResource("team-b", "app", tenantKind), tc.denied)
			checkError(t, err, tc.err)
			checkOutcome(t, r, cfg, tc.want)
		})
	}
}
