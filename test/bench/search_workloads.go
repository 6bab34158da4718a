package main

import (
	"context"
	"fmt"
	"net/http"
	"syscall"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/cluster"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/operatorsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

// startOperators installs the simulated search operators, and a default config that may use them.
func (s *stage) startOperators(ctx context.Context) (*operatorsim.Operators, error) {
	if err := s.Install(operatorsim.CRDs()...); err != nil {
		return nil, err
	}
	rights, err := sandbox.Load(cluster.RBAC)
	if err != nil {
		return nil, err
	}
	if err := sandbox.Apply(ctx, s.Client, rights...); err != nil {
		return nil, err
	}
	operators, err := operatorsim.Start(s.Admin, operatorsim.Options{Namespaces: []string{namespace}, StartTime: operationTime}) //nolint:contextcheck // The stage stops them.
	if err != nil {
		return nil, err
	}
	s.atClose(operators.Stop)
	config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	config.Spec.OwnerID = "bench"
	config.Spec.Kubernetes = &v1alpha1.Kubernetes{Credentials: v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceInjectedIdentity}}
	return operators, s.Client.Create(ctx, config)
}

func newSearchCluster(i int, operator searchv1alpha1.Operator, version string) *searchv1alpha1.SearchCluster {
	c := &searchv1alpha1.SearchCluster{ObjectMeta: metaOf(i)}
	c.Spec.ForProvider = searchv1alpha1.SearchClusterParameters{
		Operator:  operator,
		Version:   version,
		NodePools: []searchv1alpha1.NodePool{{Name: "hot", Count: 3, Storage: &searchv1alpha1.Storage{Size: "10Gi"}}},
	}
	return c
}

// searchClusters are SearchClusters under ECK. Their external system is the API server, so their wire carries nothing.
type searchClusters struct {
	unused sim.Wire
}

func (*searchClusters) String() string    { return "search clusters" }
func (*searchClusters) creates() sim.Call { return sim.Call{} }
func (c *searchClusters) wire() *sim.Wire { return &c.unused }

func (*searchClusters) path() string {
	return "/apis/" + searchv1alpha1.GroupVersion.String() + "/searchclusters"
}

func (*searchClusters) open(ctx context.Context, s *stage) error {
	_, err := s.startOperators(ctx)
	return err
}

func (*searchClusters) resource(i int) client.Object {
	return newSearchCluster(i, searchv1alpha1.OperatorECK, elasticsearchVersion)
}

const (
	elasticsearchVersion = "9.1.0"
	openSearchVersion    = "3.2.0"
)

// associations are Associations of one SearchCluster, each with a user, a role and a Secret.
type associations struct {
	engine   searchsim.Flavor
	operator searchv1alpha1.Operator
	version  string

	server *searchsim.Server
}

func onElasticsearch() *associations {
	return &associations{engine: searchsim.Elasticsearch, operator: searchv1alpha1.OperatorECK, version: elasticsearchVersion}
}

func onOpenSearch() *associations {
	return &associations{engine: searchsim.OpenSearch, operator: searchv1alpha1.OperatorOpenSearch, version: openSearchVersion}
}

func (a *associations) String() string  { return "associations on " + string(a.engine) }
func (*associations) creates() sim.Call { return sim.Call{Op: http.MethodPut, Scope: searchsim.Users} }
func (a *associations) wire() *sim.Wire { return &a.server.Wire }

func (*associations) path() string {
	return "/apis/" + searchv1alpha1.GroupVersion.String() + "/associations"
}

// open has a provider of its own make the cluster, because the server's address is known only
// then. That goes in the spec, since nothing here resolves the name of a Service.
func (a *associations) open(ctx context.Context, s *stage) error {
	operators, err := s.startOperators(ctx)
	if err != nil {
		return err
	}
	target := newSearchCluster(0, a.operator, a.version)
	if err := s.Client.Create(ctx, target); err != nil {
		return err
	}
	p, err := s.start(ctx, ours)
	if err != nil {
		return err
	}
	defer p.Stop(syscall.SIGKILL)
	awaitTarget := func() error {
		return until(ctx, "the search cluster to be Ready", func() bool {
			if s.Client.Get(ctx, client.ObjectKeyFromObject(target), target) != nil {
				return false
			}
			upToDate := target.GetCondition(xpv2.TypeUpToDate)
			applied := upToDate.Status == corev1.ConditionTrue && upToDate.ObservedGeneration == target.Generation
			return applied && target.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
		})
	}
	if err := awaitTarget(); err != nil {
		return err
	}
	a.server = operators.Server(namespace, target.Name)
	a.server.SetLatency(latency)
	patch := fmt.Appendf(nil, `{"spec":{"forProvider":{"url":%q}}}`, a.server.URL)
	if err := s.Client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	return awaitTarget()
}

func (*associations) resource(i int) client.Object {
	a := &searchv1alpha1.Association{ObjectMeta: metaOf(i)}
	a.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: a.Name}
	a.Spec.ForProvider.TargetRef = &searchv1alpha1.TargetReference{Name: nameOf(0)}
	a.Spec.ForProvider.Credential.Indices = []searchv1alpha1.IndexRights{{
		Patterns:   searchv1alpha1.Names{namespace + "." + a.Name + "-*"},
		Privileges: []searchv1alpha1.IndexPrivilege{searchv1alpha1.PrivilegeRead, searchv1alpha1.PrivilegeWrite},
	}}
	return a
}
