//go:build upgrade

package upgrade

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// checkRemoves patches a resource's forProvider, and checks that this removes fields from the
// object that read returns.
func (c *cluster) checkRemoves(resource *unstructured.Unstructured, forProvider string, read func() fields, paths ...string) {
	c.Helper()
	before := read()
	c.patch(resource, "spec: {forProvider: "+forProvider+"}")
	c.awaitHealthy(resource)
	after := read()
	for _, path := range paths {
		if before[path] == "" {
			c.Errorf("%s: the release did not set %s", id(resource), path)
		}
		if after[path] != "" {
			c.Errorf("%s: %s stays after the spec has dropped it", id(resource), path)
		}
	}
}
