package integration

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

var getToken = sim.Call{Op: "Token"}

func awsSection(secret, endpoint string) *v1alpha1.AWS {
	return &v1alpha1.AWS{
		Credentials: v1alpha1.AWSCredentials{Source: v1alpha1.SourceSecret, SecretRef: &v1alpha1.SecretRef{Name: secret, Key: "credentials"}},
		Endpoint:    &v1alpha1.AWSEndpoint{URL: endpoint},
	}
}

func ownReference(name string) *xpv2.ProviderConfigReference {
	return &xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: name}
}

func checkingOften(o *provider.Options) { o.ConfigCheckInterval = time.Second }

// A configs is a test with a ProviderConfig that has all three sections, and works.
type configs struct {
	*btp

	aws        *awssim.Server
	keys       awssim.Keys
	kubeconfig string
	own        *v1alpha1.ProviderConfig
}

func newConfigs(t *testing.T) *configs {
	t.Helper()
	e := &configs{btp: newBTP(t), aws: awssim.Start()}
	e.Cleanup(e.aws.Close)
	e.aws.AddCluster(account, region, "demo", awssim.Conditions{PrivateSubnets: []string{"subnet-0a"}})
	e.keys = e.aws.AddUser(account)
	e.Plant(e.keys.Secret)
	e.Secret("aws", map[string]string{"credentials": e.keys.File()})

	path := filepath.Join(t.TempDir(), "kubeconfig")
	e.Must(controlplane.WriteKubeconfig(e.Provider, path))
	kubeconfig, err := os.ReadFile(path)
	e.Must(err)
	e.kubeconfig = string(kubeconfig)
	e.Plant(e.Provider.BearerToken)
	e.Secret("kubeconfig", map[string]string{"config": e.kubeconfig})

	settings := serviceManagerSettings("", e.credentials.Name)
	settings.AWS = awsSection("aws", e.aws.URL)
	settings.Kubernetes = &v1alpha1.Kubernetes{Credentials: v1alpha1.KubernetesCredentials{
		Source: v1alpha1.SourceSecret, SecretRef: &v1alpha1.SecretRef{Name: "kubeconfig", Key: "config"},
	}}
	e.own = &v1alpha1.ProviderConfig{ObjectMeta: e.Meta("own"), Spec: v1alpha1.ProviderConfigSpec{Settings: settings}}
	e.Create(e.own)
	return e
}

func (e *configs) setSecret(name string, data map[string]string) {
	e.Helper()
	secret := &corev1.Secret{ObjectMeta: e.Meta(name)}
	e.Edit(secret, func() { secret.Data, secret.StringData = nil, data })
}

// awaitStates waits for the states of the sections aws, serviceManager and kubernetes.
func (e *configs) awaitStates(want ...v1alpha1.SectionState) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(e.own))
		s := e.own.Status
		var got []v1alpha1.SectionState
		for _, section := range []*v1alpha1.SectionStatus{s.AWS, s.ServiceManager, s.Kubernetes} {
			if section != nil && s.ObservedGeneration == e.own.Generation {
				got = append(got, section.State)
			}
		}
		return harness.Diff("states with "+s.GetCondition(ready).Message, want, got)
	})
}

func (e *configs) checkVerdicts(kstatus status.Status, argo harness.ArgoHealth) {
	e.Helper()
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderConfigKind))
	e.Must(e.Client.Get(e.Context(), client.ObjectKeyFromObject(e.own), u))
	e.Check(harness.Diff("verdicts", harness.Verdicts{Kstatus: kstatus, Argo: argo}, harness.Judge(u)))
}

func (e *configs) checkSays(message string, parts ...string) {
	e.Helper()
	for _, part := range parts {
		if !strings.Contains(message, part) {
			e.Errorf("%q does not say %q", message, part)
		}
	}
}

func configWrites(running *harness.Provider) []string {
	return slices.DeleteFunc(running.Writes(), func(write string) bool { return !strings.Contains(write, "providerconfigs/") })
}

