package integration

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const delivered = v1alpha1.TypeDelivered

// An application is a workload with one pod. No controller or kubelet runs here, so the test does their work.
type application struct {
	*harness.Env

	workload *unstructured.Unstructured
	pod      *corev1.Pod
}

func podSpec(secrets ...string) string {
	return "{containers: [{name: c, image: app, envFrom: [{secretRef: {name: " + strings.Join(secrets, "}}, {secretRef: {name: ") + "}}]}]}"
}

// deploy runs a workload of a kind in the group apps, with more fields in its spec.
func deploy(e *harness.Env, kind, name, more string, secrets ...string) *application {
	e.Helper()
	create := func(kind, more string, controller client.Object) *unstructured.Unstructured {
		u := &unstructured.Unstructured{}
		e.Must(u.UnmarshalJSON(toJSON(e, fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {namespace: $NS, name: %s}, spec: {%s selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: %[4]s}}}",
			kind, name, more, podSpec(secrets...)))))
		setController(u, controller)
		e.Create(u)
		return u
	}
	workload := create(kind, more, nil)
	controller := workload
	if kind == "Deployment" {
		controller = create("ReplicaSet", "", workload)
	}
	return &application{Env: e, workload: workload, pod: runPod(e, name, controller, secrets...)}
}

func setController(o, controller client.Object) {
	if controller != nil {
		o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(controller, controller.GetObjectKind().GroupVersionKind())})
	}
}

// runPod starts a pod at the provider's time.
func runPod(e *harness.Env, name string, controller client.Object, secrets ...string) *corev1.Pod {
	e.Helper()
	u := &unstructured.Unstructured{}
	e.Must(u.UnmarshalJSON(toJSON(e, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: $NS, name: %s}, spec: %s}", name, podSpec(secrets...)))))
	setController(u, controller)
	e.Create(u)
	pod := &corev1.Pod{ObjectMeta: e.Meta(name)}
	startContainer(e, pod)
	return pod
}

func startContainer(e *harness.Env, pod *corev1.Pod) {
	e.Helper()
	e.Must(e.Reload(pod))
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(e.Now())}}
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "c", State: running}}}
	e.Must(e.Client.Status().Update(e.Context(), pod))
}

// restarts counts the edits of the workload's spec.
func (a *application) restarts() int64 {
	a.Must(a.Reload(a.workload))
	return a.workload.GetGeneration() - 1
}

func (a *application) awaitOneRestart() {
	a.Helper()
	a.Eventually(func() string { return harness.Diff("restarts of "+a.workload.GetName(), 1, a.restarts()) })
}

// A holder is a resource with a credential.
type holder interface {
	resource.ModernManaged

	CredentialStatus() *v1alpha1.CredentialObservation
}

func holderOf(mg resource.ModernManaged) holder {
	return mg.(holder) //nolint:forcetypeassert // The tests that ask have no other kind.
}

func patchForProvider(e *harness.Env, mg client.Object, fields string) {
	e.Helper()
	e.Must(e.Client.Patch(e.Context(), mg, client.RawPatch(types.MergePatchType, toJSON(e, "{spec: {forProvider: {"+fields+"}}}"))))
}

// awaitSuccessor waits until the status shows another credential than it does in mg.
func awaitSuccessor(e *harness.Env, mg holder, former string) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(mg))
		return harness.Diff("there is a successor to "+former, true, cmp.Or(mg.CredentialStatus().ID, former) != former)
	})
}

func rotate(e *harness.Env, mg holder) {
	e.Helper()
	e.Must(e.Reload(mg))
	former := mg.CredentialStatus().ID
	e.Annotate(mg, v1alpha1.AnnotationRotate, "after "+former)
	awaitSuccessor(e, mg, former)
}

func awaitRetired(e *harness.Env, mg holder, want int) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(mg))
		return harness.Diff("retired credentials", want, len(mg.CredentialStatus().Rotation.Retired))
	})
}

func withConsumers(policy v1alpha1.ConsumerPolicy) func(*binding) {
	return func(b *binding) { b.Spec.ForProvider.Consumers = &v1alpha1.ConsumerSettings{Policy: policy} }
}

