{{- $revision := include "revision" $ }}
{{- $suffix := include "suffix" $ }}
{{- $name := printf "istiod%s" $suffix }}
{{- $selector := dict "app" "istiod" "istio.io/rev" $revision }}
{{- $metadata := include "metadata" (list $ $name $selector) }}

{{- /* The revision and each of its tags get an injector and a Service. These maps go from name to labels. */}}
{{- $injectors := dict (printf "istio-sidecar-injector%s" $suffix) dict }}
{{- $services := dict $name dict }}
{{- range .Values.revisionTags }}
{{- $_ := set $injectors (printf "istio-revision-tag-%s" .) (dict "istio.io/tag" .) }}
{{- $_ := set $services (printf "istiod-revision-tag-%s" .) (dict "istio.io/tag" .) }}
{{- end }}

{{- range $injector, $tag := $injectors }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{ include "clusterMetadata" (list $ $injector (merge dict $tag $selector)) }}
webhooks:
- name: inject.mesh.example
  clientConfig:
    service: {namespace: {{ quote $.Release.Namespace }}, name: {{ $name }}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  namespaceSelector:
    matchExpressions: [{key: istio.io/rev, operator: In, values: [{{ get $tag "istio.io/tag" | default $revision | quote }}]}]
  objectSelector:
    matchExpressions: [{key: sidecar.istio.io/inject, operator: NotIn, values: ["false"]}]
  sideEffects: None
  admissionReviewVersions: [v1]
---
{{- end }}

{{- /* A remote cluster has only injectors, since its istiod runs elsewhere. */}}
{{- if not .Values.istiodRemote.enabled }}
{{ include "validator" (list $ (printf "istio-validator%s-%s" $suffix .Release.Namespace) $revision (dict "operator" "In" "values" (list $revision))) }}
---
{{ include "serviceAccount" (list $ $name $selector) }}
---
{{- range $kind := list "ClusterRole" "Role" }}
{{- $role := ternary $name (printf "%s-%s" $name $.Release.Namespace) (eq $kind "Role") }}
{{- $roleMetadata := include (ternary "metadata" "clusterMetadata" (eq $kind "Role")) (list $ $role $selector) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ $roleMetadata }}
rules: [{apiGroups: [networking.istio.io], resources: ["*"], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ $roleMetadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $role }}}
subjects: [{kind: ServiceAccount, namespace: {{ quote $.Release.Namespace }}, name: {{ $name }}}]
---
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{ include "metadata" (list $ (printf "istio%s" $suffix) $selector) }}
data:
  mesh: {{ toJson .Values.meshConfig | quote }}
---
{{- range $service, $tag := $services }}
apiVersion: v1
kind: Service
metadata: {{ include "metadata" (list $ $service (merge dict $tag $selector)) }}
spec:
  selector: {{ toJson $selector }}
  ports: [{name: webhooks, port: 443, targetPort: 15017}]
---
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{ $metadata }}
spec:
  selector: {matchLabels: {{ toJson $selector }}}
  template:
    metadata: {labels: {{ include "labels" (list $ $selector) }}}
    spec:
      serviceAccountName: {{ $name }}
      volumes: [{name: cacerts, secret: {secretName: cacerts, optional: true}}]
      containers:
      - name: discovery
        image: {{ include "image" (list $ "pilot") | quote }}
        securityContext: {allowPrivilegeEscalation: false}
        env:
        {{- range $key, $value := .Values.pilot.env }}
        - {name: {{ quote $key }}, value: "{{ $value }}"}
        {{- end }}
---
{{ include "autoscaler" (list $ $name .Values.pilot $selector) }}
{{- end }}
