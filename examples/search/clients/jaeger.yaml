# Jaeger keeps its traces in the cluster logs.
# It writes index templates, so the cluster's grants must lend its preset to this namespace.
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  name: jaeger
  namespace: observability
spec:
  forProvider:
    targetRef: {namespace: platform, name: logs}
    # Jaeger can read a key again, but not a user's name, which each rotation changes.
    credential: {type: APIKey, preset: Jaeger}
    rotation: {every: 30d, overlap: 1h}
  writeConnectionSecretToRef:
    name: jaeger
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: jaeger
  namespace: observability
data:
  config.yaml: |
    extensions:
      jaeger_storage:
        backends:
          traces:
            elasticsearch:
              server_urls: ["${env:ES_URL}"]
              auth:
                api_key: {file_path: /etc/search/api-key, reload_interval: 10s}
              tls: {ca_file: /etc/search/ca.crt}
      jaeger_query:
        storage: {traces: traces}
        http: {endpoint: "0.0.0.0:16686"}
        grpc: {endpoint: "0.0.0.0:16685"}
        enable_tracing: false
    receivers:
      otlp:
        protocols:
          grpc: {endpoint: "0.0.0.0:4317"}
          http: {endpoint: "0.0.0.0:4318"}
    processors:
      batch: {}
    exporters:
      jaeger_storage_exporter: {trace_storage: traces}
    service:
      extensions: [jaeger_storage, jaeger_query]
      pipelines:
        traces: {receivers: [otlp], processors: [batch], exporters: [jaeger_storage_exporter]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: jaeger
  namespace: observability
spec:
  selector:
    matchLabels: {app: jaeger}
  template:
    metadata:
      labels: {app: jaeger}
    spec:
      automountServiceAccountToken: false
      containers:
      - name: jaeger
        image: jaegertracing/jaeger:2.20.0
        args: [--config, /etc/jaeger/config.yaml]
        env:
        - {name: ES_URL, valueFrom: {secretKeyRef: {name: jaeger, key: url}}}
        volumeMounts:
        - {name: config, mountPath: /etc/jaeger, readOnly: true}
        - {name: search, mountPath: /etc/search, readOnly: true}
      volumes:
      - {name: config, configMap: {name: jaeger}}
      - {name: search, secret: {secretName: jaeger}}
---
apiVersion: v1
kind: Service
metadata:
  name: jaeger
  namespace: observability
spec:
  selector: {app: jaeger}
  ports:
  - {name: otlp-grpc, port: 4317}
  - {name: otlp-http, port: 4318}
  - {name: ui, port: 16686}
