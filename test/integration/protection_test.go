package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/pages"
)

// oneOfEachKind lacks ControlPlane, which test/mesh has.
var oneOfEachKind = []string{"FargateProfile", "ServiceInstance", "ServiceBinding", "SearchCluster", "ElasticsearchUser"}

func held() harness.Want {
	return harness.Invalid(v1alpha1.AnnotationProtected+" holds up the deletion", "remove the annotation", "leave Delete out")
}

func protect[T metav1.Object](o T) {
	meta.AddAnnotations(o, map[string]string{v1alpha1.AnnotationProtected: "true"})
}

// runCommands runs the manual's commands as an administrator, with NAMESPACE and more variables set. It returns what they print.
func runCommands(e *harness.Env, commands []string, variables ...string) string {
	e.Helper()
	ctx, cancel := context.WithTimeout(e.Context(), 6*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", strings.Join(commands, "\n"))
	shell.WaitDelay = time.Second
	shell.Env = append(os.Environ(), "KUBECONFIG="+e.Kubeconfig, "KUBECACHEDIR="+e.TempDir(), "NAMESPACE="+e.Namespace,
		"PATH="+filepath.Dir(harness.Kubectl(e))+":"+os.Getenv("PATH"))
	shell.Env = append(shell.Env, variables...)
	output, err := shell.CombinedOutput()
	if err != nil {
		e.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

// saveManifests writes objects to a file as Git would have them, and returns the variable that names it.
func saveManifests(e *harness.Env, objects ...client.Object) string {
	e.Helper()
	var file []byte
	for _, o := range objects {
		kind, err := e.Client.GroupVersionKindFor(o)
		e.Must(err)
		manifest := struct {
			metav1.TypeMeta `json:",inline"`

			Metadata metav1.ObjectMeta `json:"metadata"`
			Spec     json.RawMessage   `json:"spec"`
		}{}
		encoded, err := json.Marshal(o)
		e.Must(err)
		e.Must(json.Unmarshal(encoded, &manifest))
		manifest.SetGroupVersionKind(kind)
		manifest.Metadata = metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), Labels: o.GetLabels()}
		if policy.Protected(o) {
			protect(&manifest.Metadata)
		}
		encoded, err = json.Marshal(manifest)
		e.Must(err)
		file = fmt.Appendf(file, "---\n%s\n", encoded)
	}
	path := filepath.Join(e.TempDir(), "manifests.yaml")
	e.Must(os.WriteFile(path, file, 0o600))
	return "MANIFESTS=" + path
}

// awaitOwners waits until the Secret that was read before has so many owners, and checks that it is otherwise the same.
func awaitOwners(e *harness.Env, before *corev1.Secret, owners int) {
	e.Helper()
	now := before.DeepCopy()
	e.Eventually(func() string {
		e.Must(e.Reload(now))
		return harness.Diff("owners of Secret "+now.Name, owners, len(now.OwnerReferences))
	})
	e.Check(harness.Diff("UID of Secret "+now.Name, before.UID, now.UID))
	e.Check(harness.Diff("Secret "+now.Name, harness.Strings(before), harness.Strings(now)))
}

func (s *subject) publishedSecret() *corev1.Secret {
	s.Helper()
	secret := s.secret()
	s.Must(s.Reload(secret))
	return secret
}

func (s *subject) asResource() string {
	kind, err := s.Client.GroupVersionKindFor(s.mg)
	s.Must(err)
	return "RESOURCE=" + kind.GroupKind().String() + "/" + s.mg.GetName()
}

func TestProtectionHoldsUpADeletion(t *testing.T) {
	forSubjects(t, oneOfEachKind, func(s *subject) {
		s.NeedGarbageCollection()
		secret := s.publishedSecret()
		runCommands(s.Env, pages.Commands(s, "guides/protection.md", "Protect a resource"), s.asResource())
		awaitOwners(s.Env, secret, 0)
		s.running.AwaitRest("app")
		writes := len(s.running.Writes())
		s.running.AwaitReconciles(3, "app")
		s.Check(harness.Diff("writes at rest", nil, s.running.Writes()[writes:]))

		// Argo CD prunes like this, and Kubernetes then deletes what the resource owns at once.
		s.Must(s.Client.Delete(s.Context(), s.mg, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		s.Await(s.mg, held(), harness.Not(ready, xpv2.ReasonDeleting))
		s.running.AwaitReconciles(3, "app")
		s.Check(harness.Diff("the external resource exists", true, s.exists()))
		awaitOwners(s.Env, secret, 0)

		s.Annotate(s.mg, v1alpha1.AnnotationProtected, "")
		s.awaitDeleted()
		s.AwaitGone(secret)
	})
}

func TestLettingGoKeepsTheObjectAndTheSecret(t *testing.T) {
	forSubjects(t, oneOfEachKind, func(s *subject) {
		secret, name, manifests := s.publishedSecret(), meta.GetExternalName(s.mg), saveManifests(s.Env, s.mg)
		runCommands(s.Env, pages.Commands(s, "guides/protection.md", "Let go of a resource"), s.asResource())
		s.AwaitGone(s.mg)
		s.Check(harness.Diff("the external resource exists", true, s.exists()))
		awaitOwners(s.Env, secret, 0)

		runCommands(s.Env, []string{`kubectl apply -f "$MANIFESTS"`}, manifests)
		s.AwaitSettled(s.mg)
		s.Check(harness.Diff("external name", name, meta.GetExternalName(s.mg)))
		awaitOwners(s.Env, secret, 1)
	})
}

func TestPausedResourceCanBeProtected(t *testing.T) {
	forSubjects(t, oneOfEachKind, func(s *subject) {
		secret := s.publishedSecret()
		s.Annotate(s.mg, meta.AnnotationKeyReconciliationPaused, "true")
		s.Await(s.mg, harness.Not(synced, xpv2.ReasonReconcilePaused))
		s.Annotate(s.mg, v1alpha1.AnnotationProtected, "true")
		awaitOwners(s.Env, secret, 0)
	})
}

func TestSecretOfAProtectedResourceIsNotTakenByAnother(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, b := e.bound(protect)
	secret := e.secretOf(b)
	other := e.instance("other", func(i *instance) { i.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "app"} })
	e.Await(other, harness.Not(synced, "", "belongs to ServiceBinding app"))
	awaitOwners(e.Env, secret, 0)
}

func TestProtectedCredentialRotatesAndCanBeRevoked(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		e.start(harness.Poll(fastPoll))
		e.createTarget()
		mg := e.createConsumer("app", protect)
		e.AwaitSettled(mg)
		awaitCredentials := func(want int) {
			e.Eventually(func() string { return harness.Diff("credentials", want, len(e.credentials())) })
		}
		first := meta.GetExternalName(mg)
		e.Annotate(mg, v1alpha1.AnnotationRotate, "1")
		e.Eventually(func() string {
			e.Must(e.Reload(mg))
			return harness.Diff("a new credential is published", true, meta.GetExternalName(mg) != first)
		})

		e.consumer.Delete(mg)
		e.Await(mg, held(), harness.Invalid("an administrator"))
		awaitCredentials(2)
		// The overlap ends.
		e.Step(72*time.Hour, mg)
		awaitCredentials(1)

		e.consumer.Annotate(mg, v1alpha1.AnnotationRevoke, "1")
		awaitCredentials(0)
		e.AwaitGone(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: mg.GetNamespace(), Name: "app"}})
	})
}

