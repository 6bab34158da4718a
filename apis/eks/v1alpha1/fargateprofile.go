package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// AnnotationClusters lists, as <region>/<cluster> joined by commas, the clusters
// in which a FargateProfile may own a profile. The provider keeps it, so that a
// move to another cluster leaves nothing behind.
const AnnotationClusters = Group + "/clusters"

// AnnotationProfiles lists, joined by commas, the ARNs of the profiles that have had a
// FargateProfile's mark. The provider keeps it, so that it knows them if their tags are removed.
const AnnotationProfiles = Group + "/profiles"

// An ImmutableChangePolicy says what an edit to an immutable field does.
// +kubebuilder:validation:Enum=Reject;Replace
type ImmutableChangePolicy string

// The policies for an edit to an immutable field.
const (
	ImmutableChangeReject  ImmutableChangePolicy = "Reject"
	ImmutableChangeReplace ImmutableChangePolicy = "Replace"
)

// FargateProfileParameters are the desired settings of a Fargate profile. EKS
// can change only its tags; onImmutableChange says what other edits do.
// +kubebuilder:validation:XValidation:rule="has(self.clusterName) || has(self.clusterNameRef) || has(self.clusterNameSelector)",message="set clusterName, clusterNameRef or clusterNameSelector"
type FargateProfileParameters struct {
	// Name of the profile in EKS. The default is derived from the resource's
	// namespace and name, and is always legal there.
	// +optional
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9A-Za-z][A-Za-z0-9_-]*$') && !self.startsWith('eks-')",message="EKS allows letters, digits, - and _, starting with a letter or digit but not with eks-; omit name to have a legal one derived"
	Name string `json:"name,omitempty"`

	// Region of the cluster, such as eu-west-1.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z]+(-[a-z]+)+-[0-9]+$`
	Region string `json:"region"`

	// ClusterName is the EKS cluster that the profile belongs to.
	// +optional
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^[0-9A-Za-z][A-Za-z0-9_-]*$`
	ClusterName string `json:"clusterName,omitempty"`

	// ClusterNameRef fills clusterName from a Cluster of provider-aws or
	// provider-upjet-aws, once that is ACTIVE.
	// +optional
	ClusterNameRef *appstack.Reference `json:"clusterNameRef,omitempty"`

	// ClusterNameSelector fills clusterName from the one Cluster that it matches.
	// Of several, it keeps the current one; otherwise Synced names them.
	// +optional
	ClusterNameSelector *appstack.Selector `json:"clusterNameSelector,omitempty"`

	// PodExecutionRoleArn is the IAM role that Fargate uses to start the pods. It
	// must trust eks-fargate-pods.amazonaws.com.
	// +optional
	PodExecutionRoleArn appstack.RoleARN `json:"podExecutionRoleArn,omitempty"`

	// PodExecutionRoleArnRef fills podExecutionRoleArn from a Role of provider-aws
	// or provider-upjet-aws.
	// +optional
	PodExecutionRoleArnRef *appstack.Reference `json:"podExecutionRoleArnRef,omitempty"`

	// PodExecutionRoleArnSelector fills podExecutionRoleArn from the one Role that it
	// matches. Of several, it keeps the current one; otherwise Synced names them.
	// +optional
	PodExecutionRoleArnSelector *appstack.Selector `json:"podExecutionRoleArnSelector,omitempty"`

	// Subnets are the IDs of the private subnets that pods run in, in any order.
	// Omitted, EKS takes the cluster's private subnets and they are filled in here.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=64
	Subnets []string `json:"subnets,omitempty"`

	// SubnetRefs fill subnets from Subnets of provider-aws or provider-upjet-aws,
	// once all of them have an ID.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	SubnetRefs []appstack.Reference `json:"subnetRefs,omitempty"`

	// SubnetSelector fills subnets from all matching Subnets, once all of them have an ID.
	// +optional
	SubnetSelector *appstack.Selector `json:"subnetSelector,omitempty"`

	// Selectors say which pods run on this profile: those that match any one of
	// them. EKS allows five unless the quota was raised.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Selectors []PodSelector `json:"selectors,omitempty"`

	// Tags on the profile. A tag removed here is removed there; tags that others
	// added stay.
	// +optional
	Tags appstack.AWSTags `json:"tags,omitempty"`

	// OnImmutableChange says what an edit to anything but tags does. Reject refuses
	// it. Replace creates a new profile and, once that is ACTIVE, deletes the old
	// one, which restarts its pods without regard to disruption budgets.
	// +optional
	// +kubebuilder:default=Reject
	OnImmutableChange ImmutableChangePolicy `json:"onImmutableChange,omitempty"`
}

// A PodSelector matches pods by namespace and labels. In each, * matches any run
// of characters and ? matches one.
type PodSelector struct {
	// Namespace of the pods.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Labels that a pod must all have. EKS allows five unless the quota was raised.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`
}

