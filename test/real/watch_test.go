//go:build real

package real_test

import (
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// record watches an object from its given version on, so that no short-lived state is
// missed. stop returns the distinct descriptions of its versions, without the empty one.
func record[T client.Object](e *btp, object T, list client.ObjectList, describe func(T) string) (stop func() []string) {
	e.Helper()
	var seen []string
	add := func(version T) {
		description := describe(version)
		if description != "" && !slices.Contains(seen, description) {
			seen = append(seen, description)
		}
	}
	add(object)

	from := &client.ListOptions{Namespace: object.GetNamespace(), Raw: &metav1.ListOptions{ResourceVersion: object.GetResourceVersion()}}
	watcher, err := e.Client.Watch(e.Context(), list, from, client.MatchingFields{"metadata.name": object.GetName()})
	e.Must(err)
	var ended atomic.Bool
	var reading sync.WaitGroup
	reading.Go(func() {
		defer ended.Store(true)
		for event := range watcher.ResultChan() {
			// An error has another type, and ends the watch.
			if version, ok := event.Object.(T); ok {
				add(version)
			}
		}
	})
	return func() []string {
		e.Helper()
		if ended.Load() {
			e.Error("the watch ended early, and may have missed a version")
		}
		watcher.Stop()
		reading.Wait()
		return seen
	}
}