func TestTenantCannotKeepACredentialByProtectingIt(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		applyConsumerPolicy(e.Env)
		e.start(harness.Poll(fastPoll))
		e.createTarget()
		running, deleted := e.createConsumer("running", protect), e.createConsumer("deleted", protect)
		e.AwaitSettled(running, deleted)
		e.consumer.Delete(deleted)
		e.Await(deleted, held())
		letGo := e.consumer.TryEdit(deleted, func() { deleted.SetManagementPolicies(policies("Observe")) })
		e.Check(lacks("the refusal", fmt.Sprint(letGo), "needs Delete"))

		e.Delete(e.use)
		for _, mg := range []resource.Managed{running, deleted} {
			e.Await(mg, harness.Not(v1alpha1.TypeAuthorized, "Refused"))
		}
		e.Step(10*time.Minute, running, deleted)
		e.Eventually(func() string { return harness.Diff("credentials", nil, e.credentials()) })
		for _, name := range []string{"running", "deleted"} {
			e.AwaitGone(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: running.GetNamespace(), Name: name}})
		}
		e.AwaitGone(deleted)
	})
}

func TestProtectionReplacesNothing(t *testing.T) {
	t.Parallel()
	saysWhy := harness.Invalid(v1alpha1.AnnotationProtected)
	t.Run("Profile", func(t *testing.T) {
		e := newEKS(t)
		e.Start()
		p := e.settled("apps", replaceable, protect)
		e.Edit(p, func() { p.Spec.ForProvider.Selectors = selectors{{Namespace: "other"}} })
		e.Await(p, saysWhy, harness.Ready())
		e.checkCalls(1, sim.Call{Op: opCreate})
		e.checkCalls(0, sim.Call{Op: opDelete})

		e.Annotate(p, v1alpha1.AnnotationProtected, "false")
		e.awaitCalls(1, sim.Call{Op: opDelete})
	})
	t.Run("LostInstance", func(t *testing.T) {
		e := newBTP(t)
		e.Start(harness.Poll(fastPoll))
		i := e.instance("db", protect, func(i *instance) { i.Spec.ForProvider.OnExternalLoss = btpv1alpha1.ExternalLossRecreate })
		e.AwaitSettled(i)
		e.account.Remove(meta.GetExternalName(i))
		e.Await(i, saysWhy)
		e.checkCalls(1, createInstance)
	})
	t.Run("FailedInstance", func(t *testing.T) {
		e := newBTP(t)
		e.account.Set(refusing("create", http.StatusBadRequest, "No room."))
		e.Start()
		i := e.instance("db", protect)
		e.Await(i, saysWhy, harness.Invalid("No room"))
		e.checkCalls(0, sim.Call{Op: "Delete"})
	})
	t.Run("Volumes", func(t *testing.T) {
		e := newSearch(t)
		e.start()
		c, _ := e.logs(eck, protect, func(c *searchCluster) { c.Spec.ForProvider.VolumePolicy = searchv1alpha1.VolumesDelete })
		e.awaitFields(eck, map[string]string{"spec.volumeClaimDeletePolicy": "DeleteOnScaledownOnly"})
		e.Annotate(c, v1alpha1.AnnotationProtected, "")
		e.awaitFields(eck, map[string]string{"spec.volumeClaimDeletePolicy": "DeleteOnScaledownAndClusterDeletion"})
	})
	t.Run("AssociationWithoutTarget", func(t *testing.T) {
		e := newSearch(t)
		running := e.start(harness.Poll(fastPoll))
		c, server := e.logs(eck, func(c *searchCluster) { c.Spec.ManagementPolicies = policies("Observe", "Create", "Update") })
		a := e.established("app", "", protect)
		secret := e.secretOf(a)
		e.Delete(c)
		e.Await(a, harness.Waiting(v1alpha1.AnnotationProtected+" keeps the Secret"))
		e.Step(6*time.Minute, a)
		running.AwaitReconciles(3, "app")
		e.Check(harness.Diff("users", 1, len(server.Users())))
		awaitOwners(e.Env, secret, 0)
	})
}