// awaitRest is AwaitRest for a provider that polls no resource, and checks its configs often.
func (e *configs) awaitRest(running *harness.Provider) {
	e.Helper()
	running.AwaitRest()
	e.awaitCalls(e.sm.Count(getToken)+1, getToken)
	e.Must(e.Reload(e.own))
}

func TestConfigSaysWhomItIsLoggedInAs(t *testing.T) {
	e := newConfigs(t)
	const role = "arn:aws:iam::" + account + ":role/crossplane"
	e.aws.AddRole(awssim.Role{ARN: role, Trusts: "arn:aws:iam::"})
	e.Edit(e.own, func() { e.own.Spec.AWS.AssumeRoleChain = []v1alpha1.AssumeRole{{RoleARN: role}} })
	e.checkVerdicts(status.InProgressStatus, harness.Progressing)
	e.Check(harness.Diff("Ready before a check, which Argo CD needs beside the users", "Checking", e.own.GetCondition(ready).Reason))

	running := e.Start(checkingOften)
	e.AwaitSettled(e.instance("db", func(i *instance) { i.Spec.ProviderConfigReference = ownReference("own") }))
	e.Eventually(func() string {
		e.Must(e.Reload(e.own))
		return harness.Diff("users", 1, e.own.Status.Users)
	})
	e.awaitStates("Ready", "Ready", "Ready")
	e.checkVerdicts(status.CurrentStatus, harness.Healthy)
	s := e.own.Status
	e.Check(harness.Diff("aws", &v1alpha1.SectionStatus{State: "Ready", Secret: e.Namespace + "/aws", Identity: "arn:aws:sts::" + account + ":assumed-role/crossplane"}, s.AWS))
	e.Check(harness.Diff("client", string(e.credentials.Data["clientid"]), s.ServiceManager.Identity))
	e.checkSays(s.Kubernetes.Identity, controlplane.ProviderName)

	e.awaitRest(running)
	writes, version := configWrites(running), e.own.ResourceVersion
	e.awaitCalls(e.sm.Count(getToken)+3, getToken)
	e.Check(harness.Diff("writes at rest", writes, configWrites(running)))

	running.Stop()
	running = e.Start(checkingOften, func(o *provider.Options) { o.ObserveOnly = true })
	e.awaitCalls(e.sm.Count(getToken)+3, getToken)
	e.Check(harness.Diff("writes after a restart", nil, configWrites(running)))
	e.Must(e.Reload(e.own))
	e.Check(harness.Diff("version", version, e.own.ResourceVersion))

	unused := &corev1.Secret{ObjectMeta: e.Meta("aws")}
	e.Must(e.Reload(unused))
	e.Check(harness.Diff("finalizers of a Secret that only the check reads", nil, unused.Finalizers))
}

