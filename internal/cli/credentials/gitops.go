package credentials

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

// fieldManager is not the program's name, which may be kubectl-appstack: Flux undoes the
// fields of every manager whose name begins with kubectl.
const fieldManager = "appstack"

// isInManifest reports whether an annotation comes from an applied manifest, and so is put back by the next sync.
func isInManifest(o client.Object, annotation string) bool {
	if strings.Contains(o.GetAnnotations()[corev1.LastAppliedConfigAnnotation], strconv.Quote(annotation)) {
		return true
	}
	field := []byte(strconv.Quote("f:" + annotation))
	return slices.ContainsFunc(o.GetManagedFields(), func(m metav1.ManagedFieldsEntry) bool {
		return m.Operation == metav1.ManagedFieldsOperationApply && m.FieldsV1 != nil && bytes.Contains(m.FieldsV1.GetRawBytes(), field)
	})
}

func (r *Request) noteGitOps() {
	annotated := []client.Object{r.owner}
	if r.owner == nil {
		annotated = nil
		for _, e := range r.in(Planned) {
			annotated = append(annotated, e.holder)
		}
	}
	for _, o := range annotated {
		if isInManifest(o, r.action.before) {
			r.Notes = append(r.Notes, fmt.Sprintf("the manifest of %s sets %s; put the new time there too, or a sync may cancel what is not done yet", live.KeyOf(o), r.action.before))
		}
	}
}
