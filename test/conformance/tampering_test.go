package conformance

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// longestHiding is how long an object may be missing from lists.
const longestHiding = 12 * time.Second

func anyCall(*call) bool { return true }

// victim picks one of a kind's objects, or returns a nil resource. It takes only those that the
// provider has seen, since nothing could tell it of the others.
func (s *stack) victim(k *kind, suits func(object) bool) (*resource, object) {
	members := s.having(k)
	if len(members) == 0 {
		return nil, object{}
	}
	r := pick(s.random, members...)
	e := r.expected()
	var objects []object
	for _, slot := range slices.Sorted(maps.Keys(e.baseline)) {
		objects = append(objects, e.baseline[slot])
	}
	if e.revoking {
		objects = slices.Clone(e.leaked[len(e.leaked)-1].objects)
	}
	objects = slices.DeleteFunc(objects, func(o object) bool { return !suits(o) })
	if len(objects) == 0 {
		return nil, object{}
	}
	return r, pick(s.random, objects...)
}

// hide leaves an object out of lists, for between half of longest and all of it.
func (s *stack) hide(longest time.Duration) faultFor {
	return func(k *kind) *injection {
		r, o := s.victim(k, func(object) bool { return k.hide != nil })
		if r == nil {
			return nil
		}
		d := longest - time.Duration(s.random.Int64N(int64(longest/2)))
		return &injection{fault: hiddenObject, delivery: answered, hits: anyCall, action: func() {
			s.t.Logf("%s of %s is hidden for %s", o.id, r, d)
			k.hide(s.environment, o, d)
			// What the provider does when the object is back belongs to the same step.
			s.proxy.busy.Add(1)
			time.AfterFunc(d, func() { s.proxy.busy.Add(-1) })
		}}
	}
}

// strip removes the marks from an object. A restore from Git must not follow, since the object
// would then be a namesake that only a person can adopt.
func (s *stack) strip(k *kind) *injection {
	r, o := s.victim(k, func(o object) bool { return o.marked })
	if r == nil {
		return nil
	}
	return &injection{fault: strippedMarks, delivery: answered, hits: anyCall, action: func() {
		s.t.Logf("%s %s of %s loses its marks", o.id, o.slot, r)
		r.expect(func(e *expectation) { e.stripped = append(e.stripped, o.id) })
		s.mu.Lock()
		s.strippedIDs = append(s.strippedIDs, o.id)
		s.mu.Unlock()
		s.retry(func() error { return k.strip(s.environment, o) })
	}}
}

func (env *environment) hasStripped() bool {
	env.mu.Lock()
	defer env.mu.Unlock()
	return len(env.strippedIDs) > 0
}

func (env *environment) wasStripped(id string) bool {
	env.mu.Lock()
	defer env.mu.Unlock()
	return slices.Contains(env.strippedIDs, id)
}

// isMark reports whether a tag, label or annotation is one by which the provider knows its object.
// A certificate's stamp is left out: it is another resource's, on the same object.
func isMark(key string) bool {
	ours := strings.HasPrefix(key, "appstack_") || strings.Contains(key, "appstack.crossplane.io/")
	return ours && !certificateName.MatchString(key)
}

// stripMetadata removes the marks from an object of the workloads' cluster, if it exists.
func (env *environment) stripMetadata(gvk schema.GroupVersionKind, key client.ObjectKey) error {
	o := &metav1.PartialObjectMetadata{}
	o.SetGroupVersionKind(gvk)
	if err := env.workloads().Get(env.ctx(), key, o); err != nil {
		return client.IgnoreNotFound(err)
	}
	before := o.DeepCopy()
	maps.DeleteFunc(o.Labels, func(key, _ string) bool { return isMark(key) })
	maps.DeleteFunc(o.Annotations, func(key, _ string) bool { return isMark(key) })
	return client.IgnoreNotFound(env.workloads().Patch(env.ctx(), o, client.MergeFrom(before)))
}
