package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/pages"
)

// An estate is a namespace with a resource of each kind but ControlPlane, which test/e2e has.
type estate struct {
	*harness.Env

	eks      *eks
	btp      *btp
	search   *search
	external *searchsim.Server
	config   *v1alpha1.ClusterProviderConfig
	running  *harness.Provider

	resources []resource.Managed
	manifests string
	// published are the connection Secrets, and outside is the external systems' state, as both first were.
	published []*corev1.Secret
	outside   []string
}

// ownCluster returns a cluster whose CRDs a test may delete. It has no garbage collector yet.
func ownCluster(t *testing.T) *harness.Env {
	t.Helper()
	e := harness.NewBare(t)
	operators, err := operatorCRDs()
	e.Must(err)
	e.Must(e.Install(append(operators, freshCRDs(e)...)...))
	e.Must(harness.ApplyRBAC(t.Context(), e.Cluster))
	return e
}

func startGarbageCollection(e *harness.Env) {
	e.Helper()
	var err error
	e.Collects, err = e.StartGarbageCollection(e.Context())
	e.Must(err)
	e.NeedGarbageCollection()
}

// freshCRDs returns copies, since installing a CRD changes it.
func freshCRDs(e *harness.Env) []*apiextensionsv1.CustomResourceDefinition {
	var all []*apiextensionsv1.CustomResourceDefinition
	for _, crd := range e.CRDs {
		all = append(all, crd.DeepCopy())
	}
	return all
}

// newEstate leaves out what runs in the cluster itself, unless inCluster is set.
func newEstate(env *harness.Env, inCluster bool) *estate {
	env.Helper()
	e := &estate{Env: env}
	// Each fixture makes a config of the same name. The last gets all their sections.
	e.eks = eksIn(env)
	e.Delete(e.eks.config)
	e.btp = btpIn(env)
	e.Delete(e.btp.config)
	e.search = searchWithOperators(env)
	e.config = e.search.config
	e.Edit(e.config, func() {
		e.config.Spec.AWS = e.eks.config.Spec.AWS
		e.config.Spec.ServiceManager = e.btp.config.Spec.ServiceManager
	})
	e.external, _ = e.search.externalCluster(credentialCases["APIKey"].flavor)

	secrets := []string{"profile", "binding", "key"}
	e.resources = []resource.Managed{
		e.eks.profile("profile", publishing("profile")),
		e.btp.instance("db", protect),
		e.btp.binding("binding"),
		e.search.associate("key", toExt+credentialCases["APIKey"].credential),
	}
	if inCluster {
		secrets = append(secrets, "logs", "user")
		publish := func(c *searchCluster) {
			c.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "logs"}
		}
		e.resources = append(e.resources, e.search.cluster("logs", eck.spec, publish), e.search.associate("user", ""))
	}
	manifests := []client.Object{e.config}
	for _, mg := range e.resources {
		manifests = append(manifests, mg)
	}
	e.manifests = saveManifests(env, manifests...)

	e.start()
	e.AwaitSettled(e.resources...)
	for _, name := range secrets {
		secret := &corev1.Secret{ObjectMeta: e.Meta(name)}
		e.Must(e.Reload(secret))
		e.published = append(e.published, secret)
	}
	e.outside = e.readOutside()
	return e
}

func (e *estate) start() { e.running = e.search.start(harness.Poll(time.Second)) }

func (e *estate) readOutside() []string {
	all := slices.Concat(e.btp.ids(smsim.Instances), e.btp.ids(smsim.Bindings), e.external.Left())
	if uid := e.search.object(eck, "logs").GetUID(); uid != "" {
		all = append(all, string(uid))
		all = append(all, e.search.operators.Server(e.Namespace, "logs").Left()...)
	}
	return append(all, fmt.Sprint(statuses(e.eks.demo), e.eks.aws.Count(sim.Call{Op: opCreate}), e.btp.sm.Count(sim.Call{Op: "Create"})))
}

// checkUnchanged checks the external systems, and that each connection Secret has so many owners.
func (e *estate) checkUnchanged(owners int) {
	e.Helper()
	for _, secret := range e.published {
		awaitOwners(e.Env, secret, owners)
	}
	e.Check(harness.Diff("the external systems", e.outside, e.readOutside()))
}

