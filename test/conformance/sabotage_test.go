package conformance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A sabotage is a fault put in by hand, which a check must catch.
type sabotage struct {
	reason string
	// commit gets a settled stack whose provider is stopped, so that nothing is repaired.
	commit func(s *stack, instance, binding *resource)
	want   check
	// says are substrings of the check's findings.
	says []string
}

var sabotages = []sabotage{
	{
		reason: "An application's binding is revoked, and its Secret is switched a moment later.",
		commit: func(s *stack, _, binding *resource) {
			id := binding.expected().baseline[""].id
			s.btp.accounts[own].Edit(id, func(o *smsim.Object) { o.Ready = false })
			s.tryCredentials(serviceBinding)
			s.btp.accounts[own].Edit(id, func(o *smsim.Object) { o.Ready = true })
		},
		want: invalidCredential, says: []string{"is not accepted"},
	},
	{
		reason: "A binding is revoked while pods hold it.",
		commit: func(s *stack, _, binding *resource) {
			id := binding.expected().baseline[""].id
			s.btp.accounts[own].Edit(id, func(o *smsim.Object) { o.Ready = false })
			s.checkPods(serviceBinding)
			s.btp.accounts[own].Edit(id, func(o *smsim.Object) { o.Ready = true })
		},
		want: revokedInUse, says: []string{"pod application-of-shop-db-", "is not accepted"},
	},
	{
		reason: "A second binding with the same mark is made, and removed before the next steady state.",
		commit: func(s *stack, _, _ *resource) {
			id := s.duplicateOf(smsim.Bindings, own)
			s.checkDuplicates(serviceBinding)
			s.btp.accounts[own].Remove(id)
		},
		want: duplicate, says: []string{"was to make 1 objects"},
	},
	{
		reason: "The status calls a revoke handled, while the credentials from before it are untouched.",
		commit: func(s *stack, _, _ *resource) {
			for r, data := range s.publishedData() {
				s.declareLeak(r, "leak", data)
				s.patch(r.blank(), annotate(revocation, v1alpha1.AnnotationRevoke, "leak").patch)
				handled := client.RawPatch(types.MergePatchType, []byte(`{"status":{"atProvider":{"rotation":{"handledRevoke":"leak"}}}}`))
				s.retry(func() error { return s.cluster.Client.Status().Patch(s.ctx(), r.blank(), handled) })
			}
		},
		want: survivor, says: []string{"shop-db of first has handled leak, but an older Secret works", "shop-traces of first has handled leak, but User/", " exists"},
	},
	{
		reason: "A Secret is switched, and its pods are never restarted.",
		commit: func(s *stack, _, binding *resource) {
			secret, err := binding.secret()
			s.must(err)
			secret.Data["clientsecret"] = []byte("the-next-client-secret")
			s.must(s.cluster.Client.Update(s.ctx(), secret))
		},
		want: undelivered, says: []string{"application-of-shop-db has a pod without the credential"},
	},
	{
		reason: "They are then restarted twice.",
		commit: func(s *stack, _, binding *resource) {
			d, err := binding.application.deployment()
			s.must(err)
			for _, at := range []string{"2026-01-31T09:00:00Z", "2026-01-31T09:00:01Z"} {
				s.patch(d, "spec: {template: {metadata: {annotations: {"+v1alpha1.AnnotationRestartedAt+": '"+at+"'}}}}")
			}
		},
		want: extraRestart, says: []string{"application-of-shop-db was restarted 2 times for 1 switches"},
	},
	{
		reason: "An instance changes with no edit.",
		commit: func(s *stack, instance, _ *resource) {
			s.btp.accounts[own].Edit(instance.expected().baseline[""].id, func(o *smsim.Object) { o.PlanID = "postgres-large" })
		},
		want: loss, says: []string{"changed unasked"},
	},
	{
		reason: "A second instance has the same mark.",
		commit: func(s *stack, _, _ *resource) { s.duplicateOf(smsim.Instances, own) },
		want:   duplicate, says: []string{"beside", "wrong account: false"},
	},
	{
		reason: "An instance is made again in the other account.",
		commit: func(s *stack, _, _ *resource) { s.duplicateOf(smsim.Instances, other) },
		want:   duplicate, says: []string{"wrong account: true"},
	},
	{
		reason: "Two resources publish one credential.",
		commit: func(s *stack, _, binding *resource) {
			secret, err := binding.secret()
			s.must(err)
			consumer := s.of(serviceBinding)[1]
			copied, err := consumer.secret()
			s.must(err)
			copied.Data = secret.Data
			s.must(s.cluster.Client.Update(s.ctx(), copied))
		},
		want: sharedCredential, says: []string{"publishes the credential of"},
	},
	{
		reason: "The provider prints a secret. A resource's name stands in for one, since it goes everywhere.",
		commit: func(s *stack, instance, _ *resource) { s.recorder.plant(instance.name, instance.kind.name) },
		want:   leak, says: []string{"\nlog: ", "\nevent: ", "\nstatus: ", "\ntrace: ", "\nmetric: ", "\nchange log: "},
	},
	{
		reason: "An edit is never carried out.",
		commit: func(s *stack, instance, _ *resource) { s.change(instance, instance.changes(1)[0]) },
		want:   notSettled, says: []string{"database of first is not settled"},
	},
	{
		reason: "A deletion never ends.",
		commit: func(s *stack, _, binding *resource) { s.delete(binding) },
		want:   stuck, says: []string{"shop-db of first is not gone"},
	},
	{
		reason: "A profile loses its marks, and never gets them back.",
		commit: func(s *stack, _, _ *resource) { s.strip(fargateProfile).action() },
		want:   loss, says: []string{"has not marked arn:"},
	},
	{
		reason: "Finalizers go with nothing deleted externally. Each adapter must see what its kind leaves.",
		commit: func(s *stack, _, _ *resource) {
			var all []*unstructured.Unstructured
			for _, r := range s.members {
				r.expect(func(e *expectation) { e.deleted = true })
				all = append(all, r.blank())
			}
			s.erase(all)
		},
		want: orphan, says: []string{"FargateProfile arn:", "ServiceInstance ", "ServiceBinding ", "SearchCluster Elasticsearch/", "Association User/"},
	},
}

