package importer

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	sapGroup        = "services.cloud.sap.com"
	sapInstanceKind = "ServiceInstance"
	sapBindingKind  = "ServiceBinding"

	sapStale           = sapGroup + "/stale"
	sapForceRotate     = sapGroup + "/forceRotate"
	sapPreventDeletion = sapGroup + "/preventDeletion"
	sapMetadataName    = sapGroup + "/useInstanceMetadataName"
)

// sapSpec is what instances and bindings share.
type sapSpec struct {
	v1alpha1.BrokerInput

	ExternalName string   `json:"externalName"`
	UserInfo     tree.Map `json:"userInfo"`
}

type sapInstance struct {
	sapSpec

	Offering        string   `json:"serviceOfferingName"`
	Plan            string   `json:"servicePlanName"`
	PlanID          string   `json:"servicePlanID"`
	DataCenter      string   `json:"dataCenter"`
	Shared          *bool    `json:"shared"`
	CustomTags      []string `json:"customTags"`
	WatchParameters *bool    `json:"watchParametersFromChanges"`
	// Credentials is read by configFor.
	Credentials string `json:"btpAccessCredentialsSecret"`
}

type sapBinding struct {
	sapSpec

	InstanceName      string             `json:"serviceInstanceName"`
	InstanceNamespace string             `json:"serviceInstanceNamespace"`
	SecretName        string             `json:"secretName"`
	SecretKey         v1alpha1.SecretKey `json:"secretKey"`
	SecretRootKey     v1alpha1.SecretKey `json:"secretRootKey"`
	SecretTemplate    string             `json:"secretTemplate"`
	Rotation          sapRotation        `json:"credentialsRotationPolicy"`
}

// sapSucceeded is the condition that tells how the operator's last operation went.
const sapSucceeded = "Succeeded"

type sapStatus struct {
	InstanceID   string             `json:"instanceID"`
	BindingID    string             `json:"bindingID"`
	Ready        string             `json:"ready"`
	OperationURL string             `json:"operationURL"`
	LastRotation *metav1.Time       `json:"lastCredentialsRotationTime"`
	Conditions   []metav1.Condition `json:"conditions"`
}

func sapOrigins() origins {
	return origins{
		forProvider: "spec", forProvider + ".name": "spec.externalName", forProvider + ".rotation": "spec.credentialsRotationPolicy",
		forProvider + ".serviceInstanceRef": "spec.serviceInstanceName", "spec.writeConnectionSecretToRef": "spec.secretName",
	}
}

// adopt returns the metadata that adopts an instance or a binding, and its name in Service Manager.
func (s sapSpec) adopt(o *object, status sapStatus, id string) (metav1.ObjectMeta, v1alpha1.Name) {
	if s.UserInfo != nil {
		o.run.omitted.Insert("spec.userInfo")
	}
	metadata := o.metadata(o.fixedNamespace())
	if id == "" {
		o.adoptsNothing = true
		o.warnf("", "has no ID in its status, so nothing is adopted, and even with --manage it only observes, since managing it would create another; "+
			"import it from the cluster, or set the annotation %s to its ID in Service Manager and widen its managementPolicies", meta.AnnotationKeyExternalName)
	} else {
		meta.SetExternalName(&metadata, id)
	}
	if status.OperationURL != "" || status.Ready == string(metav1.ConditionFalse) {
		o.warnf("status", "the operator has not got it ready; let it finish, and import it again")
	}
	return metadata, v1alpha1.Name(cmp.Or(s.ExternalName, o.Name))
}

func convertInstance(o *object) {
	spec, ok := decode[sapInstance](o, "spec")
	status, known := decodeSubset[sapStatus](o, "status")
	if !ok || !known {
		return
	}
	if spec.PlanID == "" && (spec.Offering == "" || spec.Plan == "") {
		o.failf("spec", "needs serviceOfferingName and servicePlanName")
	}
	prevent, _ := o.takeAnnotation(sapPreventDeletion)
	// sapState has already recorded this annotation for the bindings.
	o.takeAnnotation(sapMetadataName)
	if len(spec.ParametersFrom) > 0 && (spec.WatchParameters == nil || !*spec.WatchParameters) {
		o.warnf("spec.parametersFrom", "from now on a change to these Secrets updates the instance, as under watchParametersFromChanges")
	}

	last := apimeta.FindStatusCondition(status.Conditions, sapSucceeded)
	unfinished := last != nil && (last.Status != metav1.ConditionTrue || last.ObservedGeneration < o.Generation)
	if unfinished && status.Ready == string(metav1.ConditionTrue) {
		o.warnf("status", "the operator has not carried out its last edit, and an adopted instance is taken to have the plan and the parameters of its spec; "+
			"let the update succeed, or take the edit back, and import it again")
	}

	o.run.sap.recordParameterSecrets(o, spec.ParametersFrom)

	metadata, name := spec.adopt(o, status, status.InstanceID)
	if strings.EqualFold(prevent, "true") {
		metav1.SetMetaDataAnnotation(&metadata, appstack.AnnotationProtected, "true")
		o.notef("metadata.annotations."+sapPreventDeletion, "becomes %s, which keeps the instance; to have a deletion refused too, apply cluster/admission-protected.yaml", appstack.AnnotationProtected)
	}
	o.emit(v1alpha1.GroupVersion.WithKind(sapInstanceKind), &v1alpha1.ServiceInstance{ObjectMeta: metadata, Spec: v1alpha1.ServiceInstanceSpec{
		ManagedResourceSpec: o.managed(o.run.sap.configFor(o, o.namespace()), nil),
		ForProvider: v1alpha1.ServiceInstanceParameters{
			Name: name, ServiceOfferingName: spec.Offering, ServicePlanName: spec.Plan, ServicePlanID: spec.PlanID, DataCenter: spec.DataCenter,
			BrokerInput: spec.BrokerInput, CustomTags: spec.CustomTags, Shared: spec.Shared,
		},
	}}, sapOrigins())
}

