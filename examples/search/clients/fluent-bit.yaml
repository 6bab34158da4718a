# Fluent Bit ships the logs of every container to the cluster logs.
# Its indices begin with its namespace, so it needs no grant.
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  name: fluent-bit
  namespace: observability
spec:
  forProvider:
    targetRef: {namespace: platform, name: logs}
    # Fluent Bit reads its key once, so add a rotation only if something restarts its pods.
    credential:
      type: APIKey
      preset: FluentBit
      indexPrefix: observability.fluent-bit
    # Fluent Bit takes a host and a port, and no URL.
    secretTemplate: |
      stringData:
        host: {{ .credentials.host | quote }}
        port: {{ .credentials.port | quote }}
        api-key: {{ index .credentials "api-key" | quote }}
        ca.crt: {{ index .credentials "ca.crt" | quote }}
  writeConnectionSecretToRef:
    name: fluent-bit
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: fluent-bit
  namespace: observability
data:
  fluent-bit.yaml: |
    pipeline:
      inputs:
      - name: tail
        path: /var/log/pods/*/*/*.log
        path_key: file
        multiline.parser: cri
        read_from_head: on
        db: /var/lib/fluent-bit/positions.db
        mem_buf_limit: 50MB
      outputs:
      - name: es
        match: "*"
        host: ${ES_HOST}
        port: ${ES_PORT}
        http_api_key: ${ES_API_KEY}
        tls: on
        tls.ca_file: /etc/search/ca.crt
        tls.verify_hostname: on
        # A new index each day.
        logstash_format: on
        logstash_prefix: observability.fluent-bit
        # Elasticsearch 8 and later refuse a document's type.
        suppress_type_name: on
        retry_limit: 20
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: fluent-bit
  namespace: observability
spec:
  selector:
    matchLabels: {app: fluent-bit}
  template:
    metadata:
      labels: {app: fluent-bit}
    spec:
      automountServiceAccountToken: false
      containers:
      - name: fluent-bit
        image: fluent/fluent-bit:5.1.1
        args: [--config, /etc/fluent-bit/fluent-bit.yaml]
        env:
        - {name: ES_HOST, valueFrom: {secretKeyRef: {name: fluent-bit, key: host}}}
        - {name: ES_PORT, valueFrom: {secretKeyRef: {name: fluent-bit, key: port}}}
        - {name: ES_API_KEY, valueFrom: {secretKeyRef: {name: fluent-bit, key: api-key}}}
        volumeMounts:
        - {name: config, mountPath: /etc/fluent-bit, readOnly: true}
        - {name: search, mountPath: /etc/search, readOnly: true}
        - {name: logs, mountPath: /var/log/pods, readOnly: true}
        - {name: positions, mountPath: /var/lib/fluent-bit}
      volumes:
      - {name: config, configMap: {name: fluent-bit}}
      - {name: search, secret: {secretName: fluent-bit}}
      - {name: logs, hostPath: {path: /var/log/pods}}
      - {name: positions, hostPath: {path: /var/lib/fluent-bit, type: DirectoryOrCreate}}
