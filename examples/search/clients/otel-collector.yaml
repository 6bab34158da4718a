# An OpenTelemetry Collector writes the logs, metrics and traces that it is sent to the cluster logs.
# It uses Elasticsearch's own data streams, which the cluster's grants lend to this namespace.
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  name: otel-collector
  namespace: observability
spec:
  forProvider:
    targetRef: {namespace: platform, name: logs}
    credential: {type: APIKey, preset: OpenTelemetry}
    rotation: {every: 30d, overlap: 1h}
  writeConnectionSecretToRef:
    name: otel-collector
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: otel-collector
  namespace: observability
data:
  config.yaml: |
    extensions:
      # This reads the file again after a rotation. The exporter's own api_key is read once.
      bearertokenauth:
        scheme: ApiKey
        filename: /etc/search/api-key
    receivers:
      otlp:
        protocols:
          grpc: {endpoint: "0.0.0.0:4317"}
          http: {endpoint: "0.0.0.0:4318"}
    exporters:
      elasticsearch:
        endpoint: ${env:ES_URL}
        auth: {authenticator: bearertokenauth}
        tls: {ca_file: /etc/search/ca.crt}
    service:
      extensions: [bearertokenauth]
      pipelines:
        logs: {receivers: [otlp], exporters: [elasticsearch]}
        metrics: {receivers: [otlp], exporters: [elasticsearch]}
        traces: {receivers: [otlp], exporters: [elasticsearch]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: otel-collector
  namespace: observability
spec:
  selector:
    matchLabels: {app: otel-collector}
  template:
    metadata:
      labels: {app: otel-collector}
    spec:
      automountServiceAccountToken: false
      containers:
      - name: otel-collector
        image: otel/opentelemetry-collector-contrib:0.155.0
        args: [--config, /etc/otel-collector/config.yaml]
        env:
        - {name: ES_URL, valueFrom: {secretKeyRef: {name: otel-collector, key: url}}}
        volumeMounts:
        - {name: config, mountPath: /etc/otel-collector, readOnly: true}
        - {name: search, mountPath: /etc/search, readOnly: true}
      volumes:
      - {name: config, configMap: {name: otel-collector}}
      - {name: search, secret: {secretName: otel-collector}}
---
apiVersion: v1
kind: Service
metadata:
  name: otel-collector
  namespace: observability
spec:
  selector: {app: otel-collector}
  ports:
  - {name: otlp-grpc, port: 4317}
  - {name: otlp-http, port: 4318}
