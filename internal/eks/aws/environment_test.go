package aws

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const testRole = "arn:aws:iam::111122223333:role/r"

// isolate hides the machine's AWS settings and its metadata service, and sets variables, each as NAME=value.
func isolate(t *testing.T, variables ...string) {
	t.Helper()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, variable := range append(variables, "AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func tempFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// irsa returns the variables that give the provider an identity of its own.
func irsa(t *testing.T) []string {
	t.Helper()
	return []string{"AWS_ROLE_ARN=" + testRole, "AWS_WEB_IDENTITY_TOKEN_FILE=" + tempFile(t, []byte("providers-token"))}
}

func everySource() map[string]Access {
	keys := &Keys{AccessKeyID: "id", SecretAccessKey: "secret"}
	return map[string]Access{
		"Keys":        {Keys: keys},
		"Tenant":      {Keys: keys, Tenant: true},
		"Chain":       {Keys: keys, Chain: []v1alpha1.AssumeRole{{RoleARN: testRole}, {RoleARN: testRole}}},
		"WebIdentity": {WebIdentity: &WebIdentity{RoleARN: testRole, Token: "token"}},
		"Injected":    {Injected: true},
	}
}

// grantAll answers every call to STS, and lists no profiles.
func grantAll(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		_, _ = io.WriteString(w, "{}")
		return
	}
	_, _ = fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Account>111122223333</Account><Credentials><AccessKeyId>session</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>"+
		"<SessionToken>token</SessionToken><Expiration>%[2]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>", r.FormValue("Action"), time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
}

// A recorder answers requests without a network.
type recorder struct{ hosts, signatures []string }

func (rec *recorder) RoundTrip(r *http.Request) (*http.Response, error) {
	rec.hosts = append(rec.hosts, r.URL.Host)
	rec.signatures = append(rec.signatures, r.Header.Get("Authorization"))
	reply := httptest.NewRecorder()
	grantAll(reply, r)
	return reply.Result(), nil
}

// record makes a client call STS and EKS.
func record(t *testing.T, access Access) *recorder {
	t.Helper()
	env, err := readEnvironment()
	if err != nil {
		t.Fatal(err)
	}
	rec := &recorder{}
	client, err := newClient(t.Context(), access, "us-east-1", env, &http.Client{Transport: rec})
	if err != nil {
		t.Fatal(err)
	}
	if err := callBoth(t, client); err != nil {
		t.Fatal(err)
	}
	return rec
}

func callBoth(t *testing.T, client *Client) error {
	t.Helper()
	if _, err := client.Account(t.Context()); err != nil {
		return err
	}
	_, err := client.ListProfiles(t.Context(), "demo")
	return err
}

// dial is callBoth over the provider's real transport, so access must have a loopback endpoint.
func dial(t *testing.T, access Access) error {
	t.Helper()
	cache := NewCache(outbound.New(true, prometheus.NewRegistry(), noop.NewTracerProvider()))
	client, err := cache.Client(t.Context(), access, "us-east-1")
	if err != nil {
		return err
	}
	return callBoth(t, client)
}

func checkFault(t *testing.T, err error, class fault.Class, says string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error that says %q", says)
	}
	if got := fault.Of(err).Class; got != class || !strings.Contains(err.Error(), says) {
		t.Errorf("want class %q and %q, got class %q: %v", class, says, got, err)
	}
}

func TestEndpointVariables(t *testing.T) {
	const fips, dualStack = "AWS_USE_FIPS_ENDPOINT=true", "AWS_USE_DUALSTACK_ENDPOINT=true"
	for name, tc := range map[string]struct {
		variables []string
		endpoint  string
		want      []string
	}{
		"Neither":         {want: []string{"sts.us-east-1.amazonaws.com", "eks.us-east-1.amazonaws.com"}},
		"FIPS":            {variables: []string{fips}, want: []string{"sts-fips.us-east-1.amazonaws.com", "fips.eks.us-east-1.amazonaws.com"}},
		"DualStack":       {variables: []string{dualStack}, want: []string{"sts.us-east-1.api.aws", "eks.us-east-1.api.aws"}},
		"Both":            {variables: []string{fips, dualStack}, want: []string{"sts-fips.us-east-1.api.aws", "eks-fips.us-east-1.api.aws"}},
		"ConfigsEndpoint": {variables: []string{fips, dualStack}, endpoint: "https://aws.test", want: []string{"aws.test"}},
	} {
		for source, access := range everySource() {
			t.Run(name+"/"+source, func(t *testing.T) {
				isolate(t, append(irsa(t), tc.variables...)...)
				access.Endpoint = tc.endpoint
				if diff := cmp.Diff(tc.want, slices.Compact(record(t, access).hosts)); diff != "" {
					t.Errorf("hosts: -want, +got:\n%s", diff)
				}
			})
		}
	}
}

func TestTenantGetsNoOtherVariable(t *testing.T) {
	isolate(t, "AWS_ACCESS_KEY_ID=providers", "AWS_SECRET_ACCESS_KEY=secret", "AWS_ENDPOINT_URL_EKS=https://providers.test", "AWS_ENDPOINT_URL_STS=https://providers.test")
	rec := record(t, everySource()["Tenant"])
	if diff := cmp.Diff([]string{"sts.us-east-1.amazonaws.com", "eks.us-east-1.amazonaws.com"}, rec.hosts); diff != "" {
		t.Errorf("hosts: -want, +got:\n%s", diff)
	}
	for _, signature := range rec.signatures {
		if !strings.Contains(signature, "Credential=id/") {
			t.Errorf("want the tenant's key in %q", signature)
		}
	}
}

func TestCABundle(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(grantAll))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	bundle := tempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))

	for source, access := range everySource() {
		t.Run(source, func(t *testing.T) {
			access.Endpoint = server.URL
			isolate(t, irsa(t)...)
			checkFault(t, dial(t, access), "", "certificate is not trusted")
			t.Setenv("AWS_CA_BUNDLE", bundle)
			if err := dial(t, access); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestInvalidVariables(t *testing.T) {
	folder := t.TempDir()
	for variable, says := range map[string]string{
		"AWS_USE_FIPS_ENDPOINT=yes":                        "AWS_USE_FIPS_ENDPOINT=yes, need true",
		"AWS_CA_BUNDLE=" + filepath.Join(folder, "absent"): "cannot read the file that the provider's AWS_CA_BUNDLE names",
		"AWS_CA_BUNDLE=" + tempFile(t, []byte("text")):     "holds no certificate",
	} {
		t.Run(says, func(t *testing.T) {
			isolate(t, variable)
			_, err := readEnvironment()
			checkFault(t, err, fault.Invalid, says)
			if strings.Contains(err.Error(), filepath.Dir(folder)) {
				t.Errorf("the provider's path is in: %v", err)
			}
		})
	}
}
