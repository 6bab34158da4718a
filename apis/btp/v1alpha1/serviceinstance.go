package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// ServiceInstanceKind is the kind of a ServiceInstance.
const ServiceInstanceKind = "ServiceInstance"

// An ExternalLossPolicy says what happens when an instance is deleted externally.
// +kubebuilder:validation:Enum=Report;Recreate
type ExternalLossPolicy string

// The policies for an instance that is deleted externally.
const (
	ExternalLossReport   ExternalLossPolicy = "Report"
	ExternalLossRecreate ExternalLossPolicy = "Recreate"
)

// ServiceInstanceParameters are the desired settings of a service instance.
type ServiceInstanceParameters struct {
	// The name of the instance in Service Manager. The default is <namespace>-<name>-<hash>. An edit
	// renames the instance.
	// +optional
	Name Name `json:"name,omitempty"`

	// The technical name of the service, such as xsuaa. The command appstack catalog lists the
	// services. To create an instance, set this and servicePlanName, or servicePlanID. It cannot
	// change once the instance exists.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	ServiceOfferingName string `json:"serviceOfferingName,omitempty"`

	// The technical name of the plan, such as application. An edit changes the instance's plan, if the
	// service allows that.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	ServicePlanName string `json:"servicePlanName,omitempty"`

	// The ID of the plan. Set it in place of the names, or when they match several plans.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	ServicePlanID string `json:"servicePlanID,omitempty"`

	// The data centre whose offering to use, if several offer the service. It cannot change once the
	// instance exists.
	// +optional
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]*$`
	DataCenter string `json:"dataCenter,omitempty"`

	BrokerInput `json:",inline"`

	// Extra tags for the Secret of each ServiceBinding to this instance. The Secret's key tags lists
	// them after the service's own.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=255
	CustomTags []string `json:"customTags,omitempty"`

	// Labels for the instance in Service Manager, each with a list of values. If you remove a label
	// here, the provider removes it there. Labels that other tools added stay.
	// +optional
	Labels Labels `json:"labels,omitempty"`

	// Whether other BTP environments may refer to the instance. The plan must support sharing. By
	// default the provider leaves the setting as it is. A ServiceBinding in another namespace does not
	// need this.
	// +optional
	Shared *bool `json:"shared,omitempty"`

	// What happens if someone deletes the instance in Service Manager after it was ready. Report, the
	// default, marks the resource as not Ready and waits for you. Recreate creates a new, empty
	// instance.
	// +optional
	// +kubebuilder:default=Report
	OnExternalLoss ExternalLossPolicy `json:"onExternalLoss,omitempty"`
}

// An Operation is a change that Service Manager made or is making.
type Operation struct {
	// The ID of the operation.
	ID string `json:"id,omitempty"`

	// The kind of change: create, update or delete.
	Type string `json:"type,omitempty"`

	// The state of the operation: in progress, pending, succeeded or failed.
	State string `json:"state,omitempty"`
}

// ServiceInstanceObservation is the instance as Service Manager describes it.
type ServiceInstanceObservation struct {
	// The ID of the instance in Service Manager.
	ID string `json:"id,omitempty"`

	// The ID of the instance that someone deleted in Service Manager. It is present until another
	// instance exists.
	LostID string `json:"lostID,omitempty"`

	// The provider's record that the namespace was trusted when this resource adopted the instance. It
	// stands in for the owner mark, which the first update sets.
	Adoption string `json:"adoption,omitempty"`

	// The provider's record of the settings that the instance is known to have. It is a copy of the
	// annotation btp.appstack.crossplane.io/confirmed.
	Confirmed string `json:"confirmed,omitempty"`

	// The name of the instance in Service Manager.
	Name string `json:"name,omitempty"`

	// The ID of the subaccount that holds the instance.
	SubaccountID string `json:"subaccountID,omitempty"`

	// The name of the instance's service.
	ServiceOfferingName string `json:"serviceOfferingName,omitempty"`

	// The name of the plan that the instance runs. It changes only once an update has succeeded.
	ServicePlanName string `json:"servicePlanName,omitempty"`

	// The ID of the plan that the instance runs.
	ServicePlanID string `json:"servicePlanID,omitempty"`

	// The service's own tags.
	OfferingTags []string `json:"offeringTags,omitempty"`

	// The address of the service's own page for the instance, if it has one.
	DashboardURL string `json:"dashboardURL,omitempty"`

	// Whether other BTP environments may refer to the instance.
	Shared bool `json:"shared,omitempty"`

	// The instance's labels in Service Manager, without the provider's own.
	Labels map[string][]string `json:"labels,omitempty"`

	// The latest change to the instance. If the provider sent it and it failed, the Synced condition
	// says why.
	LastOperation *Operation `json:"lastOperation,omitempty"`

	// The limits of the provider config that this instance is outside of. It keeps running because it
	// ran before they were set.
	Warnings []string `json:"warnings,omitempty"`

	// The ServiceBindings that hold a credential on the instance. Bindings that other tools made are
	// not included.
	Bindings *v1alpha1.Consumers `json:"bindings,omitempty"`
}

// ServiceInstanceSpec is the desired state of a ServiceInstance.
// +kubebuilder:validation:XValidation:rule="!('*' in self.managementPolicies || 'Create' in self.managementPolicies) || has(self.forProvider.servicePlanID) || has(self.forProvider.serviceOfferingName) && has(self.forProvider.servicePlanName)",message="set forProvider.serviceOfferingName and servicePlanName, or servicePlanID, to create an instance"
type ServiceInstanceSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// The service, the plan and the settings of the instance.
	ForProvider ServiceInstanceParameters `json:"forProvider"`
}

// ServiceInstanceStatus is the observed state of a ServiceInstance.
type ServiceInstanceStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// The instance as Service Manager describes it.
	AtProvider ServiceInstanceObservation `json:"atProvider,omitempty"`

	// A checksum (HMAC) of the connection Secret as the provider last wrote it. The provider uses it
	// to notice an edit of the Secret while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`

	// A digest of the plan with which the instance ran before a limit of the provider config forbade
	// it. The provider uses it to tell a repair from a new request.
	Exemption string `json:"exemption,omitempty"`
}

