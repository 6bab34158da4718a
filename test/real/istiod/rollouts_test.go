//go:build real

package istiod_test

import (
	"slices"
	"sync"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// addGateway creates a Gateway API Gateway, for which istiod makes the Deployment <name>-istio.
func (f *fixture) addGateway(namespace, name string) {
	f.Helper()
	f.Must(f.Apply(`
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: ` + namespace + `, name: ` + name + `}
spec: {gatewayClassName: istio, listeners: [{name: http, port: 80, protocol: HTTP}]}`))
}

// A rolloutLog has each pod template that a Deployment has had.
type rolloutLog struct {
	env   *harness.Env
	name  string
	ended atomic.Bool

	mu        sync.Mutex
	templates []corev1.PodTemplateSpec
}

// watchRollouts starts a rolloutLog. The Deployment need not exist yet.
func (f *fixture) watchRollouts(namespace, name string) *rolloutLog {
	f.Helper()
	changes := f.Watch(&appsv1.DeploymentList{}, client.InNamespace(namespace), client.MatchingFields{"metadata.name": name})
	log := &rolloutLog{env: f.Env, name: name}
	go func() {
		for event := range changes {
			if d, ok := event.Object.(*appsv1.Deployment); ok {
				log.add(d.Spec.Template)
			}
		}
		log.ended.Store(true)
	}()
	return log
}

func (l *rolloutLog) add(template corev1.PodTemplateSpec) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.templates) == 0 || !equality.Semantic.DeepEqual(template, l.templates[len(l.templates)-1]) {
		l.templates = append(l.templates, template)
	}
}

// revisions returns the revision of each template. There is one more than there were rollouts.
func (l *rolloutLog) revisions() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var all []string
	for _, template := range l.templates {
		all = append(all, template.Annotations[labelRevision])
	}
	return all
}

// await waits for as many templates as there are revisions, and expects exactly those.
func (l *rolloutLog) await(revisions ...string) {
	l.env.Helper()
	compare := func() string { return harness.Diff("the revisions of "+l.name, revisions, l.revisions()) }
	l.env.Eventually(func() string {
		if l.ended.Load() {
			l.env.Fatalf("the watch of %s has ended", l.name)
		}
		if len(l.revisions()) < len(revisions) {
			return compare()
		}
		return ""
	})
	if !slices.Equal(revisions, l.revisions()) {
		l.env.Fatal(compare())
	}
}