// applyProtectionPolicy applies a file of cluster/ to the test's namespace only.
func applyProtectionPolicy(e *harness.Env, file string) {
	e.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", "cluster", file))
	e.Must(err)
	const actions = "  validationActions: [Deny]\n"
	ownNamespace := "  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}}\n"
	e.Must(e.Apply(strings.NewReplacer("provider-appstack-protected", "$NS", actions, actions+ownNamespace).Replace(string(content))))
}

func tryDelete(e *harness.Env, o client.Object) string {
	return fmt.Sprint(e.Client.Delete(e.Context(), o, client.DryRunAll))
}

func TestAdmissionRefusesToDeleteWhatIsProtected(t *testing.T) {
	e := newTenancy(t)
	applyProtectionPolicy(e.admin, "admission-protected.yaml")
	const refusal = v1alpha1.AnnotationProtected + " forbids the deletion"
	all := e.createAll(v1alpha1.ProviderConfigKind, "app", "")
	for _, mg := range all {
		e.Must(e.Client.Delete(t.Context(), mg, client.DryRunAll))
		e.Annotate(mg, v1alpha1.AnnotationProtected, "true")
		e.Eventually(func() string { return lacks("the refusal", tryDelete(e.Env, mg), refusal) })
	}

	mg := all["instance"]
	for value, protects := range map[string]bool{"True": true, "yes": true, "ture": true, "flase": true, "": true, "false": false, "False\r\n": false, "NO": false, "off": false, "0": false} {
		e.Edit(mg, func() { mg.SetAnnotations(map[string]string{v1alpha1.AnnotationProtected: value}) })
		e.Check(harness.Diff(fmt.Sprintf("%q protects", value), protects, policy.Protected(mg)))
		e.Check(harness.Diff(fmt.Sprintf("%q is refused", value), protects, strings.Contains(tryDelete(e.Env, mg), refusal)))
	}

	e.Annotate(mg, v1alpha1.AnnotationProtected, "true")
	e.Edit(mg, func() { mg.SetManagementPolicies(policies("Observe")) })
	e.Delete(mg)
}

