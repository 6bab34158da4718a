{{- $values := index .Values.gateways (printf "%sgateway" .Chart.Name) }}
{{- $name := $values.name }}
{{- $selector := $values.labels }}
{{- $metadata := include "metadata" (list $ $name $selector) }}
{{- $account := printf "%s-service-account" $name }}
{{ include "serviceAccount" (list $ $account $selector) }}
---
apiVersion: v1
kind: Service
metadata: {{ $metadata }}
spec:
  type: {{ $values.type }}
  selector: {{ toJson $selector }}
  ports: {{ toJson $values.ports }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ $metadata }}
spec:
  selector: {matchLabels: {{ toJson $selector }}}
  template:
    metadata:
      labels: {{ include "labels" (list $ $selector) }}
      annotations: {istio.io/rev: {{ include "revision" $ | quote }}}
    spec:
      serviceAccountName: {{ quote $account }}
      volumes: [{name: scratch, emptyDir: {}}]
      containers:
      - name: istio-proxy
        {{- if $values.injectionTemplate }}
        # The injector replaces this image.
        image: auto
        {{- else }}
        image: {{ include "image" (list $ "proxyv2") | quote }}
        {{- end }}
---
{{ include "autoscaler" (list $ $name $values $selector) }}
