package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// The simulator checks signatures, so a key that is one byte off fails.
func TestCredentialFormsSignRequests(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps")
	utf16 := func(s string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		e.Must(err)
		return encoded
	}
	for _, save := range map[string]func(awssim.Keys) string{
		"Notepad": func(k awssim.Keys) string { return "\ufeff" + strings.ReplaceAll(k.File(), "\n", "\r\n") },
		"Export": func(k awssim.Keys) string {
			return "export AWS_ACCESS_KEY_ID=" + k.ID + "\nexport AWS_SECRET_ACCESS_KEY=" + k.Secret
		},
		"PowerShellJSON": func(k awssim.Keys) string {
			return utf16(fmt.Sprintf("{\"Version\": 1, \"AccessKeyId\": %q, \"SecretAccessKey\": %q}\r\n", k.ID, k.Secret))
		},
	} {
		keys := e.user(account)
		e.setCredentials(keys.Secret)
		e.Await(p, harness.Invalid("line 1", "Secret "+e.Namespace+"/aws"), harness.Ready())
		e.setCredentials(save(keys))
		e.AwaitSettled(p)
	}
}

func TestRejectedCredentials(t *testing.T) {
	e := newEKS(t)
	keys := e.user(account)
	keys.Secret += "x"
	e.setCredentials(keys.File())
	e.Start()
	e.Await(e.profile("apps"), harness.Invalid("AWS rejected the credentials (SignatureDoesNotMatch)"))
}

func TestRoleChain(t *testing.T) {
	e := newEKS(t)
	const first, second = "arn:aws:iam::" + otherAccount + ":role/first", "arn:aws:iam::" + account + ":role/path/second"
	e.aws.AddRole(awssim.Role{ARN: first, Trusts: "arn:aws:iam::" + otherAccount + ":user/"})
	e.aws.AddRole(awssim.Role{ARN: second, Trusts: "arn:aws:sts::" + otherAccount + ":assumed-role/first/", ExternalID: "agreed"})
	e.setCredentials(e.user(otherAccount).File())
	e.Edit(e.config, func() { e.config.Spec.AWS.AssumeRoleChain = []v1alpha1.AssumeRole{{RoleARN: first}, {RoleARN: second}} })
	e.Start()
	p := e.profile("apps")
	e.Await(p, harness.Invalid("cannot assume role "+second, "allow it in IAM"))

	e.Edit(e.config, func() { e.config.Spec.AWS.AssumeRoleChain[1].ExternalID = "agreed" })
	e.AwaitSettled(p)
}

func TestExpiringSessionIsRenewed(t *testing.T) {
	e := newEKS(t)
	const role = "arn:aws:iam::" + account + ":role/brief"
	// Sessions are renewed five minutes before they end.
	e.aws.AddRole(awssim.Role{ARN: role, Trusts: "arn:aws:iam::", Lasts: 5*time.Minute + 2*time.Second})
	e.Edit(e.config, func() { e.config.Spec.AWS.AssumeRoleChain = []v1alpha1.AssumeRole{{RoleARN: role}} })
	e.Start(harness.Poll(fastPoll))
	p := e.settled("apps")
	e.awaitCalls(3, sim.Call{Op: "AssumeRole", Status: http.StatusOK})
	e.AwaitSettled(p)
}

func (e *eks) tokenFile(token string) string {
	e.Helper()
	e.Plant(token)
	path := filepath.Join(e.TempDir(), "token")
	e.Must(os.WriteFile(path, []byte(token), 0o600))
	return path
}

// These run the real command, because the pod's identity is its environment.
func TestThePodsIdentity(t *testing.T) {
	t.Parallel()
	const role, token = "arn:aws:iam::" + account + ":role/provider", "projected-oidc-token"
	injected := v1alpha1.AWSCredentials{Source: v1alpha1.SourceInjectedIdentity}
	for name, tc := range map[string]struct {
		credentials v1alpha1.AWSCredentials
		environment func(*eks) []string
		want        harness.Want
	}{
		"IRSA": {injected, func(e *eks) []string {
			return []string{"AWS_ROLE_ARN=" + role, "AWS_WEB_IDENTITY_TOKEN_FILE=" + e.tokenFile(token)}
		}, harness.Ready()},
		"PodIdentity": {injected, func(e *eks) []string {
			return []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + e.podIdentityAgent(token), "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=" + e.tokenFile(token)}
		}, harness.Ready()},
		"WebIdentityWithThePodsToken": {v1alpha1.AWSCredentials{Source: v1alpha1.SourceWebIdentity, WebIdentity: &v1alpha1.WebIdentity{RoleARN: role}}, func(e *eks) []string {
			return []string{"AWS_WEB_IDENTITY_TOKEN_FILE=" + e.tokenFile(token)}
		}, harness.Ready()},
		"None": {injected, func(*eks) []string { return nil }, harness.Invalid("IRSA or Pod Identity")},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEKS(t)
			e.aws.AddRole(awssim.Role{ARN: role, WebToken: token})
			e.Edit(e.config, func() { e.config.Spec.AWS.Credentials = tc.credentials })
			e.StartBinary(tc.environment(e)...)
			e.Await(e.profile("apps"), tc.want)
		})
	}
}

func TestPodIdentityNeedsTagSessionOnEveryRole(t *testing.T) {
	e := newEKS(t)
	const first, second, token = "arn:aws:iam::" + account + ":role/first", "arn:aws:iam::" + account + ":role/second", "projected-token"
	e.aws.AddRole(awssim.Role{ARN: first, Trusts: "arn:aws:sts::", AllowsTags: true})
	e.aws.AddRole(awssim.Role{ARN: second, Trusts: "arn:aws:sts::"})
	e.Edit(e.config, func() {
		e.config.Spec.AWS.Credentials = v1alpha1.AWSCredentials{Source: v1alpha1.SourceInjectedIdentity}
		e.config.Spec.AWS.AssumeRoleChain = []v1alpha1.AssumeRole{{RoleARN: first}, {RoleARN: second}}
	})
	e.StartBinary("AWS_CONTAINER_CREDENTIALS_FULL_URI="+e.podIdentityAgent(token), "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE="+e.tokenFile(token))
	p := e.profile("apps")
	e.Await(p, harness.Invalid("cannot assume role "+second, "every role of the chain must allow sts:TagSession"))

	e.aws.AddRole(awssim.Role{ARN: second, Trusts: "arn:aws:sts::", AllowsTags: true})
	e.AwaitSettled(p)
}

// podIdentityAgent returns the URL of a stand-in for EKS's agent.
func (e *eks) podIdentityAgent(token string) string {
	keys := e.aws.AddPodIdentity(account)
	e.Plant(keys.Secret)
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != token {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		e.Check(harness.Diff("error", nil, json.NewEncoder(w).Encode(map[string]string{
			"AccessKeyId": keys.ID, "SecretAccessKey": keys.Secret, "Token": keys.Token, "Expiration": time.Now().Add(time.Hour).Format(time.RFC3339),
		})))
	}))
	e.Cleanup(agent.Close)
	return agent.URL
}
