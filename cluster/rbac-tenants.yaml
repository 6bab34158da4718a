# Adds the provider's kinds to Kubernetes' own roles view, edit and admin. None of them
# may write a status, because the provider relies on the status when it reviews access.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [eks.appstack.crossplane.io, btp.appstack.crossplane.io, search.appstack.crossplane.io, mesh.appstack.crossplane.io]
  resources: [fargateprofiles, serviceinstances, servicebindings, searchclusters, associations, controlplanes]
  verbs: [get, list, watch]
- apiGroups: [appstack.crossplane.io]
  resources: [providerconfigs, providerconfigusages]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [eks.appstack.crossplane.io, btp.appstack.crossplane.io, search.appstack.crossplane.io, mesh.appstack.crossplane.io]
  resources: [fargateprofiles, serviceinstances, servicebindings, searchclusters, associations, controlplanes]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [appstack.crossplane.io]
  resources: [providerconfigs]
  verbs: [create, update, patch, delete, deletecollection]
---
# Lets a namespace's admin share its instances and search clusters with other namespaces.
# Kubernetes lets them grant only the verbs that they hold themselves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:admin
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [btp.appstack.crossplane.io]
  resources: [serviceinstances]
  verbs: [use]
- apiGroups:
  - search.appstack.crossplane.io
  - elasticsearch.k8s.elastic.co
  - kibana.k8s.elastic.co
  - apm.k8s.elastic.co
  - agent.k8s.elastic.co
  - enterprisesearch.k8s.elastic.co
  - maps.k8s.elastic.co
  - packageregistry.k8s.elastic.co
  resources: [searchclusters, elasticsearches, kibanas, apmservers, agents, enterprisesearches, elasticmapsservers, packageregistries]
  verbs: [use, escalate]
