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
	// The name of the profile in EKS. The default is <namespace>-<name>-<hash>, adjusted to be legal
	// there. An edit needs onImmutableChange: Replace.
	// +optional
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9A-Za-z][A-Za-z0-9_-]*$') && !self.startsWith('eks-')",message="EKS allows letters, digits, - and _, starting with a letter or digit but not with eks-; omit name to have a legal one derived"
	Name string `json:"name,omitempty"`

	// The AWS region of the cluster, such as eu-west-1. An edit needs onImmutableChange: Replace.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z]+(-[a-z]+)+-[0-9]+$`
	Region string `json:"region"`

	// The name of the EKS cluster that the profile belongs to. Set this, clusterNameRef or
	// clusterNameSelector. An edit needs onImmutableChange: Replace.
	// +optional
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^[0-9A-Za-z][A-Za-z0-9_-]*$`
	ClusterName string `json:"clusterName,omitempty"`

	// A Cluster of provider-aws or provider-upjet-aws from which to fill in clusterName. The provider
	// waits until that cluster is ACTIVE.
	// +optional
	ClusterNameRef *appstack.Reference `json:"clusterNameRef,omitempty"`

	// Labels that select one Cluster of provider-aws or provider-upjet-aws from which to fill in
	// clusterName. If several match, the provider keeps the current one, or else names them in the
	// Synced condition.
	// +optional
	ClusterNameSelector *appstack.Selector `json:"clusterNameSelector,omitempty"`

	// The ARN of the IAM role with which Fargate starts the pods. The role must trust
	// eks-fargate-pods.amazonaws.com. To create a profile, set this, podExecutionRoleArnRef or
	// podExecutionRoleArnSelector. An edit needs onImmutableChange: Replace.
	// +optional
	PodExecutionRoleArn appstack.RoleARN `json:"podExecutionRoleArn,omitempty"`

	// A Role of provider-aws or provider-upjet-aws from which to fill in podExecutionRoleArn.
	// +optional
	PodExecutionRoleArnRef *appstack.Reference `json:"podExecutionRoleArnRef,omitempty"`

	// Labels that select one Role of provider-aws or provider-upjet-aws from which to fill in
	// podExecutionRoleArn. If several match, the provider keeps the current one, or else names them in
	// the Synced condition.
	// +optional
	PodExecutionRoleArnSelector *appstack.Selector `json:"podExecutionRoleArnSelector,omitempty"`

	// The IDs of the private subnets that the pods run in, in any order. By default EKS takes the
	// cluster's private subnets, and the provider fills them in here. An edit needs onImmutableChange:
	// Replace.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=64
	Subnets []string `json:"subnets,omitempty"`

	// Subnets of provider-aws or provider-upjet-aws from which to fill in subnets. The provider waits
	// until each has an ID.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	SubnetRefs []appstack.Reference `json:"subnetRefs,omitempty"`

	// Labels that select Subnets of provider-aws or provider-upjet-aws from which to fill in subnets.
	// The provider takes all that match, once each has an ID.
	// +optional
	SubnetSelector *appstack.Selector `json:"subnetSelector,omitempty"`

	// The pods to run on Fargate. A pod must match at least one selector. They are required to create
	// a profile, and EKS allows five unless your quota was raised. An edit needs onImmutableChange:
	// Replace.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Selectors []PodSelector `json:"selectors,omitempty"`

	// AWS tags for the profile. An edit changes them in place. If you remove a tag here, the provider
	// removes it in EKS. Tags that other tools added stay.
	// +optional
	Tags appstack.AWSTags `json:"tags,omitempty"`

	// What happens when you edit a setting that EKS cannot change, which is any but tags. Reject, the
	// default, refuses the edit, unless no profile exists yet or the spec already differs from it.
	// Replace creates a new profile and deletes the old one once the new one is ACTIVE. That restarts
	// the pods without regard to disruption budgets.
	// +optional
	// +kubebuilder:default=Reject
	OnImmutableChange ImmutableChangePolicy `json:"onImmutableChange,omitempty"`
}

// A PodSelector matches pods by namespace and labels. Both may use the wildcards * and ?.
type PodSelector struct {
	// The namespace of the pods. A * matches any run of characters, and a ? matches one.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Labels that a pod must all have. They may use the wildcards * and ?. By default every pod of the
	// namespace matches. EKS allows five unless your quota was raised.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`
}

