//go:build real

package searchoperators_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

// An operator says how to run one, and how it names what it makes.
type operator struct {
	// name is a SearchCluster's spec.forProvider.operator.
	name string
	kind schema.GroupVersionKind

	// These variables hold the paths of its binary and of its source folder.
	binaryVariable, sourceVariable string
	// crds is a file or a folder of the source.
	crds        string
	args        []string
	webhookPort string

	flavor searchsim.Flavor
	// clusterLabel holds the cluster's name on its pods and claims.
	clusterLabel string
	// These follow the cluster's name in the names of its StatefulSets and Secrets.
	poolInfix, certificateSuffix, adminSuffix string
	adminUser, adminPasswordKey               string
	// claimPrefix precedes a pod's name in that of its claim.
	claimPrefix string
}

var (
	eck = &operator{
		name:           "ECK",
		kind:           schema.GroupVersionKind{Group: "elasticsearch.k8s.elastic.co", Version: "v1", Kind: "Elasticsearch"},
		binaryVariable: "ECK_OPERATOR",
		sourceVariable: "ECK_OPERATOR_SOURCE",
		crds:           "config/crds/v1/all-crds.yaml",
		args: []string{
			"manager",
			"--operator-namespace=" + operatorNamespace,
			"--enable-webhook",
			"--manage-webhook-certs=false",
			"--enable-leader-election=false",
			"--disable-telemetry",
			"--metrics-host=" + loopback,
			"--probes-bind-address=0",
			"--elasticsearch-observation-interval=2s",
		},
		webhookPort:       "9443",
		flavor:            searchsim.Elasticsearch,
		clusterLabel:      "elasticsearch.k8s.elastic.co/cluster-name",
		poolInfix:         "-es-",
		certificateSuffix: "-es-http-certs-internal",
		adminSuffix:       "-es-elastic-user",
		adminUser:         "elastic",
		adminPasswordKey:  "elastic",
		claimPrefix:       "elasticsearch-data-",
	}
	openSearch = &operator{
		name:              "OpenSearch",
		kind:              schema.GroupVersionKind{Group: "opensearch.org", Version: "v1", Kind: "OpenSearchCluster"},
		binaryVariable:    "OPENSEARCH_OPERATOR",
		sourceVariable:    "OPENSEARCH_OPERATOR_SOURCE",
		crds:              "config/crd/bases",
		args:              []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"},
		webhookPort:       "9444",
		flavor:            searchsim.OpenSearch,
		clusterLabel:      "opensearch.org/opensearch-cluster",
		poolInfix:         "-",
		certificateSuffix: "-http-cert",
		adminSuffix:       "-admin-password",
		adminUser:         "admin",
		adminPasswordKey:  "password",
		claimPrefix:       "data-",
	}
)

const operatorNamespace = "operators"

// givenOperators returns those whose variables are set.
func givenOperators() []*operator {
	return slices.DeleteFunc([]*operator{eck, openSearch}, func(o *operator) bool {
		return os.Getenv(o.binaryVariable) == "" || os.Getenv(o.sourceVariable) == ""
	})
}

// startOperators installs and runs the given operators, and waits until their webhooks listen.
func (e *environment) startOperators(ctx context.Context, c *sandbox.Cluster) error {
	if err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: operatorNamespace}}); err != nil {
		return err
	}
	certificate, err := writeWebhookCertificate(c.Dir)
	if err != nil {
		return err
	}
	e.operators = map[*operator]*process.Process{}
	for _, o := range givenOperators() {
		if err := o.installCRDs(c); err != nil {
			return err
		}
		if err := o.installWebhooks(ctx, c, certificate); err != nil {
			return err
		}
		started, err := e.run(c, os.Getenv(o.binaryVariable), slices.Concat(o.args, []string{"--webhook-port=" + o.webhookPort})...)
		if err != nil {
			return err
		}
		e.operators[o] = started
		if err := started.Await(ctx, process.Listening(o.webhookAddress())); err != nil {
			return err
		}
	}
	return nil
}

// writeWebhookCertificate puts one where controller-runtime looks, below a TMPDIR.
func writeWebhookCertificate(tmp string) ([]byte, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(tmp, "k8s-webhook-server", "serving-certs")
	if err := cert.WriteCert(filepath.Join(folder, "tls.crt"), certificate); err != nil {
		return nil, err
	}
	return certificate, os.WriteFile(filepath.Join(folder, "tls.key"), key, 0o600)
}

func (o *operator) webhookAddress() string { return net.JoinHostPort(loopback, o.webhookPort) }

func (o *operator) installCRDs(c *sandbox.Cluster) error {
	path := filepath.Join(os.Getenv(o.sourceVariable), o.crds)
	_, err := envtest.InstallCRDs(c.Admin, envtest.CRDInstallOptions{Paths: []string{path}, ErrorIfPathMissing: true, MaxTime: timeout})
	return err
}

func (o *operator) installWebhooks(ctx context.Context, c *sandbox.Cluster, certificate []byte) error {
	manifest, err := os.ReadFile(filepath.Join(os.Getenv(o.sourceVariable), "config", "webhook", "manifests.yaml"))
	if err != nil {
		return err
	}
	configuration := &admissionv1.ValidatingWebhookConfiguration{}
	if err := yaml.UnmarshalStrict(manifest, configuration); err != nil {
		return err
	}
	configuration.Name = o.kind.Group
	for i := range configuration.Webhooks {
		webhook := &configuration.Webhooks[i]
		url := "https://" + o.webhookAddress() + *webhook.ClientConfig.Service.Path
		webhook.ClientConfig = admissionv1.WebhookClientConfig{URL: &url, CABundle: certificate}
		// ECK's are ignored when they fail. Here, a write that succeeds must have passed them.
		webhook.FailurePolicy = new(admissionv1.Fail)
		webhook.TimeoutSeconds = new(int32(30))
	}
	return c.Client.Create(ctx, configuration)
}
