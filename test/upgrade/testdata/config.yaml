# The test adds a section for each simulator.
apiVersion: appstack.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  ownerID: upgrade
  trustedNamespaces: [apps]
  kubernetes:
    credentials: {source: InjectedIdentity}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: apps, name: use}
rules:
- apiGroups: [btp.appstack.crossplane.io, search.appstack.crossplane.io]
  resources: [serviceinstances, searchclusters]
  verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: apps, name: use}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: use}
subjects:
- {kind: ServiceAccount, namespace: consumers, name: default}
