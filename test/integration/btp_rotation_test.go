package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// The provider polls once an hour here, so only its timers can do this.
func TestScheduledRotation(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.Start()
		_, b := e.bound(rotating("10s", "3s"))
		first := b.Status.AtProvider
		e.Check(harness.Diff("time to the next", 10*time.Second, first.Rotation.Next.Sub(first.Rotation.Last.Time)))

		second := e.awaitRotation(b, first.ID)
		status := b.Status.AtProvider
		if e.external(second).CreatedAt.Before(first.Rotation.Next.Time) || status.SecretHash == first.SecretHash {
			e.Errorf("it rotated early, or kept its hash: %+v", status)
		}
		e.awaitIDs(smsim.Bindings, second)
		if ends := status.Rotation.Last.Add(3 * time.Second); time.Now().Before(ends) {
			e.Errorf("the old binding went before %s", ends)
		}
		e.Await(b, harness.Is(v1alpha1.TypeRotated, "NewSecret"))
	})
}

func TestEachRequestRotatesOnce(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		running := e.Start(harness.Poll(time.Second))
		source := e.Secret("more", map[string]string{"json": `{"b":1}`})
		_, b := e.bound(withAnnotation[*binding](v1alpha1.AnnotationRotate, "there from the start"), func(b *binding) { b.Spec.ForProvider.ParametersFrom = fromSecret("more") })
		all := []string{b.Status.AtProvider.ID}
		for _, request := range []func(){
			func() { e.Annotate(b, v1alpha1.AnnotationRotate, "2030-01-31") },
			func() { e.Edit(b, func() { b.Spec.ForProvider.Parameters = raw(`{"a":1}`) }) },
			func() { e.Edit(source, func() { source.Data["json"] = []byte(`{"b":2}`) }) },
		} {
			request()
			all = append(all, e.awaitRotation(b, all[len(all)-1]))
		}
		e.Check(harness.Diff("parameters", `{"a":1,"b":2}`, string(e.external(all[3]).Parameters)))
		e.Check(harness.Diff("retired", 3, len(b.Status.AtProvider.Rotation.Retired)))

		e.Annotate(b, v1alpha1.AnnotationRotate, "")
		e.Edit(source, func() { source.Data["json"] = []byte("{ \"b\": 2 }\n") })
		running.AwaitReconciles(2, "app")
		e.Check(harness.Diff("bindings", all, e.ids(smsim.Bindings)))

		e.Edit(b, func() { rotating("", "0")(b) })
		e.awaitIDs(smsim.Bindings, all[3])
	})
}

func TestRevokeDoesNotWaitForANewCredential(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.Start()
		_, b := e.bound()
		e.Annotate(b, v1alpha1.AnnotationRotate, "1")
		leaked := e.awaitRotation(b, b.Status.AtProvider.ID)

		removeFault := e.inject(sim.Fault{On: createBinding, Reply: smsim.Error(http.StatusServiceUnavailable, "ServiceUnavailable", "The pool is full.")})
		e.Annotate(b, v1alpha1.AnnotationRevoke, "leak-1")
		e.awaitIDs(smsim.Bindings)
		e.Await(b, harness.Not(ready, ""), harness.Not(synced, "", "The pool is full"))
		e.Check(harness.Diff("the Secret, which is never empty", leaked, e.published(b)))

		removeFault()
		e.awaitIDs(smsim.Bindings, e.awaitRotation(b, leaked))
		e.checkCalls(2, deleteBinding)
	})
}

func TestRevokeNeedsNoParametersOrTemplate(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, b := e.bound()
	e.Edit(b, func() {
		b.Spec.ForProvider.ParametersFrom, b.Spec.ForProvider.SecretTemplate = fromSecret("absent"), "{{"
		withAnnotation[*binding](v1alpha1.AnnotationRevoke, "leak")(b)
	})
	e.awaitIDs(smsim.Bindings)
	e.Await(b, harness.Not(ready, ""), harness.Invalid("secretTemplate"))
	e.Delete(b)
	e.AwaitGone(b)
}

func TestFailedRotationKeepsTheOldCredential(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.Start()
		_, b := e.bound(rotating("", "0"))
		old := b.Status.AtProvider.ID
		e.account.Set(refusing("create", http.StatusBadRequest, "Not today."))
		e.Annotate(b, v1alpha1.AnnotationRotate, "1")
		e.Await(b, harness.Ready(), harness.Invalid("Not today"), harness.Not(upToDate, ""))
		e.Check(harness.Diff("published, and works", []any{old, true}, []any{e.published(b), e.external(old).Works()}))

		e.account.Set(accepting)
		e.awaitIDs(smsim.Bindings, e.awaitRotation(b, old))
	})
}

func TestSameSecretIsReported(t *testing.T) {
	e := newBTP(t)
	e.account.Set(func(c *smsim.Conditions) {
		c.Credentials = func(smsim.Object) string { return `{"clientsecret":"simulated-secret-of-the-instance"}` }
	})
	e.Start()
	_, b := e.bound()
	hash := b.Status.AtProvider.SecretHash
	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	e.Await(b, harness.Ready(), harness.Not(v1alpha1.TypeRotated, "SameSecret", "does not end a leak"))
	e.Check(harness.Diff("secretHash", hash, b.Status.AtProvider.SecretHash))
}

