package servicebinding

// outline keeps what an instance needs to list the binding.
func outline(mg *resource) *resource {
	o := &resource{}
	o.Spec.ForProvider.ServiceInstanceRef = mg.Spec.ForProvider.ServiceInstanceRef
	o.Status.AtProvider.ID = mg.Status.AtProvider.ID
	return o
}
