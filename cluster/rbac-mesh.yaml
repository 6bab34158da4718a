# Lets ControlPlanes install Istio in the provider's own cluster. These rights amount
# to cluster-admin, because Istio's charts contain ClusterRoles and webhooks. Only
# ControlPlanes in a ClusterProviderConfig's trustedNamespaces can use them.
# For another cluster, give these rules to the kubeconfig's user.
# Change the subject if the provider's ServiceAccount differs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:mesh
rules:
- apiGroups: [""]
  resources: [configmaps, endpoints, resourcequotas, serviceaccounts, services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations, validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [daemonsets, deployments]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [k8s.cni.cncf.io]
  resources: [network-attachment-definitions]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
# bind and escalate are needed because istiod's roles grant rights that the provider lacks.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles, roles]
  verbs: [get, list, watch, create, patch, delete, bind, escalate]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings, rolebindings]
  verbs: [get, list, watch, create, patch, delete]
# The provider never deletes CRDs or namespaces.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch, create, patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch, create]
# To count proxies, and to say why a pod is stuck.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
# To make Helm forget a release that was adopted.
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-appstack:mesh
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-appstack:mesh
subjects:
- kind: ServiceAccount
  namespace: crossplane-system
  name: provider-appstack
