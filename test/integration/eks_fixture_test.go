package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	account      = "111122223333"
	otherAccount = "444455556666"
	region       = "us-east-1"
	podRole      = "arn:aws:iam::" + account + ":role/pods"
	ownerID      = "test"

	// These are literals, because released versions have stored them.
	ownerTag  = "appstack.crossplane.io/owner"
	recordTag = "appstack.crossplane.io/tag-keys"

	opCreate   = "CreateFargateProfile"
	opDescribe = "DescribeFargateProfile"
	opDelete   = "DeleteFargateProfile"
	opList     = "ListFargateProfiles"
	opTag      = "TagResource"
	opUntag    = "UntagResource"

	fastPoll = 200 * time.Millisecond
)

type (
	profile   = eksv1alpha1.FargateProfile
	selectors = []eksv1alpha1.PodSelector
)

// An eks is a test with an AWS account, the cluster demo in it, and a
// ClusterProviderConfig that trusts the test's namespace.
type eks struct {
	*harness.Env

	aws         *awssim.Server
	demo        *awssim.Cluster
	credentials *corev1.Secret
	config      *v1alpha1.ClusterProviderConfig
}

func newEKS(t *testing.T) *eks {
	t.Helper()
	return eksIn(oneNamespace(t))
}

func eksIn(env *harness.Env) *eks {
	env.Helper()
	e := &eks{Env: env, aws: awssim.Start()}
	e.Cleanup(e.aws.Close)
	e.demo = e.addCluster("demo")
	e.credentials = e.Secret("aws", map[string]string{"credentials": e.user(account).File()})
	e.config = &v1alpha1.ClusterProviderConfig{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace},
		Spec: v1alpha1.ClusterProviderConfigSpec{
			Settings:          e.settings(e.Namespace),
			TrustedNamespaces: []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(e.Namespace)},
		},
	}
	e.Create(e.config)
	return e
}

func (e *eks) user(account string) awssim.Keys {
	keys := e.aws.AddUser(account)
	e.Plant(keys.Secret)
	return keys
}

func (e *eks) settings(secretNamespace string) v1alpha1.Settings {
	return v1alpha1.Settings{OwnerID: ownerID, AWS: &v1alpha1.AWS{
		Credentials: v1alpha1.AWSCredentials{
			Source:    v1alpha1.SourceSecret,
			SecretRef: &v1alpha1.SecretRef{Namespace: secretNamespace, Name: "aws", Key: "credentials"},
		},
		Endpoint: &v1alpha1.AWSEndpoint{URL: e.aws.URL},
	}}
}

// tenantConfig creates a ProviderConfig, and returns the edit that makes a profile use it.
func (e *eks) tenantConfig(name string, settings v1alpha1.Settings) func(*profile) {
	e.Helper()
	e.Create(&v1alpha1.ProviderConfig{ObjectMeta: e.Meta(name), Spec: v1alpha1.ProviderConfigSpec{Settings: settings}})
	return func(p *profile) {
		p.Spec.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: name}
	}
}

func (e *eks) setCredentials(file string) {
	e.Helper()
	e.Edit(e.credentials, func() { e.credentials.Data["credentials"] = []byte(file) })
}

func (e *eks) addCluster(name string) *awssim.Cluster {
	return e.aws.AddCluster(account, region, name, awssim.Conditions{
		PrivateSubnets: []string{"subnet-0a", "subnet-0b"},
		PublicSubnets:  []string{"subnet-0c"},
		OperationTime:  300 * time.Millisecond,
	})
}

// manifest returns a profile that is called name in EKS too, unless an edit says otherwise.
func (e *eks) manifest(name string, edits ...func(*profile)) *profile {
	p := &profile{ObjectMeta: e.Meta(name)}
	p.Spec.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: e.config.Name}
	p.Spec.ForProvider = eksv1alpha1.FargateProfileParameters{
		Name: name, Region: region, ClusterName: "demo", PodExecutionRoleArn: podRole, Selectors: selectors{{Namespace: "apps"}},
	}
	for _, edit := range edits {
		edit(p)
	}
	return p
}

