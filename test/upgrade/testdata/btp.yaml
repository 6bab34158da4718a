apiVersion: v1
kind: Secret
metadata: {namespace: apps, name: parameters}
stringData:
  json: '{"password": "a<b&c", "limit": 1.50}'
---
apiVersion: appstack.crossplane.io/v1alpha1
kind: ProviderConfig
metadata: {namespace: apps, name: tenant}
spec:
  ownerID: tenant
  serviceManager:
    credentials: {source: Secret, secretRef: {name: service-manager}}
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata: {namespace: apps, name: database}
spec:
  writeConnectionSecretToRef: {name: instance-database}
  forProvider:
    serviceOfferingName: postgres
    servicePlanName: small
    parameters: {size: 1, backup: {days: 7, at: night}}
    parametersFrom: [{secretKeyRef: {name: parameters, key: json}}]
    customTags: [prod]
    labels: {team: [a, b]}
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata: {namespace: apps, name: updated}
spec:
  writeConnectionSecretToRef: {name: instance-updated}
  forProvider:
    serviceOfferingName: postgres
    servicePlanName: small
    parameters: {size: 1}
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata:
  namespace: apps
  name: adopted
  annotations:
    crossplane.io/external-name: $INSTANCE_ID
spec:
  writeConnectionSecretToRef: {name: instance-adopted}
  forProvider:
    serviceOfferingName: postgres
    servicePlanName: small
    parameters: {size: 1}
    labels: {team: [a], tier: [web]}
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata: {namespace: apps, name: $LONG_NAME}
spec:
  providerConfigRef: {kind: ProviderConfig, name: tenant}
  writeConnectionSecretToRef: {name: instance-long}
  forProvider:
    serviceOfferingName: postgres
    servicePlanName: small
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata:
  namespace: apps
  name: rotated
  annotations:
    appstack.crossplane.io/revoke: handled-by-the-release
spec:
  writeConnectionSecretToRef: {name: binding-rotated}
  forProvider:
    serviceInstanceRef: {name: database}
    parameters: {role: writer}
    parametersFrom: [{secretKeyRef: {name: parameters, key: json}}]
    labels: {team: [a]}
    rebindOnInstanceUpdate: true
    rotation: {every: 30d, overlap: 1h}
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata: {namespace: apps, name: templated}
spec:
  writeConnectionSecretToRef: {name: binding-templated}
  forProvider:
    serviceInstanceRef: {name: database}
    secretTemplate: |
      metadata:
        labels: {app: shop}
        annotations: {example.org/reload: "true"}
      stringData:
        DSN: {{ printf "%s@%s" .credentials.clientid .instance.instance_name | quote }}
        JSON: {{ toJson .credentials | quote }}
        TAGS: {{ .instance.tags | quote }}
        # SAP's operator gives other values for the rest.
        DIG: {{ dig "a.b" "fallback" (dict "a" (dict "b" "nested")) | quote }}
        MERGE: {{ merge (dict "a" "") (dict "a" "x") | toJson | quote }}
        SUM: {{ add 1.5 1 | quote }}
        TITLE: {{ "hello wORLD" | title | quote }}
        SNAKE: {{ "oauth2Url" | snakecase | quote }}
        SUBSTRING: {{ "hello" | substr 1 -1 | quote }}
        NUMBER: {{ "012" | atoi | quote }}
        UNQUOTED: 1.10
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata:
  namespace: apps
  name: adopted
  annotations:
    crossplane.io/external-name: $BINDING_ID
spec:
  writeConnectionSecretToRef: {name: binding-adopted}
  forProvider:
    serviceInstanceRef: {name: adopted}
    secretKey: credentials
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata: {namespace: apps, name: $LONG_NAME}
spec:
  writeConnectionSecretToRef: {name: binding-long}
  forProvider:
    serviceInstanceRef: {name: $LONG_NAME}
    secretRootKey: binding
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata: {namespace: consumers, name: consumer}
spec:
  writeConnectionSecretToRef: {name: binding-consumer}
  forProvider:
    serviceInstanceRef: {namespace: apps, name: database}