// +kubebuilder:object:root=true

// A ServiceInstance manages an instance of an SAP BTP service, through SAP's Service Manager. To
// get credentials for it, create a ServiceBinding. Its external name is its ID in Service Manager,
// and its optional connection Secret has the keys id and name.
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,appstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="OFFERING",type="string",JSONPath=".status.atProvider.serviceOfferingName"
// +kubebuilder:printcolumn:name="PLAN",type="string",JSONPath=".status.atProvider.servicePlanName"
// +kubebuilder:printcolumn:name="UP-TO-DATE",type="string",JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.atProvider.servicePlanName.hasValue() || (has(self.spec.forProvider.dataCenter) ? has(oldSelf.spec.forProvider.dataCenter) && self.spec.forProvider.dataCenter == oldSelf.spec.forProvider.dataCenter : !has(oldSelf.spec.forProvider.dataCenter))",fieldPath=".spec.forProvider.dataCenter",message="cannot change once the instance exists; create another ServiceInstance"
type ServiceInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The instance that you want, and how the provider manages it.
	Spec ServiceInstanceSpec `json:"spec"`

	// The resource's conditions, and what the provider last observed of the instance.
	// +kubebuilder:default={"observedGeneration":-1}
	Status ServiceInstanceStatus `json:"status,omitempty"`
}

// ManagedStatus returns the part of the status that every kind has.
func (i *ServiceInstance) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &i.Status.ManagedResourceStatus
}

// Warnings returns that field of the status.
func (i *ServiceInstance) Warnings() []string { return i.Status.AtProvider.Warnings }

// SecretChecksum returns that field of the status.
func (i *ServiceInstance) SecretChecksum() *string { return &i.Status.SecretChecksum }

// GetConsumers returns the ServiceBindings in the status.
func (i *ServiceInstance) GetConsumers() *v1alpha1.Consumers { return i.Status.AtProvider.Bindings }

// SetConsumers sets the ServiceBindings in the status.
func (i *ServiceInstance) SetConsumers(all *v1alpha1.Consumers) { i.Status.AtProvider.Bindings = all }

// +kubebuilder:object:root=true

// ServiceInstanceList is a list of ServiceInstances.
type ServiceInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ServiceInstance `json:"items"`
}
