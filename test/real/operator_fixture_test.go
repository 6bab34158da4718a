//go:build real

package real_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/cert"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
	"github.com/providerappstack/provider-appstack/test/real/smserver"
)

const (
	// The names that the operator's chart gives, which the import and its commands rely on.
	operatorNamespace  = "sap-btp-operator"
	operatorDeployment = "sap-btp-operator-controller-manager"
	operatorClusterID  = "cluster-1"

	// operatorWebhooks is the only address that the test lets the operator's webhooks have.
	operatorWebhooks = "127.0.0.1:9443"
)

// An operator is SAP's, on a cluster of its own, since its webhooks and the import see all of a cluster.
type operator struct {
	*harness.Env

	account *smserver.Subaccount
	process *process.Process
	// webhooks says that they run. A released operator serves them on every interface, and has no
	// flag for that, so they run only if SAP_OPERATOR_WEBHOOKS=true vouches for the binary.
	webhooks bool
}

// startOperator runs the operator as its chart would, or skips the test.
func startOperator(t *testing.T) *operator {
	t.Helper()
	binary := needs.Path(t, "SAP_OPERATOR", "the binary of sap-btp-service-operator")
	source := needs.Path(t, "SAP_OPERATOR_SOURCE", "a checkout of sap-btp-service-operator")
	t.Parallel()
	o := &operator{Env: harness.NewBare(t), account: serviceManager.AddSubaccount(t), webhooks: os.Getenv("SAP_OPERATOR_WEBHOOKS") == "true"}
	theirs, err := sandbox.LoadCRDs(os.DirFS(filepath.Join(source, "config", "crd", "bases")))
	o.Must(err)
	o.Must(o.Install(append(theirs, o.CRDs...)...))
	o.Collects, err = o.StartGarbageCollection(o.Context())
	o.Must(err)
	o.NeedGarbageCollection()
	o.Must(harness.ApplyRBAC(o.Context(), o.Cluster))

	settings := map[string]string{"CLUSTER_ID": operatorClusterID, "MANAGEMENT_NAMESPACE": operatorNamespace, "RELEASE_NAMESPACE": operatorNamespace}
	o.installChart(settings)
	home := o.TempDir()
	o.installWebhooks(source, o.writeCertificate(home))

	addresses, err := process.FreeAddresses(o.Context(), 1)
	o.Must(err)
	listens := addresses[0]
	cmd := exec.CommandContext(o.Context(), binary, "--metrics-addr=0", "--health-probe-bind-address="+listens, "--logger_use_dev_mode=false")
	cmd.Env = []string{"KUBECONFIG=" + o.Kubeconfig, "TMPDIR=" + home, "INITIAL_CLUSTER_ID=" + operatorClusterID, "POLL_INTERVAL=1s", "RETRY_BASE_DELAY=1s"}
	for name, value := range settings {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if o.webhooks {
		listens = operatorWebhooks
	} else {
		cmd.Env = append(cmd.Env, "ENABLE_WEBHOOKS=false")
	}
	o.process = o.Run(cmd)
	o.Must(o.process.Await(o.Context(), process.Listening(listens)))
	return o
}

// installChart creates the chart's settings and credentials, and a Deployment that stands for the process.
func (o *operator) installChart(settings map[string]string) {
	o.Helper()
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: operatorNamespace, Name: name}
	}
	credentials := o.account.OperatorCredentials()
	o.Plant(credentials["clientsecret"])
	o.AddNamespace(operatorNamespace)
	o.Create(&corev1.ConfigMap{ObjectMeta: named("sap-btp-operator-config"), Data: settings})
	o.Create(&corev1.Secret{ObjectMeta: named("sap-btp-service-operator"), StringData: credentials})
	labels := map[string]string{"app": "operator"}
	o.Create(&appsv1.Deployment{ObjectMeta: named(operatorDeployment), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "manager", Image: "operator"}}},
		},
	}})
}

// writeCertificate puts the webhooks' certificate where controller-runtime looks, below a TMPDIR.
func (o *operator) writeCertificate(tmp string) []byte {
	o.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	o.Must(err)
	folder := filepath.Join(tmp, "k8s-webhook-server", "serving-certs")
	o.Must(os.MkdirAll(folder, 0o700))
	o.Must(os.WriteFile(filepath.Join(folder, "tls.crt"), certificate, 0o600))
	o.Must(os.WriteFile(filepath.Join(folder, "tls.key"), key, 0o600))
	return certificate
}

