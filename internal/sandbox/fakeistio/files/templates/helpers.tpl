{{/*
A helper gives one line of YAML or a whole object, so callers need not indent it. One that
takes arguments gets a list that begins with the chart's root.
*/}}

{{- define "revision" }}{{ .Values.revision | default "default" }}{{ end }}

{{- define "suffix" }}{{ with .Values.revision }}-{{ . }}{{ end }}{{ end }}

{{/* Takes an image's name. */}}
{{- define "image" }}{{ (first .).Values.global.hub }}/{{ last . }}:{{ (first .).Values.global.tag }}{{ end }}

{{/* Takes more labels. meshsim sees only objects that have app.kubernetes.io/name. */}}
{{- define "labels" }}
{{- $ := first . }}
{{- $all := dict "app.kubernetes.io/name" $.Chart.Name "app.kubernetes.io/instance" $.Release.Name "app.kubernetes.io/version" $.Chart.Version }}
{{- merge dict (last .) $all | toJson }}
{{- end }}

{{/* Takes a name and more labels. */}}
{{- define "metadata" -}}
{name: {{ index . 1 | quote }}, namespace: {{ (first .).Release.Namespace | quote }}, labels: {{ include "labels" . }}}
{{- end }}

{{/* Takes a name and more labels. */}}
{{- define "clusterMetadata" -}}
{name: {{ index . 1 | quote }}, labels: {{ include "labels" . }}}
{{- end }}

{{/* Takes a name and more labels. */}}
{{- define "serviceAccount" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{ include "metadata" . }}
{{- with (first .).Values.global.imagePullSecrets }}
imagePullSecrets:
{{- range . }}
- name: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a Deployment's name, its values and more labels. */}}
{{- define "autoscaler" }}
{{- $values := index . 2 }}
{{- if $values.autoscaleEnabled -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{ include "metadata" . }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ index . 1 | quote }}}
  minReplicas: {{ $values.autoscaleMin }}
  maxReplicas: {{ $values.autoscaleMax }}
{{- end }}
{{- end }}

{{/* Takes a name, a revision, and the requirement that config's revision label must meet. */}}
{{- define "validator" }}
{{- $ := first . }}
{{- $revision := index . 2 -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{ include "clusterMetadata" (list $ (index . 1) (dict "istio.io/rev" $revision)) }}
webhooks:
- name: validate.mesh.example
  clientConfig:
    service: {namespace: {{ quote $.Values.global.istioNamespace }}, name: istiod{{ if ne $revision "default" }}-{{ $revision }}{{ end }}}
  rules: [{operations: [CREATE, UPDATE], apiGroups: [networking.istio.io], apiVersions: ["*"], resources: ["*"]}]
  {{- with last . }}
  objectSelector:
    matchExpressions: [{{ merge (dict "key" "istio.io/rev") . | toJson }}]
  {{- end }}
  # istiod changes this to Fail once it is ready.
  failurePolicy: Ignore
  sideEffects: None
  admissionReviewVersions: [v1]
{{- end }}

{{/* Takes a name, a container's name and an image's name. */}}
{{- define "daemonSet" }}
{{- $ := first . }}
{{- $selector := dict "app" (index . 1) -}}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{ include "metadata" (list $ (index . 1) $selector) }}
spec:
  selector: {matchLabels: {{ toJson $selector }}}
  template:
    metadata: {labels: {{ include "labels" (list $ $selector) }}}
    spec:
      serviceAccountName: {{ $.Chart.Name }}
      containers:
      - name: {{ index . 2 }}
        image: {{ include "image" (list $ (last .)) | quote }}
{{- end }}
