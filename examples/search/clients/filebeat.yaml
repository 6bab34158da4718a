# Filebeat ships the logs of every container to the cluster logs.
# Its indices begin with its namespace, so it needs no grant.
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata:
  name: filebeat
  namespace: observability
spec:
  forProvider:
    targetRef: {namespace: platform, name: logs}
    credential:
      type: APIKey
      preset: Filebeat
      indexPrefix: observability.filebeat
    rotation: {every: 30d, overlap: 1h}
    # Beats encode the key themselves, so they need it as id:key.
    secretTemplate: |
      stringData:
        url: {{ .credentials.url | quote }}
        api-key: {{ .credentials.apiKeyPair | quote }}
        ca.crt: {{ index .credentials "ca.crt" | quote }}
  writeConnectionSecretToRef:
    name: filebeat
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: filebeat
  namespace: observability
data:
  filebeat.yml: |
    filebeat.inputs:
    - type: filestream
      id: containers
      paths: [/var/log/pods/*/*/*.log]
      parsers:
      - container: {}
    output.elasticsearch:
      hosts: ["${ES_URL}"]
      api_key: "${ES_API_KEY}"
      ssl.certificate_authorities: [/etc/search/ca.crt]
      index: observability.filebeat-%{+yyyy.MM.dd}
    # The preset may add documents, but no template or policy.
    setup.template.enabled: false
    setup.ilm.enabled: false
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: filebeat
  namespace: observability
spec:
  selector:
    matchLabels: {app: filebeat}
  template:
    metadata:
      labels: {app: filebeat}
    spec:
      automountServiceAccountToken: false
      containers:
      - name: filebeat
        image: elastic/filebeat:9.1.0
        args: [-e, -c, /etc/filebeat/filebeat.yml, --path.data, /var/lib/filebeat]
        env:
        - {name: ES_URL, valueFrom: {secretKeyRef: {name: filebeat, key: url}}}
        - {name: ES_API_KEY, valueFrom: {secretKeyRef: {name: filebeat, key: api-key}}}
        # Filebeat reads its key once. After a rotation this restarts it, while the old key still works.
        livenessProbe:
          exec:
            command: [sh, -c, 'test "$ES_API_KEY" = "$(cat /etc/search/api-key)"']
          periodSeconds: 60
        # Only root may read a node's logs.
        securityContext: {runAsUser: 0}
        volumeMounts:
        - {name: config, mountPath: /etc/filebeat, readOnly: true}
        - {name: search, mountPath: /etc/search, readOnly: true}
        - {name: logs, mountPath: /var/log/pods, readOnly: true}
        - {name: positions, mountPath: /var/lib/filebeat}
      volumes:
      - {name: config, configMap: {name: filebeat}}
      - {name: search, secret: {secretName: filebeat}}
      - {name: logs, hostPath: {path: /var/log/pods}}
      - {name: positions, hostPath: {path: /var/lib/filebeat, type: DirectoryOrCreate}}
