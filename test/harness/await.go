package harness

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// timeout is long because tests share two cores. No test passes by being slow.
	timeout = 60 * time.Second

	// A wait polls at a twentieth of the time that it has taken, to spare the API server.
	minInterval = 25 * time.Millisecond
	maxInterval = 200 * time.Millisecond
)

// Eventually waits until check returns "". Any other result is a failure message.
func (e *Env) Eventually(check func() string) {
	e.Helper()
	start := time.Now()
	for failure := check(); failure != ""; failure = check() {
		waited := time.Since(start)
		if waited > e.Timeout {
			e.Fatal(failure)
		}
		time.Sleep(min(max(waited/20, minInterval), maxInterval))
	}
}

// Diff returns a failure message, or "" if got equals want. Empty and nil count as equal.
func Diff[T any](what string, want, got T) string {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Sprintf("%s (-want +got):\n%s", what, diff)
	}
	return ""
}

// Check fails the test, but lets it continue, unless the failure message is empty.
func (e *Env) Check(failure string) {
	e.Helper()
	if failure != "" {
		e.Error(failure)
	}
}

// Reload reads obj again. Decoding into the old value would keep removed keys.
func (e *Env) Reload(obj client.Object) error {
	fresh := reflect.New(reflect.TypeOf(obj).Elem())
	into := fresh.Interface().(client.Object) //nolint:forcetypeassert // It has obj's type.
	into.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	if err := e.Client.Get(e.Context(), client.ObjectKeyFromObject(obj), into); err != nil {
		return err
	}
	reflect.ValueOf(obj).Elem().Set(fresh.Elem())
	return nil
}

// TryEdit applies edit to the latest version of obj.
func (e *Env) TryEdit(obj client.Object, edit func()) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := e.Reload(obj); err != nil {
			return err
		}
		before := obj.DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
		edit()
		return e.Client.Patch(e.Context(), obj, client.MergeFrom(before))
	})
}

// Edit is TryEdit for an edit that must be accepted.
func (e *Env) Edit(obj client.Object, edit func()) {
	e.Helper()
	e.Must(e.TryEdit(obj, edit))
}

// Annotate sets an annotation, or removes it if value is empty.
func (e *Env) Annotate(obj client.Object, key, value string) {
	e.Helper()
	e.Must(e.tryAnnotate(obj, key, value))
}

func (e *Env) tryAnnotate(obj client.Object, key, value string) error {
	return e.TryEdit(obj, func() {
		if value == "" {
			meta.RemoveAnnotations(obj, key)
		} else {
			meta.AddAnnotations(obj, map[string]string{key: value})
		}
	})
}

// AwaitGone waits until obj is deleted.
func (e *Env) AwaitGone(obj client.Object) {
	e.Helper()
	e.Eventually(func() string {
		if err := e.Reload(obj); !kerrors.IsNotFound(err) {
			return fmt.Sprintf("%s is not gone (%v): %+v", obj.GetName(), err, obj)
		}
		return ""
	})
}

// AwaitSecret waits until a Secret of the test's namespace has exactly this data.
func (e *Env) AwaitSecret(name string, want map[string]string) *corev1.Secret {
	e.Helper()
	secret := &corev1.Secret{ObjectMeta: e.Meta(name)}
	e.Eventually(func() string {
		if err := e.Reload(secret); err != nil {
			return err.Error()
		}
		return Diff("Secret "+name, want, Strings(secret))
	})
	return secret
}

// Strings returns a Secret's data as text.
func Strings(secret *corev1.Secret) map[string]string {
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}

// A Want is a condition that a test expects. Reason is optional, and the message
// must contain each of Says.
type Want struct {
	Type   xpv2.ConditionType
	Status corev1.ConditionStatus
	Reason xpv2.ConditionReason
	Says   []string
}

// Is expects a condition to be True.
func Is(t xpv2.ConditionType, reason xpv2.ConditionReason, says ...string) Want {
	return Want{t, corev1.ConditionTrue, reason, says}
}

// Not expects a condition to be False.
func Not(t xpv2.ConditionType, reason xpv2.ConditionReason, says ...string) Want {
	return Want{t, corev1.ConditionFalse, reason, says}
}

// Invalid expects a fault that a person must fix.
func Invalid(says ...string) Want { return Not(xpv2.TypeSynced, "Invalid", says...) }

// Waiting expects a wait, which is no failure.
func Waiting(says ...string) Want { return Is(xpv2.TypeSynced, "Waiting", says...) }

// Ready expects a resource that can be used.
func Ready() Want { return Is(xpv2.TypeReady, "") }

// Await waits until mg has the conditions, for its latest generation, and leaves
// mg as it was then.
func (e *Env) Await(mg resource.Managed, wants ...Want) {
	e.Helper()
	e.Eventually(func() string {
		if err := e.Reload(mg); err != nil {
			return err.Error()
		}
		for _, w := range wants {
			if c := mg.GetCondition(w.Type); !w.metBy(c) || c.ObservedGeneration != mg.GetGeneration() {
				return fmt.Sprintf("%s at generation %d: want %+v\nhave %+v\nSynced is %+v", mg.GetName(), mg.GetGeneration(), w, c, mg.GetCondition(xpv2.TypeSynced))
			}
		}
		return ""
	})
}

// AwaitSettled waits until each resource is Ready, Synced and UpToDate.
func (e *Env) AwaitSettled(all ...resource.Managed) {
	e.Helper()
	for _, mg := range all {
		e.Await(mg, Ready(), Is(xpv2.TypeSynced, xpv2.ReasonReconcileSuccess), Is(xpv2.TypeUpToDate, ""))
	}
}

func (w Want) metBy(c xpv2.Condition) bool {
	for _, part := range w.Says {
		if !strings.Contains(c.Message, part) {
			return false
		}
	}
	return c.Status == w.Status && (w.Reason == "" || c.Reason == w.Reason)
}

// AwaitBackoff waits until mg reports a write that has no effect. It then checks that Synced
// stays False through one more try, and that the tries were few. writes counts them.
func (e *Env) AwaitBackoff(mg resource.Managed, writes func() int, says ...string) {
	e.Helper()
	failure := Invalid(append(says, "had no effect")...)
	e.Await(mg, failure)
	reported, since := writes(), time.Now()
	e.Eventually(func() string {
		retried := writes() > reported
		e.Must(e.Reload(mg))
		if synced := mg.GetCondition(xpv2.TypeSynced); !failure.metBy(synced) {
			e.Fatalf("Synced has become %+v", synced)
		}
		return Diff("the write is tried again", true, retried)
	})
	if most := 3 + int(time.Since(since)/(5*time.Second)); writes() > most {
		e.Errorf("%d writes, want at most %d", writes(), most)
	}
}