func TestLostReplyToABindingCreate(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.account.Set(func(c *smsim.Conditions) { c.ListLag = 3 * time.Second })
		e.Start()
		e.inject(sim.Fault{On: createBinding, Times: 1, LoseReply: true})
		_, b := e.bound()
		first := b.Status.AtProvider.ID
		e.inject(sim.Fault{On: createBinding, Times: 1, LoseReply: true})
		e.Annotate(b, v1alpha1.AnnotationRotate, "1")
		e.Check(harness.Diff("bindings", []string{first, e.awaitRotation(b, first)}, e.ids(smsim.Bindings)))

		e.inject(sim.Fault{On: createBinding, Times: 1, LoseReply: true})
		e.Annotate(b, v1alpha1.AnnotationRotate, "2")
		e.Eventually(func() string { return harness.Diff("bindings", 3, len(e.ids(smsim.Bindings))) })
		e.Delete(b)
		e.AwaitGone(b)
		e.Check(harness.Diff("bindings after deletion", nil, e.ids(smsim.Bindings)))
	})
}

func TestRestore(t *testing.T) {
	t.Parallel()
	for name, withSecret := range map[string]bool{"WithAnOlderSecret": true, "FromGitAlone": false} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			first := e.Start()
			i, b := e.bound(rotating("", "0"))
			backup := e.secretOf(b)
			e.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
			current := e.awaitRotation(b, b.Status.AtProvider.ID)
			hash := b.Status.AtProvider.SecretHash
			e.awaitIDs(smsim.Bindings, current)

			first.Stop()
			for _, o := range []client.Object{b, i, e.secretOf(b)} {
				e.Edit(o, func() { o.SetFinalizers(nil) })
			}
			e.Delete(e.secretOf(b))
			e.Delete(b)
			e.Delete(i)
			if withSecret {
				e.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "app", Annotations: backup.Annotations}, Data: backup.Data})
			}
			e.Start()
			_, b = e.bound(withAnnotation[*binding](v1alpha1.AnnotationRevoke, "leak"))
			e.Check(harness.Diff("published, and its hash", []string{current, hash}, []string{e.published(b), b.Status.AtProvider.SecretHash}))
			e.checkCalls(3, sim.Call{Op: "Create"})
		})
	}
}

func TestObserverRotatesNothing(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, b := e.bound()
	e.Edit(b, func() {
		b.Spec.ManagementPolicies = policies(xpv2.ManagementActionObserve)
		withAnnotation[*binding](v1alpha1.AnnotationRevoke, "leak")(b)
		withAnnotation[*binding](v1alpha1.AnnotationRotate, "1")(b)
	})
	e.Await(b, harness.Ready(), harness.Not(upToDate, "UpdateRestricted", "a revocation", "an annotation asks"))
	e.Delete(b)
	e.AwaitGone(b)
	e.checkCalls(1, createBinding)
	e.checkCalls(0, deleteBinding)
}

// readContinuously checks b's Secret against the simulator, as an application would, until
// stop is called. stop returns the number of credentials seen.
func (e *btp) readContinuously(b *binding) (stop func() int) {
	var stopped atomic.Bool
	b = b.DeepCopy()
	seen := map[string]bool{}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ; !stopped.Load(); time.Sleep(10 * time.Millisecond) {
			data := harness.Strings(e.secretOf(b))
			var issued struct{ ClientSecret string }
			o := e.external(data["clientid"])
			valid := json.Unmarshal(o.Credentials, &issued) == nil && o.Works() && issued.ClientSecret == data["clientsecret"] && data[".metadata"] != ""
			// A slow reader may hold a Secret that has been replaced since.
			if !valid && data["clientid"] == e.published(b) && e.Context().Err() == nil {
				e.Errorf("the Secret held %q, which is not valid", data["clientid"])
				return
			}
			seen[data["clientid"]] = true
		}
	}()
	stop = func() int {
		stopped.Store(true)
		<-done
		return len(seen)
	}
	e.Cleanup(func() { stop() })
	return stop
}

func TestSecretStaysValidThroughRotationsAndKills(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		const rotations = 8
		e.sm.SetLatency(20 * time.Millisecond)
		running := e.StartBinary()
		// With no overlap, any step out of order shows at once.
		_, b := e.bound(rotating("10s", "0"))
		stop, random := e.readContinuously(b), rand.New(rand.NewPCG(1, 2))
		for n := range rotations {
			old, creates := e.published(b), e.sm.Count(createBinding)
			e.Annotate(b, v1alpha1.AnnotationRotate, fmt.Sprint(n))
			e.awaitCalls(creates+1, createBinding)
			time.Sleep(time.Duration(random.IntN(n*n*15+1)) * time.Millisecond)
			running.Stop(syscall.SIGKILL)
			running = e.StartBinary()
			e.awaitRotation(b, old)
		}
		e.Edit(b, func() { rotating("", "0")(b) })
		e.Eventually(func() string { return harness.Diff("bindings", []string{e.published(b)}, e.ids(smsim.Bindings)) })
		if seen := stop(); seen <= rotations {
			e.Errorf("the reader saw only %d credentials", seen)
		}
	})
}
