package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

const (
	latency       = 50 * time.Millisecond
	operationTime = 2 * time.Second
	perCluster    = 10

	// editKey is the tag or label that an edit sets.
	editKey    = "edited"
	shardLabel = "shard"
)

// A workload is resources of one kind, numbered from 0, and the system that they are made in.
type workload interface {
	fmt.Stringer
	// open starts the external system, and creates all that the resources need.
	open(ctx context.Context, s *stage) error
	// path is where the API server has the resources.
	path() string
	resource(i int) client.Object
	wire() *sim.Wire
	// creates matches the calls that make an external object.
	creates() sim.Call
}

// A timedWorkload also lets a scenario time single operations and edits.
type timedWorkload interface {
	workload
	// take sets how long the external system takes to make the next object.
	take(d time.Duration)
	// finished returns when the external system was done making an object.
	finished(i int, externalName string) time.Time
	// edit returns a merge patch that sets editKey, and edited whether that has reached the external system.
	edit(value string) string
	edited(i int, externalName, value string) bool
}

func nameOf(i int) string { return fmt.Sprintf("app-%05d", i) }

// metaOf keeps a cluster's profiles in one shard.
func metaOf(i int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: nameOf(i), Labels: map[string]string{shardLabel: fmt.Sprint(i / perCluster % shardCount)}}
}

// configure creates the default config, and the Secret that it names.
func configure(ctx context.Context, s *stage, data map[string]string, settings func(v1alpha1.SecretRef) v1alpha1.Settings) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "credentials"}, StringData: data}
	if err := s.Client.Create(ctx, secret); err != nil {
		return err
	}
	config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	config.Spec.Settings = settings(v1alpha1.SecretRef{Namespace: namespace, Name: secret.Name})
	config.Spec.OwnerID = "bench"
	return s.Client.Create(ctx, config)
}

// profiles are FargateProfiles, ten to a cluster.
type profiles struct {
	operationTime time.Duration

	aws      *awssim.Server
	clusters []*awssim.Cluster
}

const (
	account = "111122223333"
	region  = "eu-west-1"
)

func newProfiles() timedWorkload { return &profiles{operationTime: operationTime} }

func (*profiles) String() string    { return "profiles" }
func (*profiles) creates() sim.Call { return sim.Call{Op: "CreateFargateProfile"} }
func (p *profiles) wire() *sim.Wire { return &p.aws.Wire }

func (*profiles) path() string {
	return "/apis/" + eksv1alpha1.GroupVersion.String() + "/fargateprofiles"
}

func (p *profiles) open(ctx context.Context, s *stage) error {
	p.aws = awssim.Start()
	s.atClose(p.aws.Close)
	p.aws.SetLatency(latency)
	return configure(ctx, s, map[string]string{"file": p.aws.AddUser(account).File()}, func(ref v1alpha1.SecretRef) v1alpha1.Settings {
		ref.Key = "file"
		return v1alpha1.Settings{AWS: &v1alpha1.AWS{
			Credentials: v1alpha1.AWSCredentials{Source: v1alpha1.SourceSecret, SecretRef: &ref},
			Endpoint:    &v1alpha1.AWSEndpoint{URL: p.aws.URL},
		}}
	})
}

func (p *profiles) resource(i int) client.Object {
	for len(p.clusters) <= i/perCluster {
		conditions := awssim.Conditions{PrivateSubnets: []string{"subnet-0a", "subnet-0b"}, OperationTime: p.operationTime}
		p.clusters = append(p.clusters, p.aws.AddCluster(account, region, fmt.Sprint("cluster-", len(p.clusters)), conditions))
	}
	profile := &eksv1alpha1.FargateProfile{ObjectMeta: metaOf(i)}
	profile.Spec.ForProvider = eksv1alpha1.FargateProfileParameters{
		Region:              region,
		ClusterName:         p.clusters[i/perCluster].Name(),
		PodExecutionRoleArn: "arn:aws:iam::" + account + ":role/pods",
		Selectors:           []eksv1alpha1.PodSelector{{Namespace: profile.Name}},
	}
	return profile
}