func convertBinding(o *object) {
	spec, ok := decode[sapBinding](o, "spec")
	status, known := decodeSubset[sapStatus](o, "status")
	if !ok || !known {
		return
	}
	secret := cmp.Or(spec.SecretName, o.Name)
	if id, stale := o.Labels[sapStale]; stale {
		listed := fmt.Sprintf("%s (Secret %s/%s)", cmp.Or(status.BindingID, id), o.namespace(), secret)
		o.leavesController = true
		o.run.sap.stale = append(o.run.sap.stale, listed)
		o.notef("", "skipped, since it is the stale binding %s, which a rotation has replaced", listed)
		return
	}
	if spec.InstanceName == "" {
		o.failf("spec.serviceInstanceName", "is required")
		return
	}
	if _, forced := o.takeAnnotation(sapForceRotate); forced {
		o.warnf("metadata.annotations."+sapForceRotate, "is not imported, so that the move brings no new credential; afterwards, set the annotation %s", appstack.AnnotationRotate)
	}

	if len(spec.ParametersFrom) > 0 {
		o.notef("spec.parametersFrom", "from now on a change to these Secrets rotates the binding")
	}

	metadata, name := spec.adopt(o, status, status.BindingID)
	meta.AddAnnotations(&metadata, map[string]string{appstack.AnnotationAdoptSecret: "true"})
	last := status.LastRotation
	if last == nil && spec.Rotation.Enabled {
		// The operator counts from this time. After a restore the external binding is older, and would be due at once.
		last = &o.CreationTimestamp
	}
	if !last.IsZero() {
		metadata.Annotations[appstack.AnnotationLastRotation] = last.UTC().Format(time.RFC3339)
	}
	binding := &v1alpha1.ServiceBinding{ObjectMeta: metadata, Spec: v1alpha1.ServiceBindingSpec{ForProvider: v1alpha1.ServiceBindingParameters{
		ServiceInstanceRef: &v1alpha1.InstanceReference{Name: spec.InstanceName}, Name: name, BrokerInput: spec.BrokerInput, Rotation: spec.Rotation.convert(o),
		SecretKey: spec.SecretKey, SecretRootKey: spec.SecretRootKey,
	}}}
	instanceNamespace := cmp.Or(spec.InstanceNamespace, o.namespace())
	instance := o.run.sap.instances[instanceNamespace+"/"+spec.InstanceName]
	importTemplate(o, instance, spec.SecretTemplate, binding)

	config := o.run.config()
	if instance == nil {
		o.warnf("spec.serviceInstanceName", "the instance %s/%s is not in the input, so its credentials and its annotation %s are unknown; import both together", instanceNamespace, spec.InstanceName, sapMetadataName)
	} else {
		config = o.run.sap.configFor(instance.object, o.namespace())
		if instance.metadataName {
			binding.Spec.ForProvider.InstanceNameFrom = v1alpha1.InstanceNameMetadata
		}
	}
	if instanceNamespace != o.namespace() {
		binding.Spec.ForProvider.ServiceInstanceRef.Namespace = instanceNamespace
		grantUse(o, instanceNamespace, spec.InstanceName)
	}
	binding.Spec.ManagedResourceSpec = o.managed(config, nil)
	binding.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: secret}
	o.emit(v1alpha1.GroupVersion.WithKind(sapBindingKind), binding, sapOrigins())
}

// grantUse adds the RBAC for a binding to an instance in another namespace, which the operator did not require.
func grantUse(o *object, instanceNamespace, instance string) {
	o.notef("spec.serviceInstanceNamespace", "a Role and a RoleBinding in %s let the ServiceAccount %s/default use the instance", instanceNamespace, o.namespace())
	o.run.needs.rbac.Insert("rbac-access-reviews.yaml")
	// A namespace has no dot, so no two pairs give the same name.
	name := "appstack-use." + o.namespace() + "." + instance
	if len(name) > validation.DNS1123SubdomainMaxLength {
		name = owner.Suffixed(name, owner.Hash(name), validation.DNS1123SubdomainMaxLength)
	}
	metadata := metav1.ObjectMeta{Namespace: instanceNamespace, Name: name}
	from := origins{"metadata": "spec.serviceInstanceNamespace"}
	role := o.output(rbacv1.SchemeGroupVersion.WithKind("Role"), &rbacv1.Role{ObjectMeta: metadata, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{v1alpha1.Group}, Resources: []string{"serviceinstances"}, ResourceNames: []string{instance}, Verbs: []string{access.Use}},
	}}, from)
	if o.run.taken[role.key()] != nil {
		return
	}
	o.run.add(role)
	o.run.add(o.output(rbacv1.SchemeGroupVersion.WithKind("RoleBinding"), &rbacv1.RoleBinding{
		ObjectMeta: metadata,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: o.namespace(), Name: "default"}},
	}, from))
}
