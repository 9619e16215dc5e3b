{{- with .Values.settings }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "operator.metadata" $ | nindent 2 }}
data:
  {{- range $key, $value := . }}
  {{- /* Helm reads numbers as floats, and would print a large one with an exponent. */}}
  {{ quote $key }}: {{ kindIs "float64" $value | ternary (int64 $value) $value | quote }}
  {{- end }}
{{- end }}
