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
	// Name of the instance in Service Manager. The default is derived from the
	// resource's namespace and name.
	// +optional
	Name Name `json:"name,omitempty"`

	// ServiceOfferingName is the service's technical name, such as xsuaa. It cannot
	// change once the instance exists.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	ServiceOfferingName string `json:"serviceOfferingName,omitempty"`

	// ServicePlanName is the plan's technical name, such as application. An edit
	// changes the instance's plan, where the service allows that.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	ServicePlanName string `json:"servicePlanName,omitempty"`

	// ServicePlanID picks the plan when the names match several.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	ServicePlanID string `json:"servicePlanID,omitempty"`

	// DataCenter picks the offering when several data centres have it. It cannot
	// change once the instance exists.
	// +optional
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]*$`
	DataCenter string `json:"dataCenter,omitempty"`

	BrokerInput `json:",inline"`

	// CustomTags follow the offering's own in the key tags of each binding's Secret.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=255
	CustomTags []string `json:"customTags,omitempty"`

	// Labels on the instance. One removed here is removed there; others' labels stay.
	// +optional
	Labels Labels `json:"labels,omitempty"`

	// Shared says whether other environments may refer to the instance. The plan
	// must support that. Omitted, the setting is left as it is.
	// +optional
	Shared *bool `json:"shared,omitempty"`

	// OnExternalLoss says what happens when an instance that was ready is deleted externally.
	// Report reports it and waits for a person. Recreate creates a new, empty one.
	// +optional
	// +kubebuilder:default=Report
	OnExternalLoss ExternalLossPolicy `json:"onExternalLoss,omitempty"`
}

// An Operation is a change that Service Manager made or is making.
type Operation struct {
	// ID of the operation.
	ID string `json:"id,omitempty"`

	// Type is create, update or delete.
	Type string `json:"type,omitempty"`

	// State is in progress, pending, succeeded or failed.
	State string `json:"state,omitempty"`
}

// ServiceInstanceObservation is the instance as Service Manager describes it.
type ServiceInstanceObservation struct {
	// ID of the instance.
	ID string `json:"id,omitempty"`

	// LostID is the ID of the instance that was deleted externally, until another exists.
	LostID string `json:"lostID,omitempty"`

	// Adoption shows that the namespace was trusted when this resource adopted the
	// instance. It replaces the owner mark until the first update sets that.
	Adoption string `json:"adoption,omitempty"`

	// Confirmed is the provider's copy of the annotation btp.appstack.crossplane.io/confirmed.
	Confirmed string `json:"confirmed,omitempty"`

	// Name of the instance in Service Manager.
	Name string `json:"name,omitempty"`

	// SubaccountID is the subaccount that holds the instance.
	SubaccountID string `json:"subaccountID,omitempty"`

	// ServiceOfferingName is the instance's service.
	ServiceOfferingName string `json:"serviceOfferingName,omitempty"`

	// ServicePlanName is the plan that the instance runs. An update changes it only
	// once it has succeeded.
	ServicePlanName string `json:"servicePlanName,omitempty"`

	// ServicePlanID is that plan's ID.
	ServicePlanID string `json:"servicePlanID,omitempty"`

	// OfferingTags are the service's own tags.
	OfferingTags []string `json:"offeringTags,omitempty"`

	// DashboardURL is the service's own page for the instance, if it has one.
	DashboardURL string `json:"dashboardURL,omitempty"`

	// Shared says whether other environments may refer to the instance.
	Shared bool `json:"shared,omitempty"`

	// Labels are the instance's labels, without the provider's own.
	Labels map[string][]string `json:"labels,omitempty"`

	// LastOperation is the latest change. If it failed, the Synced condition says why.
	LastOperation *Operation `json:"lastOperation,omitempty"`

	// Warnings say which limits of the config the instance is exempt from.
	Warnings []string `json:"warnings,omitempty"`

	// Bindings are the ServiceBindings that hold a credential on the instance.
	Bindings *v1alpha1.Consumers `json:"bindings,omitempty"`
}

// ServiceInstanceSpec is the desired state of a ServiceInstance.
// +kubebuilder:validation:XValidation:rule="!('*' in self.managementPolicies || 'Create' in self.managementPolicies) || has(self.forProvider.servicePlanID) || has(self.forProvider.serviceOfferingName) && has(self.forProvider.servicePlanName)",message="set forProvider.serviceOfferingName and servicePlanName, or servicePlanID, to create an instance"
type ServiceInstanceSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider is the desired instance.
	ForProvider ServiceInstanceParameters `json:"forProvider"`
}

// ServiceInstanceStatus is the observed state of a ServiceInstance.
type ServiceInstanceStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is the instance as Service Manager describes it.
	AtProvider ServiceInstanceObservation `json:"atProvider,omitempty"`

	// SecretChecksum is an HMAC of the connection Secret as it was last published. By it the
	// provider notices an edit while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`

	// Exemption is a digest of the plan that ran before a limit of the config forbade that.
	// By it the provider tells a repair from a new request.
	Exemption string `json:"exemption,omitempty"`
}

// +kubebuilder:object:root=true

// A ServiceInstance is an instance of an SAP BTP service. Its external name is its
// ID in Service Manager, and its connection Secret has the keys id and name.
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

	Spec ServiceInstanceSpec `json:"spec"`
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
