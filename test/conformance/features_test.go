package conformance

import "slices"

// A feature is a use of the provider that only some scenarios make. Every schedule has them all.
type feature string

// These add samples to the stack of a scenario that lists them.
const (
	adoption           feature = "adoption"
	kibana             feature = "Kibana"
	openShift          feature = "OpenShift"
	clientCertificates feature = "client certificates"
	meshRevisions      feature = "mesh revisions"
	// restartedPods gives each credential consumers, and an application.
	restartedPods feature = "restarted pods"
)

// These are steps that a scenario takes.
const (
	scheduledRotation feature = "scheduled rotation"
	revokeAnnotation  feature = "revoke"
	rotateBefore      feature = "rotate-before"
	revokeBefore      feature = "revoke-before"
)

var features = []feature{
	adoption, kibana, openShift, clientCertificates, meshRevisions, restartedPods, scheduledRotation, revokeAnnotation, rotateBefore, revokeBefore,
}

// moreSamples are the samples of all features but the mesh's and the pods.
var moreSamples = []feature{adoption, kibana, openShift, clientCertificates}

func (env *environment) has(f feature) bool { return slices.Contains(env.features, f) }

// adopt makes a resource take the unmarked object that has this name and ID.
func (r *resource) adopt(externalName, id string) {
	r.feature = adoption
	r.externalName = externalName
	r.adoptedID = id
}