func TestOldCredentialLivesUntilItsPodsHaveRolled(t *testing.T) {
	forSubjects(t, []string{"ServiceBinding", "ElasticsearchUser", "APIKey"}, func(s *subject) {
		mg := holderOf(s.mg)
		s.Step(time.Minute)
		app := deploy(s.Env, "Deployment", "web", "", "app")
		unrelated := deploy(s.Env, "Deployment", "unrelated", "", "other")
		patchForProvider(s.Env, mg, "consumers: {policy: Restart}")
		s.Await(mg, harness.Is(delivered, "Delivered"))

		s.Step(time.Minute)
		rotate(s.Env, mg)
		s.Await(mg, harness.Not(delivered, "Rolling", "Deployment web"), harness.Ready())
		s.Step(2*time.Hour, mg)
		app.awaitOneRestart()

		s.running.Stop()
		s.start().AwaitReconciles(3, "app")
		awaitRetired(s.Env, mg, 1)
		s.Check(harness.Diff("restarts", 1, app.restarts()))

		startContainer(s.Env, app.pod)
		s.Await(mg, harness.Is(delivered, "Delivered"))
		awaitRetired(s.Env, mg, 0)
		s.Check(harness.Diff("restarts", []int64{1, 0}, []int64{app.restarts(), unrelated.restarts()}))
	})
}

func TestSecretsThatSwitchTogetherCostOneRestart(t *testing.T) {
	e := newBTP(t)
	e.account.Set(synchronous)
	running := e.Start(harness.Poll(fastPoll))
	i, first := e.bound(withConsumers(v1alpha1.ConsumersRestart))
	second := e.binding("second", withConsumers(v1alpha1.ConsumersRestart))
	e.AwaitSettled(second)
	e.Step(time.Minute)
	var apps []*application
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		apps = append(apps, deploy(e.Env, kind, strings.ToLower(kind), "", "app", "second"))
	}

	e.Step(time.Minute)
	e.Annotate(i, v1alpha1.AnnotationRotateBefore, e.Now().Format(time.RFC3339))
	for _, b := range []*binding{first, second} {
		awaitSuccessor(e.Env, b, b.Status.AtProvider.ID)
	}
	e.Step(time.Minute, first, second)
	for _, app := range apps {
		app.awaitOneRestart()
	}
	e.Step(time.Minute, first, second)
	running.AwaitReconciles(1, "app", "second")
	for _, app := range apps {
		e.Check(harness.Diff("restarts", 1, app.restarts()))
	}
}

func TestRestartIsNoDriftUnderServerSideApply(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, b := e.bound(withConsumers(v1alpha1.ConsumersRestart))
	e.Step(time.Minute)
	app := deploy(e.Env, "Deployment", "web", "", "app")
	apply := func() {
		manifest := "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: $NS, name: web}, spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: " + podSpec("app") + "}}}"
		e.Must(e.Client.Patch(e.Context(), &appsv1.Deployment{ObjectMeta: e.Meta("web")}, client.RawPatch(types.ApplyPatchType, toJSON(e.Env, manifest)), client.FieldOwner("kustomize-controller")))
	}
	apply()
	e.Step(time.Minute)
	rotate(e.Env, b)
	e.Step(time.Minute, b)
	app.awaitOneRestart()
	version := app.workload.GetResourceVersion()
	apply()
	e.Check(harness.Diff("restarts", 1, app.restarts()))
	e.Check(harness.Diff("resourceVersion", version, app.workload.GetResourceVersion()))
}

func TestRestartThatIsUndoneIsNotRepeated(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound(withConsumers(v1alpha1.ConsumersRestart))
	e.Step(time.Minute)
	app := deploy(e.Env, "Deployment", "web", "", "app")
	e.Step(time.Minute)
	rotate(e.Env, b)
	e.Step(time.Minute, b)
	e.Eventually(func() string {
		e.Must(e.Reload(b))
		return harness.Diff("restarted", []string{"Deployment web"}, b.Status.AtProvider.Delivery.Restarted)
	})

	e.Edit(app.workload, func() {
		unstructured.RemoveNestedField(app.workload.Object, "spec", "template", "metadata", "annotations")
	})
	e.Await(b, harness.Not(delivered, "CannotRoll", "something has undone that"))
	running.AwaitReconciles(2, "app")
	e.Check(harness.Diff("edits, which are the restart and its undoing", 2, app.restarts()))
}

func TestPodsThatCannotRollAreNamedAndWaitedForOnlySoLong(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound(withConsumers(v1alpha1.ConsumersRestart), rotating("3h", "1h"))
	e.Step(time.Minute)
	deploy(e.Env, "Deployment", "halted", "paused: true,", "app")
	deploy(e.Env, "StatefulSet", "manual", "updateStrategy: {type: OnDelete},", "app")
	runPod(e.Env, "bare", nil, "app")
	e.Annotate(runPod(e.Env, "reloading", nil, "app"), v1alpha1.AnnotationReloadsSecrets, "true")
	first := b.Status.AtProvider.ID

	e.Step(3*time.Hour, b)
	second := e.awaitRotation(b, first)
	e.Await(b, harness.Not(delivered, "CannotRoll", "Deployment halted is paused", "StatefulSet manual has the strategy OnDelete", "Pod bare cannot be restarted"))
	e.Check(harness.Diff("stale pods", int32(3), b.Status.AtProvider.Delivery.StalePods))

	// The next scheduled rotation waits too.
	e.Step(24*time.Hour, b)
	running.AwaitReconciles(1, "app")
	e.awaitIDs(smsim.Bindings, first, second)
	e.Step(time.Hour, b)
	e.awaitIDs(smsim.Bindings, second, e.awaitRotation(b, second))
}