// installWebhooks registers the operator's webhooks under the chart's names. If they do not run,
// the configurations are empty.
func (o *operator) installWebhooks(source string, certificate []byte) {
	o.Helper()
	manifests, err := os.ReadFile(filepath.Join(source, "config", "webhook", "manifests.yaml"))
	o.Must(err)
	configurations, err := sandbox.Decode(manifests)
	o.Must(err)
	for _, c := range configurations {
		c.SetName("sap-btp-operator-" + c.GetName())
		if !o.webhooks {
			unstructured.RemoveNestedField(c.Object, "webhooks")
		}
		webhooks, _ := c.Object["webhooks"].([]any)
		for _, item := range webhooks {
			webhook, _ := item.(map[string]any)
			path, _, err := unstructured.NestedString(webhook, "clientConfig", "service", "path")
			o.Must(err)
			client := admissionv1.WebhookClientConfig{URL: new("https://" + operatorWebhooks + path), CABundle: certificate}
			webhook["clientConfig"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&client)
			o.Must(err)
		}
		o.Create(c)
	}
}

// stopIfScaledDown does for the process what a kubelet does for the Deployment's pod.
func (o *operator) stopIfScaledDown() {
	o.Helper()
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: operatorNamespace, Name: operatorDeployment}}
	o.Must(o.Reload(deployment))
	if *deployment.Spec.Replicas == 0 {
		o.process.Stop(syscall.SIGTERM)
	}
}

// An operatorSpec is the spec of the operator's ServiceInstance or ServiceBinding.
type operatorSpec struct {
	ExternalName   string                         `json:"externalName,omitempty"`
	Parameters     map[string]string              `json:"parameters,omitempty"`
	ParametersFrom []btpv1alpha1.ParametersSource `json:"parametersFrom,omitempty"`

	Offering        string   `json:"serviceOfferingName,omitempty"`
	Plan            string   `json:"servicePlanName,omitempty"`
	Tags            []string `json:"customTags,omitempty"`
	Shared          bool     `json:"shared,omitempty"`
	WatchParameters bool     `json:"watchParametersFromChanges,omitempty"`

	Instance          string            `json:"serviceInstanceName,omitempty"`
	InstanceNamespace string            `json:"serviceInstanceNamespace,omitempty"`
	SecretName        string            `json:"secretName,omitempty"`
	Key               string            `json:"secretKey,omitempty"`
	RootKey           string            `json:"secretRootKey,omitempty"`
	Template          string            `json:"secretTemplate,omitempty"`
	Rotation          *operatorRotation `json:"credentialsRotationPolicy,omitempty"`
}

type operatorRotation struct {
	Enabled   bool   `json:"enabled"`
	Frequency string `json:"rotationFrequency"`
	TTL       string `json:"rotatedBindingTTL"`
}

func (s operatorSpec) withDefaults(kind, name string) operatorSpec {
	s.ExternalName = cmp.Or(s.ExternalName, name)
	if kind == "ServiceBinding" {
		s.SecretName = cmp.Or(s.SecretName, name)
	}
	return s
}

// create makes one of the operator's objects. If no webhook fills in its defaults, they are given here.
func (o *operator) create(kind string, metadata metav1.ObjectMeta, spec operatorSpec) *unstructured.Unstructured {
	o.Helper()
	if !o.webhooks {
		spec = spec.withDefaults(kind, metadata.Name)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	o.Must(err)
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "services.cloud.sap.com/v1", "kind": kind, "spec": fields}}
	u.SetNamespace(metadata.Namespace)
	u.SetName(metadata.Name)
	u.SetAnnotations(metadata.Annotations)
	o.Create(u)
	return u
}

// awaitSucceeded waits until the operator has carried out the latest spec of each object.
func (o *operator) awaitSucceeded(objects ...*unstructured.Unstructured) {
	o.Helper()
	for _, u := range objects {
		o.Eventually(func() string {
			o.Must(o.Reload(u))
			var object struct {
				Status struct {
					Conditions []metav1.Condition `json:"conditions"`
				} `json:"status"`
			}
			o.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &object))
			conditions := object.Status.Conditions
			succeeded := meta.FindStatusCondition(conditions, "Succeeded")
			if succeeded == nil || succeeded.Status != metav1.ConditionTrue || succeeded.ObservedGeneration != u.GetGeneration() {
				return fmt.Sprintf("the operator has not finished with %s %s: %+v", u.GetKind(), u.GetName(), conditions)
			}
			return ""
		})
	}
}
