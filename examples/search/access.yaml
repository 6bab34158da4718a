# Opens the cluster logs to every team. With use alone, a team can monitor it and
# work with the indices that begin with its namespace and a dot or an underscore.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: use-logs
  namespace: platform
rules:
- apiGroups: [search.appstack.crossplane.io]
  resources: [searchclusters]
  resourceNames: [logs]
  verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: everyone-uses-logs
  namespace: platform
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: use-logs}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts"}