func TestConfigFollowsItsSecretsAndResourcesNameThem(t *testing.T) {
	e := newConfigs(t)
	running := e.Start()
	e.awaitStates("Ready", "Ready", "Ready")
	good := harness.Strings(e.credentials)
	wrong := harness.Strings(e.credentials)
	wrong["clientsecret"] = "a-mistyped-secret"
	e.Plant(wrong["clientsecret"])

	e.setSecret("service-manager", wrong)
	e.awaitStates("Ready", "Invalid", "Ready")
	e.checkVerdicts(status.FailedStatus, harness.Degraded)
	e.Check(harness.Diff("failing", "serviceManager (Secret "+e.Namespace+"/service-manager)", e.own.Status.Failing))
	e.checkSays(e.own.GetCondition(ready).Message, e.own.Status.Failing, "rejected the credentials")
	id := "ProviderConfig/" + e.Namespace + "/own"
	e.Check(harness.Diff("series", []string{fmt.Sprintf(`{config=%q,reason="Invalid",section="serviceManager"} 1`, id)}, running.Series("appstack_config_failing")))

	e.setSecret("aws", map[string]string{"credentials": strings.Replace(e.keys.File(), e.keys.Secret, e.keys.Secret+"x", 1)})
	e.setSecret("kubeconfig", map[string]string{"config": strings.Replace(e.kubeconfig, e.Provider.BearerToken, "another-token", 1)})
	e.awaitStates("Invalid", "Invalid", "Invalid")

	named := func(secret string) harness.Want {
		return harness.Invalid(`ProviderConfig "own", with Secret ` + e.Namespace + "/" + secret + ": ")
	}
	i := e.instance("db", func(i *instance) { i.Spec.ProviderConfigReference = ownReference("own") })
	p := (&eks{Env: e.Env, config: e.config}).profile("apps", func(p *profile) { p.Spec.ProviderConfigReference = ownReference("own") })
	c := (&search{Env: e.Env, config: e.config}).cluster("logs", eck.spec, func(c *searchCluster) { c.Spec.ProviderConfigReference = ownReference("own") })
	e.Await(i, named("service-manager"))
	e.Await(p, named("aws"))
	e.Await(c, named("kubeconfig"))
	link := fmt.Sprintf(`{config=%q,kind="ServiceInstance",resource_name="db",resource_namespace=%q,section="serviceManager"} 1`, id, e.Namespace)
	awaitLink := func(want bool) {
		e.Eventually(func() string {
			return harness.Diff("the instance is linked to its config", want, slices.Contains(running.Series("appstack_config_dependent_failing"), link))
		})
	}
	awaitLink(true)

	e.setSecret("service-manager", good)
	e.awaitStates("Invalid", "Ready", "Invalid")
	awaitLink(false)
	e.Edit(e.own, func() { e.own.Spec.AWS, e.own.Spec.Kubernetes = nil, nil })
	e.awaitStates("Ready")
	e.checkVerdicts(status.CurrentStatus, harness.Healthy)
	e.Check(harness.Diff("series", nil, running.Series("appstack_config_failing")))
}

func TestConfigTellsAnOutageFromARevokedKey(t *testing.T) {
	e := newConfigs(t)
	running := e.Start(checkingOften)
	e.awaitStates("Ready", "Ready", "Ready")
	down := sim.Fault{On: getToken, Reply: smsim.Error(http.StatusServiceUnavailable, "Unavailable", "maintenance"), Times: 1}

	// The counter of users sends its own writes, with PUT.
	patches := func() []string {
		return slices.DeleteFunc(configWrites(running), func(w string) bool { return !strings.HasPrefix(w, "PATCH") || !strings.HasSuffix(w, "/status") })
	}
	e.awaitRest(running)
	before := patches()
	e.inject(down)
	e.awaitCalls(e.sm.Count(getToken)+3, getToken)
	e.Check(harness.Diff("writes of the status for one lost request", before, patches()))

	down.Times = 0
	end := e.inject(down)
	e.awaitStates("Ready", "Unreachable", "Ready")
	e.checkVerdicts(status.InProgressStatus, harness.Degraded)
	end()
	e.aws.Revoke(e.keys)
	e.awaitStates("Invalid", "Ready", "Ready")
}

func TestConfigSectionThatHangsStopsNoOther(t *testing.T) {
	e := newConfigs(t)
	e.Cleanup(e.aws.Inject(sim.Fault{Hang: true}))
	e.Start()
	e.awaitStates("Checking", "Ready", "Ready")
	e.checkVerdicts(status.InProgressStatus, harness.Progressing)
	e.Delete(e.credentials)
	e.awaitStates("Checking", "Invalid", "Ready")
}

