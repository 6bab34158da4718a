package sandbox

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/meshsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/operatorsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

const (
	// The examples assume that this account and region exist.
	exampleAccount = "111122223333"
	exampleRegion  = "eu-west-1"

	// These are long enough to watch, and short enough for a first try.
	operationTime = 2 * time.Second
	latency       = 50 * time.Millisecond
)

// simulators are the external systems that the examples expect.
type simulators struct {
	aws            *awssim.Server
	serviceManager *smsim.Server
	subaccount     *smsim.Subaccount
	operators      *operatorsim.Operators
	mesh           *meshsim.Cluster
	istio          *istioSource
}

func startSimulators(c *Cluster, istio *istioSource) (*simulators, error) {
	if err := c.Install(operatorsim.CRDs()...); err != nil {
		return nil, err
	}
	operators, err := operatorsim.Start(c.Admin, operatorsim.Options{StartTime: operationTime})
	if err != nil {
		return nil, err
	}
	mesh, err := meshsim.Start(c.Admin, operationTime)
	if err != nil {
		operators.Stop()
		return nil, err
	}
	s := &simulators{aws: awssim.Start(), serviceManager: smsim.Start(), operators: operators, mesh: mesh, istio: istio}
	s.aws.SetLatency(latency)
	s.serviceManager.SetLatency(latency)
	s.subaccount = s.serviceManager.AddSubaccount(smsim.Conditions{
		Offerings: []smsim.Offering{
			{Name: "xsuaa", Tags: []string{"xsuaa"}, Plans: []string{"application", "broker"}, Shareable: true},
			{Name: "destination", Tags: []string{"destination", "conn"}, Plans: []string{"lite"}},
		},
		Limits:        smsim.PublishedLimits(),
		OperationTime: operationTime,
	})
	for _, name := range []string{"demo", "staging"} {
		s.aws.AddCluster(exampleAccount, exampleRegion, name, awssim.Conditions{
			PrivateSubnets: []string{"subnet-0a", "subnet-0b"},
			PublicSubnets:  []string{"subnet-0c"},
			OperationTime:  operationTime,
		})
	}
	return s, nil
}

func (s *simulators) stop() {
	s.mesh.Stop()
	s.operators.Stop()
	s.aws.Close()
	s.serviceManager.Close()
}

// connect points an example config at the simulators, and creates the Secrets
// that it names. It leaves other objects as they are.
func (s *simulators) connect(ctx context.Context, c client.Client, u *unstructured.Unstructured) error {
	if err := s.istio.connect(u); err != nil {
		return errors.Wrap(err, "cannot set Istio's release")
	}
	if u.GroupVersionKind().Group != v1alpha1.Group {
		return nil
	}
	if ref, found, _ := unstructured.NestedStringMap(u.Object, "spec", "serviceManager", "credentials", "secretRef"); found {
		if err := createSecret(ctx, c, u, ref, s.subaccount.AddClient().Data()); err != nil {
			return err
		}
	}
	ref, found, _ := unstructured.NestedStringMap(u.Object, "spec", "aws", "credentials", "secretRef")
	if !found {
		return nil
	}
	if err := unstructured.SetNestedField(u.Object, s.aws.URL, "spec", "aws", "endpoint", "url"); err != nil {
		return errors.Wrap(err, "cannot set the endpoint")
	}
	return createSecret(ctx, c, u, ref, map[string]string{ref["key"]: s.aws.AddUser(exampleAccount).File()})
}

func createSecret(ctx context.Context, c client.Client, config *unstructured.Unstructured, ref, data map[string]string) error {
	namespace := config.GetNamespace() + ref["namespace"]
	if err := ensureNamespace(ctx, c, namespace); err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: ref["name"]}, StringData: data}
	return errors.Wrap(c.Create(ctx, secret), "cannot create a credentials Secret")
}
