# Lets team-b's default ServiceAccount bind to team-a's instance.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: use-auth
  namespace: team-a
rules:
- apiGroups: [btp.appstack.crossplane.io]
  resources: [serviceinstances]
  resourceNames: [auth]
  verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: team-b-uses-auth
  namespace: team-a
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: use-auth}
subjects:
- {kind: ServiceAccount, namespace: team-b, name: default}
