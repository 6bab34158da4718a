# A user of the team's own on the shared cluster, replaced every 30 days.
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  name: shop-logs
  namespace: team-a
spec:
  forProvider:
    targetRef: {namespace: platform, name: logs}
    credential:
      indices:
      - patterns: ["team-a.*"]
        privileges: [read, write, createIndex]
      cluster: [monitor]
    rotation: {every: 30d, overlap: 1h}
  writeConnectionSecretToRef:
    name: shop-logs
---
# An API key that can only read.
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  name: reports
  namespace: team-b
spec:
  forProvider:
    targetRef: {namespace: platform, name: logs}
    minVersion: "9.1"
    credential:
      type: APIKey
      indices:
      - patterns: ["team-b.*"]
        privileges: [read]
  writeConnectionSecretToRef:
    name: reports