func TestWaitRestartsNothingAndALeakWaitsForNothing(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound(withConsumers(v1alpha1.ConsumersWait))
	e.Step(time.Minute)
	app := deploy(e.Env, "Deployment", "web", "", "app")
	e.Step(time.Minute)
	rotate(e.Env, b)
	e.Step(2*time.Hour, b)
	running.AwaitReconciles(1, "app")
	e.Await(b, harness.Not(delivered, "Waiting", "Deployment web"))
	awaitRetired(e.Env, b, 1)

	e.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
	e.awaitIDs(smsim.Bindings, e.awaitRotation(b, b.Status.AtProvider.ID))
	e.Check(harness.Diff("restarts", 0, app.restarts()))
}

func TestPodsThatComeAndGoAtRestCauseNoWrite(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound(withConsumers(v1alpha1.ConsumersRestart))
	e.Await(b, harness.Is(delivered, "Delivered"))
	running.AwaitReconciles(2, "app")
	version := func() string {
		e.Must(e.Reload(b))
		return b.ResourceVersion
	}
	before := version()
	e.Delete(runPod(e.Env, "gone", nil, "app"))
	runPod(e.Env, "staying", nil, "app")
	running.AwaitReconciles(2, "app")
	e.Check(harness.Diff("resourceVersion", before, version()))
}

func TestRotationAndRestartKeepToAWindow(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	opens := e.Now().UTC().Add(6 * time.Hour).Truncate(time.Hour)
	stepTo := func(at time.Time, b *binding) {
		e.Step(at.Sub(e.Now()), b)
		running.AwaitReconciles(1, "app")
	}
	_, b := e.bound(withConsumers(v1alpha1.ConsumersRestart), rotating("1h", "2d"))
	patchForProvider(e.Env, b, fmt.Sprintf(`rotation: {windows: [{cron: "0 %d * * *", duration: 30m}]}`, opens.Hour()))
	e.AwaitSettled(b)
	e.Check(harness.Diff("the next rotation", opens, b.Status.AtProvider.Rotation.Next.UTC()))
	first := b.Status.AtProvider.ID
	e.Step(time.Minute)
	app := deploy(e.Env, "Deployment", "web", "", "app")
	e.Step(3*time.Hour, b)
	e.AwaitSettled(b)
	e.awaitIDs(smsim.Bindings, first)

	// The broker takes so long that the window closes.
	e.account.Set(func(c *smsim.Conditions) { c.Frozen = true })
	stepTo(opens, b)
	e.awaitCalls(2, createBinding)
	stepTo(opens.Add(time.Hour), b)
	e.account.Set(func(c *smsim.Conditions) { c.Frozen = false })
	e.awaitRotation(b, first)
	stepTo(opens.Add(5*time.Hour), b)
	e.Await(b, harness.Not(delivered, "Rolling", "will be restarted at "+opens.Add(24*time.Hour).Format(time.RFC3339)))
	e.Check(harness.Diff("restarts", 0, app.restarts()))
	stepTo(opens.Add(24*time.Hour), b)
	app.awaitOneRestart()

	patchForProvider(e.Env, b, `rotation: {windows: [{cron: "0 9 * * *", duration: 1h, timeZone: Berlin}]}`)
	e.Await(b, harness.Invalid("rotation.windows[0] has an unknown timeZone"), harness.Ready())
	rotate(e.Env, b)
}

func TestSecretCanBeSelectedAndBound(t *testing.T) {
	forSubjects(t, []string{"ServiceBinding", "APIKey"}, func(s *subject) {
		gvk, err := s.Client.GroupVersionKindFor(s.mg)
		s.Must(err)
		s.Check(harness.Diff("the label", gvk.Kind, s.publishedSecret().Labels[v1alpha1.LabelPublishedBy]))
		u := &unstructured.Unstructured{}
		u.SetGroupVersionKind(gvk)
		s.Must(s.Client.Get(s.Context(), client.ObjectKeyFromObject(s.mg), u))
		name, _, _ := unstructured.NestedString(u.Object, "status", "binding", "name")
		s.Check(harness.Diff("status.binding.name", "app", name))
		s.Check(harness.Diff("Delivered without consumers", "", s.mg.GetCondition(delivered).Reason))
	})
}
