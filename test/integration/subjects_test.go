package integration

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A subject is a settled resource of any kind, for the rules that all kinds share. It is called
// app, and so is its connection Secret.
type subject struct {
	*harness.Env

	mg      resource.ModernManaged
	config  *v1alpha1.ClusterProviderConfig
	running *harness.Provider
	start   func() *harness.Provider

	// wire leads to the external system, unless that is Kubernetes.
	wire *sim.Wire
	// objectCalls read or delete one of its objects.
	objectCalls []sim.Call
	// exists reports whether the external system has anything of the resource's.
	exists func() bool
	// stripMarks removes all tags or labels, and marked reports whether the mark is there.
	stripMarks func()
	marked     func() bool
}

var subjects = map[string]func(*testing.T) *subject{
	"FargateProfile":    profileSubject,
	"ServiceInstance":   instanceSubject,
	"ServiceBinding":    bindingSubject,
	"SearchCluster":     searchClusterSubject,
	"ElasticsearchUser": associationSubject("ElasticsearchUser"),
	"OpenSearchUser":    associationSubject("OpenSearchUser"),
	"APIKey":            associationSubject("APIKey"),
	"ServiceToken":      associationSubject("ServiceToken"),
}

// forSubjects runs a test for each of the named subjects.
func forSubjects(t *testing.T, names []string, test func(*subject)) {
	t.Helper()
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(subjects[name](t)) })
	}
}

func subjectsExcept(names ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(subjects)), func(name string) bool { return slices.Contains(names, name) })
}

func profileSubject(t *testing.T) *subject {
	t.Helper()
	e := newEKS(t)
	s := &subject{Env: e.Env, config: e.config, wire: &e.aws.Wire, start: func() *harness.Provider { return e.Start(harness.Poll(fastPoll)) }}
	s.objectCalls = []sim.Call{{Op: opDescribe}, {Op: opDelete}}
	s.exists = func() bool { return len(e.demo.Profiles()) > 0 }
	s.stripMarks = func() { e.demo.Edit("app", func(p *awssim.Profile) { clear(p.Tags) }) }
	s.marked = func() bool { return e.tags("app")[ownerTag] != "" }
	return s.settle(e.profile("app", publishing("app")))
}

func serviceManagerSubject(e *btp, collection string) *subject {
	s := &subject{Env: e.Env, config: e.config, wire: &e.sm.Wire, start: func() *harness.Provider { return e.Start(harness.Poll(fastPoll)) }}
	s.objectCalls = []sim.Call{{Op: "Get", Scope: collection}, {Op: "Delete", Scope: collection}}
	s.exists = func() bool { return len(e.ids(collection)) > 0 }
	s.stripMarks = func() { e.account.Edit(e.ids(collection)[0], func(o *smsim.Object) { clear(o.Labels) }) }
	s.marked = func() bool { return len(e.account.Objects(collection)[0].Labels["appstack_owner"]) > 0 }
	return s
}

func instanceSubject(t *testing.T) *subject {
	t.Helper()
	e := newBTP(t)
	return serviceManagerSubject(e, smsim.Instances).settle(e.instance("app", func(i *instance) {
		i.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "app"}
	}))
}

func bindingSubject(t *testing.T) *subject {
	t.Helper()
	e := newBTP(t)
	e.instance("db")
	return serviceManagerSubject(e, smsim.Bindings).settle(e.binding("app", func(b *binding) { b.Spec.ForProvider.Name = "app" }))
}

func searchClusterSubject(t *testing.T) *subject {
	t.Helper()
	e := newSearch(t)
	s := &subject{Env: e.Env, config: e.config, start: func() *harness.Provider { return e.start(harness.Poll(fastPoll)) }}
	s.exists = func() bool { return e.object(eck, "app").GetUID() != "" }
	s.stripMarks = func() { e.patch(e.object(eck, "app"), "metadata: {labels: null, annotations: null}") }
	s.marked = func() bool { return e.object(eck, "app").GetAnnotations()[ownerTag] != "" }
	return s.settle(e.cluster("app", eck.spec, func(c *searchCluster) {
		c.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "app"}
	}))
}

func associationSubject(name string) func(*testing.T) *subject {
	return func(t *testing.T) *subject {
		t.Helper()
		e, tc := searchIn(oneNamespace(t)), credentialCases[name]

		server, _ := e.externalCluster(tc.flavor)
		s := &subject{Env: e.Env, config: e.config, wire: &server.Wire, start: func() *harness.Provider { return e.start(harness.Poll(fastPoll)) }}
		s.objectCalls = []sim.Call{{Scope: searchsim.Users}, {Scope: searchsim.Roles}, {Scope: searchsim.Keys}, {Scope: searchsim.Tokens}}
		s.exists = func() bool { return len(server.Left()) > 0 }
		return s.settle(e.associate("app", toExt+tc.credential))
	}
}

func (s *subject) settle(mg resource.ModernManaged) *subject {
	s.Helper()
	s.mg = mg
	s.running = s.start()
	s.AwaitSettled(mg)
	return s
}

func (s *subject) secret() *corev1.Secret { return &corev1.Secret{ObjectMeta: s.Meta("app")} }

// answer has calls answered in the external system's place, until end is called.
func (s *subject) answer(calls []sim.Call, reply http.HandlerFunc) (end func()) {
	var removals []func()
	for _, call := range calls {
		removals = append(removals, s.wire.Inject(sim.Fault{On: call, Reply: reply}))
	}
	return func() {
		for _, remove := range removals {
			remove()
		}
	}
}

// awaitDeleted waits until the resource is gone, and checks that it has left nothing.
func (s *subject) awaitDeleted() {
	s.Helper()
	skipWritesInFlight(s.Env, s.mg)
	s.Check(harness.Diff("the external resource exists", false, s.exists()))
}

// restoreFromGit replaces a resource by a copy with its spec, its labels and only these
// annotations. No provider may run.
func restoreFromGit(e *harness.Env, mg resource.Managed, annotations map[string]string) {
	e.Helper()
	e.Edit(mg, func() { mg.SetFinalizers(nil) })
	e.Delete(mg)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(mg)
	e.Must(err)
	kind, err := apiutil.GVKForObject(mg, e.Client.Scheme())
	e.Must(err)
	restored := &unstructured.Unstructured{}
	restored.SetGroupVersionKind(kind)
	restored.SetNamespace(mg.GetNamespace())
	restored.SetName(mg.GetName())
	restored.SetLabels(mg.GetLabels())
	restored.SetAnnotations(annotations)
	restored.Object["spec"] = content["spec"]
	e.Create(restored)
	e.Must(e.Reload(mg))
}
