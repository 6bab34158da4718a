package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/status"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A transcript is what one run of appstack has printed.
type transcript struct {
	out, notes string
	code       int
}

// appstackAs runs the program in the test's namespace, and fails the test if that prints a secret or a
// control character. An empty user is the administrator.
func appstackAs(e *harness.Env, user string, args ...string) transcript {
	e.Helper()
	args = append(args, "--kubeconfig", e.Kubeconfig)
	if !slices.Contains(args, "-n") {
		args = append(args, "-n", e.Namespace)
	}
	if user != "" {
		args = append(args, "--as", user)
	}
	var out, notes strings.Builder
	cmd := e.Command("appstack", args...)
	cmd.Stdout, cmd.Stderr = &out, &notes
	if err := cmd.Run(); cmd.ProcessState == nil {
		e.Fatal(err)
	}
	all := out.String() + notes.String()
	e.Logf("appstack %s\n%s", strings.Join(args, " "), all)
	e.CheckNoSecretIn(all)
	if strings.ContainsFunc(all, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
		e.Errorf("a control character was printed: %q", all)
	}
	return transcript{out.String(), notes.String(), cmd.ProcessState.ExitCode()}
}

// lacks returns a failure message, or "" if the exit code is right and each phrase was printed.
func (t transcript) lacks(code int, phrases ...string) string {
	all := t.out + t.notes
	for _, phrase := range phrases {
		if !strings.Contains(all, phrase) {
			return fmt.Sprintf("%q is not in:\n%s", phrase, all)
		}
	}
	return harness.Diff("the exit code after "+all, code, t.code)
}

func itemsIn[T any](e *harness.Env, t transcript) []T {
	e.Helper()
	var all struct {
		Items []T `json:"items"`
	}
	e.Must(json.Unmarshal([]byte(t.out), &all))
	return all.Items
}

// tenantOf returns the name of a user who has only the role edit, in one namespace.
func tenantOf(e *harness.Env, namespace string) string {
	e.Helper()
	e.Tenant(namespace)
	return "tenant-of-" + namespace
}

// podWithSecret creates a pod of a StatefulSet of the same name.
func podWithSecret(e *harness.Env, name, secret string, annotations map[string]string) {
	e.Helper()
	e.Must(e.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: $NS}}"))
	spec := corev1.PodSpec{Containers: []corev1.Container{{
		Name: "app", Image: "app", EnvFrom: []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: secret}}}},
	}}}
	set := &appsv1.StatefulSet{ObjectMeta: e.Meta(name), Spec: appsv1.StatefulSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}}, Spec: spec},
	}}
	e.Create(set)
	pod := &corev1.Pod{ObjectMeta: e.Meta(name + "-0"), Spec: spec}
	pod.Labels, pod.Annotations = set.Spec.Template.Labels, annotations
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
	// Kubernetes' own controller may have made it.
	e.Must(client.IgnoreAlreadyExists(e.Client.Create(e.Context(), pod)))
}