func TestAdmissionRefusesToDeleteANamespaceWithProtectedWorkloads(t *testing.T) {
	e := newTenancy(t)
	applyProtectionPolicy(e.admin, "admission-protected-namespaces.yaml")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	for key, kind := range map[string]string{"cluster": "SearchCluster", "mesh": "ControlPlane"} {
		e.create(samples[key], "unprotected", v1alpha1.ProviderConfigKind, "own")
		mg := e.create(samples[key], "app", v1alpha1.ProviderConfigKind, "own")
		e.Annotate(mg, v1alpha1.AnnotationProtected, "Yes")
		e.Eventually(func() string { return lacks("the refusal", tryDelete(e.admin, namespace), "has the "+kind+" app") })
		e.Annotate(mg, v1alpha1.AnnotationProtected, "")
		e.Eventually(func() string { return harness.Diff("the refusal", "<nil>", tryDelete(e.admin, namespace)) })
	}
}

func TestProtectedResourcesOutliveTheirNamespace(t *testing.T) {
	e := newBTP(t)
	e.NeedGarbageCollection()
	applyProtectionPolicy(e.Env, "admission-protected.yaml")
	own, login := e.ownConfig(), harness.Strings(e.credentials)
	e.Start()
	i, b, unprotected := e.instance("db", own, protect), e.binding("app", protect), e.instance("scratch", own)
	e.AwaitSettled(i, b, unprotected)
	config := &v1alpha1.ProviderConfig{ObjectMeta: e.Meta("own")}
	e.Must(e.Reload(config))
	manifests, published := saveManifests(e.Env, config, i, b), harness.Strings(e.secretOf(b))
	instanceID, bindingID := meta.GetExternalName(i), meta.GetExternalName(b)

	e.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}})
	e.Await(i, held())
	e.Await(b, held())
	e.AwaitGone(unprotected)
	e.Check(lacks("the table", runCommands(e.Env, pages.Commands(t, "operations/deleted-namespace.md", "See what is held")), "holds up the deletion"))

	runCommands(e.Env, pages.Commands(t, "operations/deleted-namespace.md", "Take it up again"), manifests)
	e.Check(harness.Diff("the config's Secret is gone", true, kerrors.IsNotFound(e.Reload(e.credentials))))
	e.Secret(e.credentials.Name, login)
	e.AwaitSettled(i, b)
	e.awaitIDs(smsim.Instances, instanceID)
	e.awaitIDs(smsim.Bindings, bindingID)
	e.AwaitSecret("app", published)
}
