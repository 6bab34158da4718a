apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {namespace: apps, name: unmarked}
spec:
  version: 9.1.0
  nodeSets: [{name: all, count: 1}]
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: SearchCluster
metadata: {namespace: apps, name: logs}
spec:
  writeConnectionSecretToRef: {name: cluster-logs}
  forProvider:
    operator: ECK
    version: 9.1.0
    nodePools: [{name: hot, count: 3, storage: {size: 1Gi}}]
    objectMetadata: {labels: {tier: web}}
    volumePolicy: Delete
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: SearchCluster
metadata:
  namespace: apps
  name: adopted
  annotations:
    crossplane.io/external-name: unmarked
spec:
  writeConnectionSecretToRef: {name: cluster-adopted}
  forProvider:
    operator: ECK
    version: 9.1.0
    nodePools: [{name: all, count: 1}]
    volumePolicy: Delete
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: SearchCluster
metadata: {namespace: apps, name: $LONG_NAME}
spec:
  writeConnectionSecretToRef: {name: cluster-long}
  forProvider:
    operator: OpenSearch
    version: 3.2.0
    nodePools: [{name: hot, count: 3, storage: {size: 1Gi}}]
    volumePolicy: Delete
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: SearchCluster
metadata: {namespace: apps, name: openshift}
spec:
  writeConnectionSecretToRef: {name: cluster-openshift}
  forProvider:
    operator: OpenShift
    nodePools: [{name: hot, count: 3, storage: {size: 1Gi}}]
    volumePolicy: Delete