// A HealthIssue is a problem that EKS reports with a profile.
type HealthIssue struct {
	// Code of the issue, such as AccessDenied.
	Code string `json:"code,omitempty"`

	// Message is EKS's explanation.
	Message string `json:"message,omitempty"`

	// ResourceIDs are the AWS resources concerned.
	ResourceIDs []string `json:"resourceIds,omitempty"`
}

// FargateProfileObservation is the profile as EKS describes it. During a
// replacement it is the old profile, until the new one is ACTIVE.
type FargateProfileObservation struct {
	// Name of the profile in EKS.
	Name string `json:"name,omitempty"`

	// FargateProfileArn is the profile's ARN.
	FargateProfileArn string `json:"fargateProfileArn,omitempty"`

	// Status is CREATING, ACTIVE, DELETING, CREATE_FAILED or DELETE_FAILED.
	Status string `json:"status,omitempty"`

	// CreatedAt is when the profile was created.
	CreatedAt *metav1.Time `json:"createdAt,omitempty"`

	// HealthIssues are the problems that EKS reports, at any status.
	HealthIssues []HealthIssue `json:"healthIssues,omitempty"`

	// Region of the cluster.
	Region string `json:"region,omitempty"`

	// ClusterName is the cluster that the profile belongs to.
	ClusterName string `json:"clusterName,omitempty"`

	// PodExecutionRoleArn is the role that Fargate uses to start the pods.
	PodExecutionRoleArn string `json:"podExecutionRoleArn,omitempty"`

	// Subnets that pods run in.
	Subnets []string `json:"subnets,omitempty"`

	// Selectors say which pods run on this profile.
	Selectors []ObservedPodSelector `json:"selectors,omitempty"`

	// Tags are all of the profile's tags, the provider's and other systems' included.
	Tags map[string]string `json:"tags,omitempty"`

	// Warnings say which limits of the config the profile is exempt from.
	Warnings []string `json:"warnings,omitempty"`
}

// An ObservedPodSelector is a selector as EKS reports it.
type ObservedPodSelector struct {
	// Namespace of the pods.
	Namespace string `json:"namespace,omitempty"`

	// Labels that a pod must all have.
	Labels map[string]string `json:"labels,omitempty"`
}

// FargateProfileSpec is the desired state of a FargateProfile.
// +kubebuilder:validation:XValidation:rule="!('*' in self.managementPolicies || 'Create' in self.managementPolicies) || has(self.forProvider.selectors)",message="forProvider.selectors is required to create a profile"
// +kubebuilder:validation:XValidation:rule="!('*' in self.managementPolicies || 'Create' in self.managementPolicies) || has(self.forProvider.podExecutionRoleArn) || has(self.forProvider.podExecutionRoleArnRef) || has(self.forProvider.podExecutionRoleArnSelector)",message="forProvider.podExecutionRoleArn, or its Ref or Selector, is required to create a profile"
type FargateProfileSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	ForProvider FargateProfileParameters `json:"forProvider"`
}

// FargateProfileStatus is the observed state of a FargateProfile.
type FargateProfileStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	AtProvider FargateProfileObservation `json:"atProvider,omitempty"`

	// SecretChecksum is an HMAC of the connection Secret as it was last published. By it the
	// provider notices an edit while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`

	// Exemption is a digest of the settings that ran before a limit of the config forbade that.
	// By it the provider tells a repair from a new request.
	Exemption string `json:"exemption,omitempty"`
}

// The rules on immutable fields do not apply while UpToDate says that no profile exists,
// or that the spec differs from it, so that a mistake can be corrected.
// +kubebuilder:object:root=true