// A HealthIssue is a problem that EKS reports with a profile.
type HealthIssue struct {
	// The code of the issue, such as AccessDenied.
	Code string `json:"code,omitempty"`

	// EKS's explanation of the issue.
	Message string `json:"message,omitempty"`

	// The IDs of the AWS resources that the issue concerns.
	ResourceIDs []string `json:"resourceIds,omitempty"`
}

// FargateProfileObservation is the profile as EKS describes it. During a
// replacement it is the old profile, until the new one is ACTIVE.
type FargateProfileObservation struct {
	// The name of the profile in EKS.
	Name string `json:"name,omitempty"`

	// The ARN of the profile.
	FargateProfileArn string `json:"fargateProfileArn,omitempty"`

	// The profile's status in EKS: CREATING, ACTIVE, DELETING, CREATE_FAILED or DELETE_FAILED.
	Status string `json:"status,omitempty"`

	// When the profile was created.
	CreatedAt *metav1.Time `json:"createdAt,omitempty"`

	// The problems that EKS reports with the profile. An ACTIVE profile can have some too.
	HealthIssues []HealthIssue `json:"healthIssues,omitempty"`

	// The AWS region of the cluster.
	Region string `json:"region,omitempty"`

	// The EKS cluster that the profile belongs to.
	ClusterName string `json:"clusterName,omitempty"`

	// The IAM role with which Fargate starts the pods.
	PodExecutionRoleArn string `json:"podExecutionRoleArn,omitempty"`

	// The IDs of the subnets that the pods run in.
	Subnets []string `json:"subnets,omitempty"`

	// The pods that run on this profile.
	Selectors []ObservedPodSelector `json:"selectors,omitempty"`

	// All tags of the profile, including the provider's own and those of other tools.
	Tags map[string]string `json:"tags,omitempty"`

	// The limits of the provider config that this profile is outside of. It keeps running because it
	// ran before they were set.
	Warnings []string `json:"warnings,omitempty"`
}

// An ObservedPodSelector is a selector as EKS reports it.
type ObservedPodSelector struct {
	// The namespace of the pods.
	Namespace string `json:"namespace,omitempty"`

	// The labels that a pod must all have.
	Labels map[string]string `json:"labels,omitempty"`
}

// FargateProfileSpec is the desired state of a FargateProfile.
// +kubebuilder:validation:XValidation:rule="!('*' in self.managementPolicies || 'Create' in self.managementPolicies) || has(self.forProvider.selectors)",message="forProvider.selectors is required to create a profile"
// +kubebuilder:validation:XValidation:rule="!('*' in self.managementPolicies || 'Create' in self.managementPolicies) || has(self.forProvider.podExecutionRoleArn) || has(self.forProvider.podExecutionRoleArnRef) || has(self.forProvider.podExecutionRoleArnSelector)",message="forProvider.podExecutionRoleArn, or its Ref or Selector, is required to create a profile"
type FargateProfileSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// The settings of the profile. EKS can change only the tags, and onImmutableChange says what any
	// other edit does.
	ForProvider FargateProfileParameters `json:"forProvider"`
}

// FargateProfileStatus is the observed state of a FargateProfile.
type FargateProfileStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// The profile as EKS describes it. During a replacement, this is the old profile until the new one
	// is ACTIVE.
	AtProvider FargateProfileObservation `json:"atProvider,omitempty"`

	// A checksum (HMAC) of the connection Secret as the provider last wrote it. The provider uses it
	// to notice an edit of the Secret while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`

	// A digest of the settings with which the profile ran before a limit of the provider config
	// forbade them. The provider uses it to tell a repair from a new request.
	Exemption string `json:"exemption,omitempty"`
}

// The rules on immutable fields do not apply while UpToDate says that no profile exists,
// or that the spec differs from it, so that a mistake can be corrected.
// +kubebuilder:object:root=true

// A FargateProfile manages a Fargate profile of an Amazon EKS cluster, which says which of the
// cluster's pods run on AWS Fargate. Its optional connection Secret has the keys name, arn,
// clusterName and region.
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

	// The profile that you want, and how the provider manages it.
	Spec FargateProfileSpec `json:"spec"`

	// The resource's conditions, and what the provider last observed of the profile.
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
