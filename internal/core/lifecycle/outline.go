package lifecycle

import (
	"sync"

	"k8s.io/apimachinery/pkg/labels"
)

// Outlines makes what a shard caches in place of other shards' resources. A resource that moves
// into the shard is cached whole from the event that changes its labels.
type Outlines struct {
	Shard labels.Selector
	Kinds []Registration

	// elsewhere are labels that Shard does not match. That is all that an outline's labels
	// have to say, so one map serves all outlines.
	elsewhere map[string]string
	once      sync.Once
}

// Of returns mg itself if it is in the shard, or if its kind has no Outline.
func (o *Outlines) Of(mg Managed) Managed {
	if o.Shard.Matches(labels.Set(mg.GetLabels())) {
		return mg
	}
	o.once.Do(func() { o.elsewhere = mg.GetLabels() })
	for _, kind := range o.Kinds {
		outline, ok := kind.outline(mg)
		if !ok {
			continue
		}
		outline.SetNamespace(mg.GetNamespace())
		outline.SetName(mg.GetName())
		outline.SetLabels(o.elsewhere)
		outline.SetResourceVersion(mg.GetResourceVersion())
		outline.SetGeneration(mg.GetGeneration())
		outline.SetDeletionTimestamp(mg.GetDeletionTimestamp())
		return outline
	}
	return mg
}

func (k Kind[T, S]) outline(mg Managed) (Managed, bool) {
	typed, ofKind := mg.(T)
	if !ofKind || k.Outline == nil {
		return nil, false
	}
	return k.Outline(typed), true
}
