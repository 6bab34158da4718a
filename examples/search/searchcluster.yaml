# A cluster for every team. ECK must be installed.
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: SearchCluster
metadata:
  name: logs
  namespace: platform
spec:
  forProvider:
    operator: ECK
    version: 9.1.0
    nodePools:
    - name: hot
      count: 3
      roles: [master, data, ingest]
      storage: {size: 10Gi}
      resources:
        limits: {memory: 2Gi}
    # These two clients need more than the indices of their own namespace.
    grants:
    - namespaces: [observability]
      presets: [Jaeger, OpenTelemetry]
