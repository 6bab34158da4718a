package credential

import (
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

func TestReadyNeedsAPublishedCredentialThatWorks(t *testing.T) {
	type credentials = []rotation.Credential
	cases := map[string]struct {
		credentials credentials
		notReady    error
		want        xpv2.ConditionReason
	}{
		"Works":             {credentials: credentials{{ID: "published", State: rotation.Ready}}, want: xpv2.ReasonAvailable},
		"WhileRotating":     {credentials: credentials{{ID: "next", State: rotation.Pending}, {ID: "published", State: rotation.Ready}}, want: xpv2.ReasonAvailable},
		"RevocationFailed":  {credentials: credentials{{ID: "published", State: rotation.Ready, Problem: "locked", RevokeFailed: true}}, want: xpv2.ReasonAvailable},
		"IsRejected":        {credentials: credentials{{ID: "published", State: rotation.Ready, Problem: "wrong password"}}, want: xpv2.ReasonUnavailable},
		"IsBeingRevoked":    {credentials: credentials{{ID: "published", State: rotation.Revoking}}, want: xpv2.ReasonUnavailable},
		"OnlyAnotherExists": {credentials: credentials{{ID: "other", State: rotation.Ready}}, want: xpv2.ReasonUnavailable},
		"IsBeingCreated":    {credentials: credentials{{ID: "next", State: rotation.Pending}}, want: xpv2.ReasonCreating},
		"TargetIsNotReady":  {credentials: credentials{{ID: "published", State: rotation.Ready}}, notReady: errors.New("too old"), want: xpv2.ReasonUnavailable},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := readyCondition("published", tc.credentials, tc.notReady); got.Reason != tc.want {
				t.Errorf("Ready has the reason %s, want %s", got.Reason, tc.want)
			}
		})
	}
}
