{{- /* The values of an earlier release have no such block. */}}
{{- $policy := .Values.approvalPolicy | default dict }}
{{- if $policy.enabled }}
{{- $issuer := $policy.issuer | default .Values.settings.serviceIssuer | default "" | toString | trim }}
{{- if not (regexMatch "^[A-Za-z0-9]+([.][a-z0-9.-]+)?/[a-z0-9.-]+$" $issuer) }}
{{- fail "approvalPolicy needs approvalPolicy.issuer or settings.serviceIssuer, such as ClusterIssuer/company" }}
{{- end }}
{{- $type := splitn "." 2 (dir $issuer) }}
{{- $kind := regexReplaceAll "^(?i)clusterissuers?$" $type._0 "ClusterIssuer" }}
{{- $name := printf "%s.%s" (include "operator.name" .) .Release.Namespace }}
{{- $allowed := $policy.allowedNames | default list }}
{{- $domain := .Values.settings.clusterDomain | default "cluster.local" | toString | trim | trimAll "." | lower }}
{{- $lacksShortNames := has (get .Values.settings "shortDnsNames" | toString | trim | lower) (list "false" "no" "off" "0") }}

{{- /* Each of these is a CEL expression about `self`, which is one name in the request `cr`. */}}
{{- $zones := list "" (print "." $domain) ".cluster.local" ".clusterset.local" | uniq | toJson }}
{{- /* Clients differ on a final dot, and on a wildcard anywhere else. */}}
{{- $isPlain := "self.matches('^([*][.])?[A-Za-z0-9_-]+([.][A-Za-z0-9_-]+)*$')" }}
{{- $isFull := printf "%s.exists(zone, self.lowerAscii().endsWith('.svc' + zone))" $zones }}
{{- $isOwnFull := printf "%s.exists(zone, self.lowerAscii().endsWith('.' + cr.namespace + '.svc' + zone))" $zones }}
{{- $isShort := "self.matches('(?i)^[^.]+(([.][^.]+-headless)?[.][^.]+)?$')" }}
{{- $isOwnShort := "(!self.contains('.') || self.lowerAscii().endsWith('.' + cr.namespace) || self.matches('^[*][.][^.]+-headless$'))" }}
{{- $isHost := printf "self in %s || (%s && (%s ? %s : (!%s || %s)))" (toJson $allowed) $isPlain $isFull $isOwnFull $isShort (ternary "false" $isOwnShort $lacksShortNames) }}
{{- $namesNoOther := "!self.lowerAscii().replace('.' + cr.namespace + '.svc', '').matches('[.]svc([^a-z0-9-]|$)')" }}
{{- $isOwnId := "!self.lowerAscii().replace('/ns/' + cr.namespace + '/', '/').matches('^spiffe://.*/ns/')" }}

{{- $message := "must be a public name, or one in the request's own namespace" }}
{{- $text := dict "validations" (list (dict "rule" $namesNoOther "message" $message)) }}
apiVersion: policy.cert-manager.io/v1alpha1
kind: CertificateRequestPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "operator.labels" . | nindent 4 }}
spec:
  selector:
    issuerRef:
      group: {{ $type._1 | default "cert-manager.io" | quote }}
      kind: {{ $kind | quote }}
      name: {{ base $issuer | quote }}
  allowed:
    dnsNames:
      validations:
        - rule: {{ quote $isHost }}
          message: {{ $message }}
    commonName:
      validations:
        - rule: {{ printf "%s || (self.matches('^[ -~]* [ -~]*$') && %s)" $isHost $namesNoOther | quote }}
          message: {{ $message }}
    uris:
      validations:
        - rule: {{ printf "%s && %s" $namesNoOther $isOwnId | quote }}
          message: {{ $message }}
    ipAddresses:
      validations:
        - rule: {{ printf "self in %s" (toJson $allowed) | quote }}
          message: must be among the policy's allowed names
    emailAddresses: {{ toJson $text }}
    subject:
      {{- range list "organizations" "organizationalUnits" "countries" "provinces" "localities" "streetAddresses" "postalCodes" "serialNumber" }}
      {{ . }}: {{ toJson $text }}
      {{- end }}
    usages: [client auth, data encipherment, digital signature, key agreement, key encipherment, server auth, signing]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "operator.globalName" . }}:approval
  labels:
    {{- include "operator.labels" . | nindent 4 }}
rules:
  - apiGroups: [policy.cert-manager.io]
    resources: [certificaterequestpolicies]
    resourceNames: [{{ $name }}]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "operator.globalName" . }}:approval
  labels:
    {{- include "operator.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "operator.globalName" . }}:approval
subjects:
  - kind: ServiceAccount
    name: {{ dig "certManager" "serviceAccount" "cert-manager" $policy | quote }}
    namespace: {{ dig "certManager" "namespace" "cert-manager" $policy | quote }}
{{- end }}
