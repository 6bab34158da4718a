# Lets the provider ask whether a resource may use one in another namespace.
# Without it, such a resource reports an error, and the provider creates nothing for it.
# Change the subject if the provider's ServiceAccount differs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:access-reviews
rules:
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
# To report on a resource that the namespace it points to is being deleted.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-appstack:access-reviews
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-appstack:access-reviews
subjects:
- kind: ServiceAccount
  namespace: crossplane-system
  name: provider-appstack