// duplicateOf adds an object with the labels of the first in a collection, and returns its ID.
func (s *stack) duplicateOf(collection string, in account) string {
	o := s.btp.accounts[own].Objects(collection)[0]
	o.ID, o.Name = "", o.Name+"-twin"
	return s.btp.accounts[in].Seed(collection, o).ID
}

// TestChecksCatchSabotage commits the sabotages in turn on one stack, and checks the findings that each adds.
func TestChecksCatchSabotage(t *testing.T) {
	env := newEnvironment(t, scenario{kinds: without(controlPlane), features: []feature{restartedPods}})
	s := env.startStack(own)
	s.createAll(noFaults)
	if clean := env.close(); len(clean) > 0 {
		t.Fatalf("before any sabotage: %v", clean)
	}
	for _, tc := range sabotages {
		before := len(env.findingLog.all())
		env.timeout = time.Minute
		tc.commit(s, s.of(serviceInstance)[0], s.of(serviceBinding)[0])
		// Nothing runs that could change the outcome.
		env.timeout = 0
		env.settle()
		texts := []string{""}
		for _, f := range env.close()[before:] {
			if f.check == tc.want {
				texts = append(texts, f.text)
			}
		}
		found := strings.Join(texts, "\n")
		if missed := slices.DeleteFunc(slices.Clone(tc.says), func(text string) bool { return strings.Contains(found, text) }); len(missed) > 0 {
			t.Errorf("%s\nThe %s lack %q:\n%s", tc.reason, tc.want, missed, found)
		}
	}
}

func TestEncodedSecretsAreFound(t *testing.T) {
	for name, output := range map[string]string{
		"Query":           "client_secret=s%2F%2Bcret-value%3D",
		"Base64":          "cy8rY3JldC12YWx1ZT0=",
		"BasicAuth":       "Basic dTpzLytjcmV0LXZhbHVlPQ==",
		"LongerBasicAuth": "Basic dXNlOnMvK2NyZXQtdmFsdWU9",
	} {
		rec := &recorder{recorded: map[channel][]byte{logs: []byte(output)}, planted: map[string]bool{"s/+cret-value=": true}}
		if diff := harness.Diff(name+": leaks", 1, len(rec.leaks())); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCrashesAreFound(t *testing.T) {
	for output, want := range map[string]int{
		"{}\n==================\nWARNING: DATA RACE\nWrite at 0x1 by goroutine 7:\n": 1,
		"{}\npanic: runtime error: index out of range\n":                             1,
		`{"level":"ERROR","msg":"Observed a panic"}`:                                 1,
		`{"level":"ERROR","msg":"Reconciler error"}`:                                 0,
	} {
		if diff := harness.Diff(output, want, len(crashes(output))); diff != "" {
			t.Error(diff)
		}
	}
}