func (e *eks) profile(name string, edits ...func(*profile)) *profile {
	e.Helper()
	p := e.manifest(name, edits...)
	e.Create(p)
	return p
}

// settled creates a profile and waits until it has settled.
func (e *eks) settled(name string, edits ...func(*profile)) *profile {
	e.Helper()
	p := e.profile(name, edits...)
	e.AwaitSettled(p)
	return p
}

// seed makes a profile in EKS that has manifest's settings.
func (e *eks) seed(name string, tags map[string]string) {
	e.demo.Seed(awssim.Profile{Name: name, Role: podRole, Selectors: []awssim.Selector{{Namespace: "apps"}}, Tags: tags})
}

func (e *eks) mark(name string) string { return ownerID + "/" + e.Namespace + "/" + name }

func freeze(c *awssim.Cluster, frozen bool) { c.Set(func(c *awssim.Conditions) { c.Frozen = frozen }) }

func statuses(c *awssim.Cluster) map[string]string {
	all := map[string]string{}
	for _, p := range c.Profiles() {
		all[p.Name] = p.Status
	}
	return all
}

func (e *eks) awaitProfiles(c *awssim.Cluster, want map[string]string) {
	e.Helper()
	e.Eventually(func() string { return harness.Diff("profiles in EKS", want, statuses(c)) })
}

func (e *eks) checkHistory(c *awssim.Cluster, want ...string) {
	e.Helper()
	var got []string
	for _, change := range c.History() {
		got = append(got, change.Profile+" "+change.Status)
	}
	e.Check(harness.Diff("history of "+c.Name(), want, got))
}

// tags returns a profile's tags in EKS, without the record of their keys.
func (e *eks) tags(name string) map[string]string {
	for _, p := range e.demo.Profiles() {
		if p.Name == name {
			delete(p.Tags, recordTag)
			return p.Tags
		}
	}
	return nil
}

func (e *eks) checkCalls(want int, pattern sim.Call) {
	e.Helper()
	e.Check(harness.Diff(fmt.Sprintf("calls like %+v", pattern), want, e.aws.Count(pattern)))
}

func (e *eks) awaitCalls(least int, pattern sim.Call) {
	e.Helper()
	e.Eventually(func() string {
		if got := e.aws.Count(pattern); got < least {
			return fmt.Sprintf("%d calls like %+v, want at least %d", got, pattern, least)
		}
		return ""
	})
}

// checkUntouched fails if anything in AWS was asked to change.
func (e *eks) checkUntouched() {
	e.Helper()
	for _, op := range []string{opCreate, opDelete, opTag, opUntag} {
		e.checkCalls(0, sim.Call{Op: op})
	}
}

func (e *eks) inject(f sim.Fault) (remove func()) {
	remove = e.aws.Inject(f)
	e.Cleanup(remove)
	return remove
}

// reconcileNow requests a reconcile, and waits until the status acknowledges the request.
func (e *eks) reconcileNow(p *profile) {
	e.Helper()
	token := time.Now().Format(time.RFC3339Nano)
	e.Annotate(p, meta.AnnotationKeyReconcileRequestedAt, token)
	e.Eventually(func() string {
		e.Must(e.Reload(p))
		return harness.Diff("lastHandledReconcileAt", token, p.Status.LastHandledReconcileAt)
	})
}

func unnamed(p *profile) { p.Spec.ForProvider.Name = "" }
func replaceable(p *profile) {
	p.Spec.ForProvider.OnImmutableChange = eksv1alpha1.ImmutableChangeReplace
}

func tagged(tags v1alpha1.AWSTags) func(*profile) {
	return func(p *profile) { p.Spec.ForProvider.Tags = tags }
}

func inCluster(name string) func(*profile) {
	return func(p *profile) { p.Spec.ForProvider.ClusterName = name }
}

func annotated(key, value string) func(*profile) { return withAnnotation[*profile](key, value) }

func adopting(name string) func(*profile) { return annotated(meta.AnnotationKeyExternalName, name) }

func allowing(actions ...xpv2.ManagementAction) func(*profile) {
	return func(p *profile) { p.Spec.ManagementPolicies = actions }
}

func publishing(secret string) func(*profile) {
	return func(p *profile) { p.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: secret} }
}
