{{- range $kind := list "Sidecar" "VirtualService" }}
{{- $plural := printf "%ss" (lower $kind) }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{ include "clusterMetadata" (list $ (printf "%s.networking.istio.io" $plural) dict) }}
spec:
  group: networking.istio.io
  scope: Namespaced
  names: {kind: {{ $kind }}, plural: {{ $plural }}}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
          {{- if semverCompare ">=1.30.0-0" $.Chart.Version }}
          status: {type: object}
          {{- end }}
---
{{- end }}
{{ include "serviceAccount" (list $ "istio-reader-service-account" dict) }}
---
{{- with .Values.defaultRevision }}
{{ include "validator" (list $ "istiod-default-validator" . dict) }}
{{- end }}
