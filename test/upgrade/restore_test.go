//go:build upgrade

package upgrade

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A backup holds managed resources and their Secrets.
type backup struct {
	resources, secrets []*unstructured.Unstructured
}

func (c *cluster) backUp() backup {
	c.Helper()
	b := backup{resources: c.resources()}
	for _, resource := range b.resources {
		b.secrets = append(b.secrets, c.connectionSecret(resource))
	}
	return b
}

// fromGit returns resources without the annotations and finalizers that the provider added.
func (c *cluster) fromGit(resources ...*unstructured.Unstructured) []*unstructured.Unstructured {
	var all []*unstructured.Unstructured
	for _, resource := range resources {
		manifest := resource.DeepCopy()
		manifest.SetAnnotations(c.applied[id(resource)])
		manifest.SetFinalizers(nil)
		all = append(all, manifest)
	}
	return all
}

// restore replaces objects as a restore tool creates them: with no status, UID or owner.
// No provider may be running.
func (c *cluster) restore(b backup) {
	c.Helper()
	objects := slices.Concat(b.secrets, b.resources)
	c.erase(objects)
	for _, u := range objects {
		restored := u.DeepCopy()
		delete(restored.Object, "status")
		restored.SetUID("")
		restored.SetResourceVersion("")
		restored.SetCreationTimestamp(metav1.Time{})
		restored.SetOwnerReferences(nil)
		restored.SetManagedFields(nil)
		c.Create(restored)
	}
}

// erase makes objects vanish as with the loss of etcd. No provider may be running.
func (c *cluster) erase(objects []*unstructured.Unstructured) {
	c.Helper()
	for _, u := range objects {
		c.patch(u.DeepCopy(), "metadata: {finalizers: null}")
		c.Must(client.IgnoreNotFound(c.Client.Delete(c.Context(), u)))
	}
}