func TestConfigSaysWhenItsCredentialsExpire(t *testing.T) {
	e := newConfigs(t)
	secure := smsim.StartTLS()
	e.Cleanup(secure.Close)
	key, err := secure.AddSubaccount(smsim.Conditions{}).AddCertificateClient()
	e.Must(err)
	e.setSecret("service-manager", key.Data())
	tomorrow := time.Now().Add(24 * time.Hour).Truncate(time.Second)
	e.setSecret("aws", map[string]string{"credentials": fmt.Sprintf(`{"AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`, e.keys.ID, e.keys.Secret, tomorrow.Format(time.RFC3339))})
	expired := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 1577836800}`)) + ".c2ln"
	e.setSecret("kubeconfig", map[string]string{"config": strings.Replace(e.kubeconfig, e.Provider.BearerToken, expired, 1)})

	running := e.Start(checkingOften)
	e.awaitStates("Ready", "Ready", "Invalid")
	s := e.own.Status
	e.Check(harness.Diff("the keys' end", tomorrow, s.AWS.Expires.Time))
	e.Check(harness.Diff("the certificate's time left", time.Hour, time.Until(s.ServiceManager.Expires.Time).Round(time.Hour)))
	e.Check(harness.Diff("the first end", time.Unix(1577836800, 0), s.Expires.Time))
	e.checkSays(s.Kubernetes.Message, "expired at 2020-01-01T00:00:00Z")
	e.Check(harness.Diff("series", 3, len(running.Series("appstack_config_expiry_timestamp_seconds"))))

	e.Step(2 * time.Hour)
	e.awaitStates("Ready", "Invalid", "Invalid")
}

func TestTenantConfigIsCheckedByTheRulesForTenants(t *testing.T) {
	e := newConfigs(t)
	e.Start(refusingLoopback)
	e.awaitStates("Invalid", "Invalid", "Invalid")
	e.Check(harness.Diff("sections that name the rule", 3, strings.Count(e.own.GetCondition(ready).Message, "--allow-loopback")))
	e.Check(harness.Diff("calls", 0, e.aws.Count(sim.Call{})+e.sm.Count(sim.Call{})))
}

func TestConfigIsCheckedByTheShardOfItsLabels(t *testing.T) {
	e := newBTP(t)
	e.Edit(e.config, func() {
		e.config.Spec.Kubernetes = &v1alpha1.Kubernetes{Credentials: v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceInjectedIdentity}}
	})
	e.Start()
	e.AwaitSettled(e.instance("db"))
	e.Must(e.Reload(e.config))
	e.Check(harness.Diff("Ready in another shard", "Checking", e.config.GetCondition(ready).Reason))

	e.Edit(e.config, func() { e.config.Labels = e.Meta("").Labels })
	e.Eventually(func() string {
		e.Must(e.Reload(e.config))
		return harness.Diff("Ready", corev1.ConditionTrue, e.config.GetCondition(ready).Status)
	})
}

func TestCategoryAppstackHasNoUsages(t *testing.T) {
	e := oneNamespace(t)
	for _, crd := range e.CRDs {
		names := crd.Spec.Names
		e.Check(harness.Diff(names.Kind+" is listed", names.Kind != v1alpha1.ProviderConfigUsageKind, slices.Contains(names.Categories, "appstack")))
	}
}

func TestSandboxFillsInTheRoleEdit(t *testing.T) {
	e := oneNamespace(t)
	e.NeedGarbageCollection()
	e.Create(&rbacv1.RoleBinding{
		ObjectMeta: e.Meta("developers"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "developer"}},
	})
	for _, do := range []authorizationv1.ResourceAttributes{
		{Namespace: e.Namespace, Verb: "create", Resource: "secrets"},
		{Namespace: e.Namespace, Verb: "create", Group: "btp." + v1alpha1.Group, Resource: "servicebindings"},
		{Namespace: e.Namespace, Verb: "list", Group: "btp." + v1alpha1.Group, Resource: "servicebindings"},
	} {
		e.Eventually(func() string {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: "developer", ResourceAttributes: &do}}
			e.Create(review)
			return harness.Diff("may "+do.Verb+" "+do.Resource, true, review.Status.Allowed)
		})
	}
}
