apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "operator.metadata" . | nindent 2 }}

{{- /* Every rule comes from the operator's own `rbac` subcommand. */}}
{{- $rules := .Files.Get "files/rbac.yaml" | fromYaml }}
{{- $watched := $rules.components }}
{{- if .Values.legacyApi }}
{{- $watched = concat $watched $rules.legacy }}
{{- end }}
{{- if .Values.runtimeOperations }}
{{- $watched = concat $watched $rules.operations }}
{{- end }}
{{- if and .Values.legacyApi .Values.runtimeOperations }}
{{- $watched = concat $watched $rules.legacyOperations }}
{{- end }}

{{- $name := include "operator.globalName" . }}
{{- include "operator.grant" (dict "root" . "name" (include "operator.name" .) "namespace" .Release.Namespace "rules" $rules.operator) }}
{{- range .Values.watchNamespaces }}
{{- include "operator.grant" (dict "root" $ "name" $name "namespace" . "rules" $watched) }}
{{- end }}
{{- if not .Values.watchNamespaces }}
{{- include "operator.grant" (dict "root" . "name" $name "rules" (concat $watched $rules.cluster)) }}
{{- else if .Values.clusterReads }}
{{- include "operator.grant" (dict "root" . "name" $name "rules" $rules.cluster) }}
{{- end }}
