apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {namespace: apps, name: kibana}
spec:
  version: 9.1.0
  count: 1
  elasticsearchRef: {secretName: hosted}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  namespace: apps
  name: user
  annotations:
    appstack.crossplane.io/revoke: handled-by-the-release
spec:
  writeConnectionSecretToRef: {name: association-user}
  forProvider:
    targetRef: {name: logs}
    credential:
      indices: [{patterns: ["apps.*"], privileges: [read, write]}]
    rotation: {every: 30d, overlap: 1h}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  namespace: apps
  name: opensearch-user
  annotations:
    appstack.crossplane.io/revoke: handled-by-the-release
spec:
  writeConnectionSecretToRef: {name: association-opensearch-user}
  forProvider:
    targetRef: {name: $LONG_NAME}
    credential:
      indices: [{patterns: ["apps.*"], privileges: [read, write]}]
    rotation: {every: 30d, overlap: 1h}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  namespace: apps
  name: api-key
  annotations:
    appstack.crossplane.io/revoke: handled-by-the-release
spec:
  writeConnectionSecretToRef: {name: association-api-key}
  forProvider:
    targetRef: {name: logs}
    credential:
      type: APIKey
      indices: [{patterns: ["apps.*"], privileges: [read, write]}]
    rotation: {every: 30d, overlap: 1h}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  namespace: apps
  name: service-token
  annotations:
    appstack.crossplane.io/revoke: handled-by-the-release
spec:
  writeConnectionSecretToRef: {name: association-service-token}
  forProvider:
    targetRef: {name: logs}
    credential: {type: ServiceToken, serviceAccount: elastic/kibana}
    rotation: {every: 30d, overlap: 1h}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata: {namespace: apps, name: certificate}
spec:
  writeConnectionSecretToRef: {name: association-certificate}
  forProvider:
    targetRef: {name: openshift}
    credential: {type: ClientCertificate}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata: {namespace: apps, name: none}
spec:
  writeConnectionSecretToRef: {name: association-none}
  forProvider:
    targetRef: {name: adopted}
    credential: {type: None}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata: {namespace: apps, name: pass-through}
spec:
  writeConnectionSecretToRef: {name: association-pass-through}
  forProvider:
    targetRef: {kind: Secret, name: hosted}
    credential: {type: PassThrough}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata: {namespace: apps, name: kibana}
spec:
  writeConnectionSecretToRef: {name: association-kibana}
  forProvider:
    targetRef: {kind: Kibana, name: kibana}
    credential: {type: PassThrough}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata: {namespace: apps, name: $LONG_NAME}
spec:
  writeConnectionSecretToRef: {name: association-long}
  forProvider:
    targetRef: {kind: Secret, name: hosted}
---
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata: {namespace: consumers, name: consumer}
spec:
  writeConnectionSecretToRef: {name: association-consumer}
  forProvider:
    targetRef: {namespace: apps, name: logs}
    credential:
      type: APIKey
      indices: [{patterns: ["consumers.*"], privileges: [read]}]