// checkUninstalled waits until the CRDs are gone, and checks that nothing is lost or stuck.
func (e *estate) checkUninstalled() {
	e.Helper()
	for _, crd := range freshCRDs(e.Env) {
		e.AwaitGone(crd)
	}
	e.Eventually(func() string {
		secrets := &corev1.SecretList{}
		e.Must(e.Client.List(e.Context(), secrets, client.InNamespace(e.Namespace)))
		for _, secret := range secrets.Items {
			if len(secret.Finalizers) > 0 {
				return fmt.Sprintf("Secret %s has the finalizers %v", secret.Name, secret.Finalizers)
			}
		}
		return ""
	})
	e.checkUnchanged(0)
}

func (e *estate) takeUpAgain() {
	e.Helper()
	e.Must(e.Install(freshCRDs(e.Env)...))
	runCommands(e.Env, pages.Commands(e, "operations/uninstall.md", "Take everything up again"), e.manifests)
	e.AwaitSettled(e.resources...)
	e.checkUnchanged(1)
}

func (e *estate) crd(plural string) *apiextensionsv1.CustomResourceDefinition {
	all := freshCRDs(e.Env)
	return all[slices.IndexFunc(all, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Names.Plural == plural })]
}

func (e *estate) awaitDeletionTimestamp(o client.Object) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(o))
		return harness.Diff(o.GetName()+" is being deleted", true, meta.WasDeleted(o))
	})
}

// The rounds share a cluster, since starting one takes long.
func TestUninstallingDestroysNothing(t *testing.T) {
	t.Parallel()
	e := newEstate(ownCluster(t), true)
	profile, user := e.resources[0], e.resources[len(e.resources)-1]
	// The API server empties five CRDs at a time, and waits a minute for each whose resources have finalizers.
	e.Timeout += 3 * time.Minute

	// This round has no garbage collector. While the kind is gone, that may delete the Secret before any provider runs.
	t.Log("a CRD is removed by force, and the next one serves its deleted resources")
	e.running.Stop()
	profiles := e.crd("fargateprofiles")
	e.Delete(profiles)
	e.awaitDeletionTimestamp(profile)
	e.Edit(profiles, func() { profiles.Finalizers = nil })
	e.AwaitGone(profiles)
	// Timestamps have whole seconds.
	time.Sleep(time.Until(profile.GetDeletionTimestamp().Add(time.Second)))
	e.Must(e.Install(e.crd("fargateprofiles")))
	e.start()
	e.AwaitGone(profile)
	e.takeUpAgain()

	startGarbageCollection(e.Env)
	t.Log("only a target's kind is removed")
	e.Delete(e.crd("searchclusters"))
	e.Await(user, harness.Waiting("waiting for the kind SearchCluster to be installed again"))
	e.Step(6*time.Minute, user)
	e.running.AwaitReconciles(3, "user")
	e.Check(harness.Diff("the external systems", e.outside, e.readOutside()))

	t.Log("all are removed while the provider runs")
	e.AwaitGone(e.crd("searchclusters"))
	e.Annotate(profile, meta.AnnotationKeyReconciliationPaused, "true")
	runCommands(e.Env, pages.Commands(t, "operations/uninstall.md", "Uninstall")[:1])
	e.checkUninstalled()
	e.takeUpAgain()

	t.Log("the provider starts afterwards, when a kind that its gate needs is gone")
	e.running.Stop()
	for _, crd := range freshCRDs(e.Env) {
		e.Delete(crd)
	}
	e.AwaitGone(e.crd("providerconfigs"))
	for _, mg := range e.resources {
		e.awaitDeletionTimestamp(mg)
	}
	e.start()
	e.checkUninstalled()
	e.takeUpAgain()
}

func TestMovingToAnotherCluster(t *testing.T) {
	t.Parallel()
	old := newEstate(harness.NewConfined(t), false)
	target := *ownCluster(t)
	startGarbageCollection(&target)
	target.Namespace = old.Namespace
	target.AddNamespace(target.Namespace)
	for _, name := range []string{"aws", "service-manager", "ext"} {
		secret := &corev1.Secret{ObjectMeta: old.Meta(name)}
		old.Must(old.Reload(secret))
		target.Secret(name, harness.Strings(secret))
	}
	target.Create(&v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: old.config.Name}, Spec: old.config.Spec})
	target.Start()

	output := runCommands(old.Env, pages.Commands(t, "operations/moving.md", "Move"), old.manifests, "OLD="+old.Kubeconfig, "NEW="+target.Kubeconfig)
	old.Check(harness.Diff("resources that are Ready in\n"+output, len(old.resources), strings.Count(output, "condition met")))
	target.AwaitSettled(old.resources...)
	old.checkUnchanged(0)
	for _, secret := range old.published {
		moved := target.AwaitSecret(secret.Name, harness.Strings(secret))
		awaitOwners(&target, moved, 1)
	}
}
