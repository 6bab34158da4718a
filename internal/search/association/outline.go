package association

// outline keeps what a target needs to list the Association, and to wait for its deletion.
func outline(mg *resource) *resource {
	o := &resource{}
	o.Spec.ForProvider.TargetRef = mg.Spec.ForProvider.TargetRef
	o.Status.AtProvider.ID = mg.Status.AtProvider.ID
	o.Status.AtProvider.Elasticsearch = mg.Status.AtProvider.Elasticsearch
	return o
}
