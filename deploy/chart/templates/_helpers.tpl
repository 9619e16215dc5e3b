{{/*
The operator's Lease and ConfigMap have fixed names, so a namespace holds one release and its objects need no
release prefix. Those outside it carry the release's namespace, so that releases never collide.
*/}}
{{- define "operator.name" -}}
runtime-component-operator
{{- end }}

{{- define "operator.globalName" -}}
{{ include "operator.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{/* The `job` label of this release's metrics, which its alerts select. */}}
{{- define "operator.job" -}}
{{ .Release.Namespace }}/{{ include "operator.name" . }}
{{- end }}

{{- define "operator.selector" -}}
app.kubernetes.io/name: {{ include "operator.name" . }}
app.kubernetes.io/component: operator
{{- end }}

{{- define "operator.labels" -}}
{{ include "operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "operator.metadata" -}}
name: {{ include "operator.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "operator.labels" . | nindent 2 }}
{{- end }}

{{- define "operator.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* A role and its binding to the operator: namespaced if `namespace` is given, else cluster-wide. */}}
{{- define "operator.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := dict "name" .name "labels" (include "operator.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "operator.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
