# Lets the provider ask whether a resource may use one in another namespace.
# Without it, such references are reported and nothing is created for them.
# Change the subject if the provider's ServiceAccount differs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:access-reviews
rules:
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
# To tell a consumer that its target's namespace is being deleted.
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
