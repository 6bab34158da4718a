package operator

import (
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

// Assume returns the object of a cluster whose spec has been carried out, and whose nodes run a
// version. It is for whoever cannot read the object, and nil if the spec does not render.
func Assume(had Desired, running string) *unstructured.Unstructured {
	request := had.request()
	// What runs has been allowed.
	request.Trusted = true
	object := request.Create(For(had.Spec.Operator).Traits().Resources[0], had.Namespace, had.Name).Object
	if object == nil {
		return nil
	}
	object.Object["status"] = tree{"version": running}
	if had.Spec.Operator == v1alpha1.OperatorOpenShift {
		object.Object["status"] = assumeStatefulSets(object)
	}
	return object
}

// assumeStatefulSets returns the part of OpenShift's status that says which pools cannot be scaled.
func assumeStatefulSets(object *unstructured.Unstructured) tree {
	// The caller's next read reports an error.
	v, _ := openShift{}.Read(object)
	var status openShiftStatus
	var pods []string
	for _, p := range v.Pools {
		if p.has(roleData) || p.Count == 0 {
			continue
		}
		var letters []byte
		for _, role := range []string{"client", roleMaster} {
			if p.has(role) {
				letters = append(letters, role[0])
			}
		}
		name := v.Name + "-" + string(letters) + "-" + p.id
		status.Nodes = append(status.Nodes, openShiftNode{StatefulSet: name})
		for i := range int(p.Count) {
			pods = append(pods, name+"-"+strconv.Itoa(i))
		}
	}
	status.Pods = map[string]map[string][]string{roleMaster: {"ready": pods}}
	return toTree(status)
}
