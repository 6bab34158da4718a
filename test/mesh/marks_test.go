package mesh

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestStrippedMarksOrphanNothing(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	cp := f.install("mesh", newer, "{profile: minimal}")
	f.provider.Stop()

	strip := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"`+install.Label+`":null},"annotations":null}}`))
	var stripped []client.Object
	for ref := range f.meshObjects() {
		if ref.Namespace == "" {
			continue
		}
		kind, err := f.Client.RESTMapper().RESTMapping(ref.GroupKind())
		f.Must(err)
		o := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
		o.SetGroupVersionKind(kind.GroupVersionKind)
		f.Must(f.Client.Patch(f.Context(), o, strip))
		stripped = append(stripped, o)
	}
	f.Delete(cp)
	f.start()
	f.Await(cp, harness.Waiting("waiting to be sure"))
	f.Step(time.Minute, cp)
	f.AwaitGone(cp)
	f.checkAbsent(stripped...)
	f.checkRemoved()
}