func TestStatusFindsRootCauses(t *testing.T) {
	e := newBTP(t)
	tenant := tenantOf(e.Env, e.Namespace)
	here := e.Namespace + "/"
	e.Edit(e.config, func() { e.config.Labels = e.Meta("").Labels })
	i, app := e.instance("db"), e.binding("app")
	e.Check(appstackAs(e.Env, "", "status").lacks(1, "no provider has acted", "3 not, with 1 root cause"))

	e.Start()
	podWithSecret(e.Env, "shop", "app", nil)
	e.AwaitSettled(i, app)
	e.Eventually(func() string {
		return appstackAs(e.Env, "", "status").lacks(0, "ClusterProviderConfig "+e.Namespace+": healthy", "      └─ StatefulSet shop", "3 healthy.")
	})
	e.Check(appstackAs(e.Env, tenant, "status").lacks(0, "2 healthy.", "you may not get clusterproviderconfigs.appstack.crossplane.io across the cluster"))
	e.Check(appstackAs(e.Env, tenant, "status", "-A").lacks(1, "you may not list servicebindings.btp.appstack.crossplane.io across the cluster"))
	e.Check(appstackAs(e.Env, tenant, "status", "servicebinding/ap").lacks(1, "does not exist"))

	bindTo := func(namespace, name string) func(*binding) {
		return func(b *binding) {
			b.Spec.ForProvider.ServiceInstanceRef = &btpv1alpha1.InstanceReference{Namespace: namespace, Name: name}
		}
	}
	broken := e.instance("broken", func(i *instance) { i.Spec.ForProvider.ServicePlanName = "huge\x1b[2J" })
	lost := e.instance("lost", func(i *instance) { i.Spec.ProviderConfigReference.Name = e.Namespace + "-gone" })
	waits, typo, guest := e.binding("waits", bindTo("", "broken")), e.binding("typo", bindTo("", "dv")), e.binding("guest", bindTo("default", "db"))
	idle := e.binding("idle", withAnnotation[*binding](meta.AnnotationKeyReconciliationPaused, "true"))
	e.Await(broken, harness.Invalid("huge"))
	e.Await(lost, harness.Invalid("does not exist"))
	e.Await(waits, harness.Waiting("be Ready"))
	e.Await(typo, harness.Waiting("to exist"))
	e.Await(guest, harness.Not(v1alpha1.TypeAuthorized, "Refused"))
	e.Await(idle, harness.Not(xpv2.TypeSynced, "ReconcilePaused"))
	want := map[string]string{
		"ClusterProviderConfig " + e.Namespace + "-gone": "ServiceInstance " + here + "lost",
		"ServiceInstance broken":                         "ServiceBinding " + here + "waits",
		"ServiceInstance dv":                             "ServiceBinding " + here + "typo",
		"ServiceBinding guest":                           "",
		"ServiceBinding idle":                            "",
	}
	e.Check(harness.Diff("the tenant's root causes", want, rootCauses(e.Env, tenant)))
	e.Check(appstackAs(e.Env, tenant, "status").lacks(1, "with 5 root causes", "you may not get serviceinstances.btp.appstack.crossplane.io in namespace default"))
	e.Check(harness.Diff("the root causes of one binding",
		map[string]string{"ServiceInstance broken": "ServiceBinding " + here + "waits"}, rootCauses(e.Env, tenant, "servicebinding/waits")))
	checkStatusAgainstGitOps(e.Env)

	// A dead key is one cause, also to a tenant who cannot read the config.
	e.Edit(e.credentials, func() { e.credentials.Data["clientsecret"] = []byte("a-planted-wrong-secret") })
	e.Plant("a-planted-wrong-secret")
	e.Await(i, harness.Invalid("with Secret"))
	e.Await(app, harness.Invalid("with Secret"))
	want = map[string]string{"ClusterProviderConfig " + e.Namespace: "ServiceInstance " + here + "db, ServiceBinding " + here + "app"}
	for _, user := range []string{"", tenant} {
		e.Eventually(func() string {
			return harness.Diff("the root causes", want, rootCauses(e.Env, user, "servicebinding/app"))
		})
	}
	e.Check(appstackAs(e.Env, tenant, "status", "servicebinding/app").lacks(1, "Tell its owner"))
}

// rootCauses returns each root cause with what it blocks.
func rootCauses(e *harness.Env, user string, args ...string) map[string]string {
	e.Helper()
	roots := map[string]string{}
	for _, item := range itemsIn[status.Item](e, appstackAs(e, user, append([]string{"status", "-o", "json"}, args...)...)) {
		if !item.Healthy && item.BlockedBy == "" {
			roots[item.Kind+" "+item.Name] = strings.Join(item.Blocks, ", ")
		}
	}
	return roots
}

func checkStatusAgainstGitOps(e *harness.Env) {
	e.Helper()
	for _, item := range itemsIn[status.Item](e, appstackAs(e, "", "status", "-o", "json")) {
		kind, err := live.ParseKind(item.Kind)
		e.Must(err)
		u := &unstructured.Unstructured{}
		u.SetGroupVersionKind(kind.GroupVersionKind)
		err = e.Client.Get(e.Context(), client.ObjectKey{Namespace: item.Namespace, Name: item.Name}, u)
		e.Must(client.IgnoreNotFound(err))
		healthy := err == nil && harness.Judge(u) == harness.Verdicts{Kstatus: kstatus.CurrentStatus, Argo: harness.Healthy}
		e.Check(harness.Diff("healthy of "+item.Name, healthy, item.Healthy))
	}
}
