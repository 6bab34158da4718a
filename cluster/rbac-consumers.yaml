# Lets a ServiceBinding or an Association with spec.forProvider.consumers find
# the pods that use its Secret, and restart their workloads. To allow that only
# in some namespaces, bind the ClusterRole there with RoleBindings. Change the
# subject if the provider's ServiceAccount differs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:consumers
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [get]
# Only consumers.policy: Restart needs patch.
- apiGroups: [apps, argoproj.io]
  resources: [deployments, statefulsets, daemonsets, rollouts]
  verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-appstack:consumers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-appstack:consumers
subjects:
- kind: ServiceAccount
  namespace: crossplane-system
  name: provider-appstack
---
# Lets a servicebinding.io controller, if you run one, find the Secrets of
# ServiceBindings and Associations.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:provisioned-services
  labels:
    servicebinding.io/controller: "true"
rules:
- apiGroups: [btp.appstack.crossplane.io, search.appstack.crossplane.io]
  resources: [servicebindings, associations]
  verbs: [get, list, watch]
