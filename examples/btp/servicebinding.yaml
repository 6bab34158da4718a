# The Secret that SAP's client libraries read, with new credentials every 30 days.
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata:
  name: auth
  namespace: team-a
spec:
  forProvider:
    serviceInstanceRef: {name: auth}
    parameters: {credential-type: binding-secret}
    rotation: {every: 30d, overlap: 48h}
  writeConnectionSecretToRef:
    name: auth
---
# A binding from another namespace, with a Secret of its own shape.
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata:
  name: login
  namespace: team-b
spec:
  forProvider:
    serviceInstanceRef: {namespace: team-a, name: auth}
    secretTemplate: |
      metadata:
        labels: {app: login}
      stringData:
        CLIENT_ID: {{ .credentials.clientid | quote }}
        CLIENT_SECRET: {{ .credentials.clientsecret | quote }}
  writeConnectionSecretToRef:
    name: login