// A FargateProfile says which pods of an EKS cluster run on AWS Fargate. Its
// connection Secret has the keys name, arn, clusterName and region.
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,appstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="CLUSTER",type="string",JSONPath=".spec.forProvider.clusterName"
// +kubebuilder:printcolumn:name="STATUS",type="string",JSONPath=".status.atProvider.status"
// +kubebuilder:printcolumn:name="UP-TO-DATE",type="string",JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="self.spec.forProvider.onImmutableChange == 'Replace' || (has(self.spec.forProvider.name) ? has(oldSelf.spec.forProvider.name) && self.spec.forProvider.name == oldSelf.spec.forProvider.name : !has(oldSelf.spec.forProvider.name)) || oldSelf.?status.conditions.hasValue() && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))",fieldPath=".spec.forProvider.name",message="is immutable in EKS; set onImmutableChange: Replace to replace the profile"
// +kubebuilder:validation:XValidation:rule="self.spec.forProvider.onImmutableChange == 'Replace' || self.spec.forProvider.region == oldSelf.spec.forProvider.region || oldSelf.?status.conditions.hasValue() && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))",fieldPath=".spec.forProvider.region",message="is immutable in EKS; set onImmutableChange: Replace to replace the profile"
// +kubebuilder:validation:XValidation:rule="self.spec.forProvider.onImmutableChange == 'Replace' || !has(self.spec.forProvider.clusterName) || !has(oldSelf.spec.forProvider.clusterName) || self.spec.forProvider.clusterName == oldSelf.spec.forProvider.clusterName || oldSelf.?status.conditions.hasValue() && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))",fieldPath=".spec.forProvider.clusterName",message="is immutable in EKS; set onImmutableChange: Replace to replace the profile"
// +kubebuilder:validation:XValidation:rule="self.spec.forProvider.onImmutableChange == 'Replace' || !has(self.spec.forProvider.podExecutionRoleArn) || !has(oldSelf.spec.forProvider.podExecutionRoleArn) || self.spec.forProvider.podExecutionRoleArn == oldSelf.spec.forProvider.podExecutionRoleArn || oldSelf.?status.conditions.hasValue() && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))",fieldPath=".spec.forProvider.podExecutionRoleArn",message="is immutable in EKS; set onImmutableChange: Replace to replace the profile"
// +kubebuilder:validation:XValidation:rule="self.spec.forProvider.onImmutableChange == 'Replace' || !has(self.spec.forProvider.subnets) || !has(oldSelf.spec.forProvider.subnets) || size(self.spec.forProvider.subnets) == 0 || size(oldSelf.spec.forProvider.subnets) == 0 || sets.equivalent(self.spec.forProvider.subnets, oldSelf.spec.forProvider.subnets) || oldSelf.?status.conditions.hasValue() && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))",fieldPath=".spec.forProvider.subnets",message="is immutable in EKS; set onImmutableChange: Replace to replace the profile"
// +kubebuilder:validation:XValidation:rule="self.spec.forProvider.onImmutableChange == 'Replace' || !has(self.spec.forProvider.selectors) || !has(oldSelf.spec.forProvider.selectors) || sets.equivalent(self.spec.forProvider.selectors.map(s, {s.__namespace__: s.?labels.orValue({})}), oldSelf.spec.forProvider.selectors.map(s, {s.__namespace__: s.?labels.orValue({})})) || oldSelf.?status.conditions.hasValue() && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))",fieldPath=".spec.forProvider.selectors",message="is immutable in EKS; set onImmutableChange: Replace to replace the profile"
type FargateProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec FargateProfileSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status FargateProfileStatus `json:"status,omitempty"`
}

// ManagedStatus returns the part of the status that every kind has.
func (p *FargateProfile) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &p.Status.ManagedResourceStatus
}

// Warnings returns that field of the status.
func (p *FargateProfile) Warnings() []string { return p.Status.AtProvider.Warnings }

// SecretChecksum returns that field of the status.
func (p *FargateProfile) SecretChecksum() *string { return &p.Status.SecretChecksum }

// +kubebuilder:object:root=true

// FargateProfileList is a list of FargateProfiles.
type FargateProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []FargateProfile `json:"items"`
}