func (p *profiles) take(d time.Duration) {
	p.operationTime = d
	for _, c := range p.clusters {
		c.Set(func(c *awssim.Conditions) { c.OperationTime = d })
	}
}

func (p *profiles) finished(i int, name string) time.Time {
	history := p.clusters[i/perCluster].History()
	return history[slices.IndexFunc(history, func(c awssim.Change) bool { return c.Profile == name && c.Status == awssim.Active })].At
}

func (*profiles) edit(value string) string {
	return fmt.Sprintf(`{"spec":{"forProvider":{"tags":{%q:%q}}}}`, editKey, value)
}

func (p *profiles) edited(i int, name, value string) (arrived bool) {
	p.clusters[i/perCluster].Edit(name, func(p *awssim.Profile) { arrived = p.Tags[editKey] == value })
	return arrived
}

// bindings are ServiceBindings of one instance, each with a Secret.
type bindings struct {
	limits        []smsim.Limit
	operationTime time.Duration

	server  *smsim.Server
	account *smsim.Subaccount
}

const instanceName = "database"

func newBindings() timedWorkload { return &bindings{} }

func (*bindings) String() string    { return "bindings" }
func (*bindings) creates() sim.Call { return sim.Call{Op: "Create", Scope: smsim.Bindings} }
func (b *bindings) wire() *sim.Wire { return &b.server.Wire }

func (*bindings) path() string {
	return "/apis/" + btpv1alpha1.GroupVersion.String() + "/servicebindings"
}

func (b *bindings) open(ctx context.Context, s *stage) error {
	b.server = smsim.Start()
	s.atClose(b.server.Close)
	b.server.SetLatency(latency)
	b.account = b.server.AddSubaccount(smsim.Conditions{
		Offerings: []smsim.Offering{{Name: "postgres", Plans: []string{"small"}}},
		Limits:    b.limits,
	})
	b.take(operationTime)
	err := configure(ctx, s, b.account.AddClient().Data(), func(ref v1alpha1.SecretRef) v1alpha1.Settings {
		return v1alpha1.Settings{ServiceManager: &v1alpha1.ServiceManager{Credentials: v1alpha1.ServiceManagerCredentials{Source: v1alpha1.SourceSecret, SecretRef: ref}}}
	})
	if err != nil {
		return err
	}
	return s.Client.Create(ctx, newInstance(namespace))
}

func newInstance(namespace string) client.Object {
	instance := &btpv1alpha1.ServiceInstance{ObjectMeta: metaOf(0)}
	instance.Namespace = namespace
	instance.Name = instanceName
	instance.Spec.ForProvider = btpv1alpha1.ServiceInstanceParameters{ServiceOfferingName: "postgres", ServicePlanName: "small"}
	return instance
}

func (*bindings) resource(i int) client.Object { return newBinding(i) }

func newBinding(i int) *btpv1alpha1.ServiceBinding {
	binding := &btpv1alpha1.ServiceBinding{ObjectMeta: metaOf(i)}
	binding.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: binding.Name}
	binding.Spec.ForProvider.ServiceInstanceRef = &btpv1alpha1.InstanceReference{Name: instanceName}
	return binding
}

func (b *bindings) take(d time.Duration) {
	b.operationTime = d
	b.account.Set(func(c *smsim.Conditions) { c.OperationTime = d })
}

func (b *bindings) finished(_ int, id string) (at time.Time) {
	b.account.Edit(id, func(o *smsim.Object) { at = o.CreatedAt.Add(b.operationTime) })
	return at
}

func (*bindings) edit(value string) string {
	return fmt.Sprintf(`{"spec":{"forProvider":{"labels":{%q:[%q]}}}}`, editKey, value)
}

func (b *bindings) edited(_ int, id, value string) (arrived bool) {
	b.account.Edit(id, func(o *smsim.Object) { arrived = slices.Contains(o.Labels[editKey], value) })
	return arrived
}
