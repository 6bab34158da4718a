# Lets SearchClusters and Associations work in the provider's own cluster. For
# another cluster, give these rules to the kubeconfig's user, with get, list and
# watch on Secrets (and delete, for client certificates). A Role in each
# namespace is enough. Change the subject if the provider's ServiceAccount differs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:search
rules:
- apiGroups: [elasticsearch.k8s.elastic.co, logging.openshift.io]
  resources: [elasticsearches]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [opensearch.org, opensearch.opster.io]
  resources: [opensearchclusters]
  verbs: [get, list, watch, create, update, delete]
- apiGroups:
  - kibana.k8s.elastic.co
  - apm.k8s.elastic.co
  - agent.k8s.elastic.co
  - enterprisesearch.k8s.elastic.co
  - maps.k8s.elastic.co
  - packageregistry.k8s.elastic.co
  resources: [kibanas, apmservers, agents, enterprisesearches, elasticmapsservers, packageregistries]
  verbs: [get, list, watch]
# To count the Elasticsearch nodes that OpenShift's operator runs.
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [list, watch]
# For targetRef.serviceName.
- apiGroups: [""]
  resources: [services]
  verbs: [get, list, watch]
# For volumePolicy.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [list, watch, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-appstack:search
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-appstack:search
subjects:
- kind: ServiceAccount
  namespace: crossplane-system
  name: provider-appstack
