{{- $name := printf "%s-operator" (include "package-gateway.name" .) }}
{{- $clusterName := printf "%s-%s" $name .Release.Namespace }}
{{- $labels := include "package-gateway.labels" (list . "operator") }}
{{- $kinds := include "package-gateway.manifestKinds" . | splitList " " }}
{{- $injection := include "package-gateway.injection" . | fromJson }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "package-gateway.metadata" (list . "operator") | nindent 2 }}
---
# In every namespace, the operator reads its own kinds and reports on them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $clusterName }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [packagegateway.dev]
    resources: [packagegateways, {{ join ", " $kinds }}]
    verbs: [get, list, watch]
  - apiGroups: [packagegateway.dev]
    resources: [packagegateways/status{{ range $kinds }}, {{ . }}/status{{ end }}]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # To admit teams by label, and to prune nothing while a namespace or a definition is deleted.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      {{- range $kinds }}
      - {{ . }}.packagegateway.dev
      {{- end }}
    verbs: [get]
  {{- if $injection.enabled }}
  # To keep the caBundle of its own webhook current.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [{{ include "package-gateway.webhookConfiguration" . }}]
    verbs: [get, patch]
  # The issuer and the public keys of pods' tokens.
  - nonResourceURLs: [/.well-known/openid-configuration, /openid/v1/jwks]
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $clusterName }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $clusterName }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}]
{{- range prepend .Values.operator.gatewayNamespaces .Release.Namespace | uniq }}
---
# Secrets and workloads, only where it runs gateways.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ . | quote }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create]
  {{- $gateways := $.Values.operator.gatewayNames | default list }}
  {{- if eq . $.Release.Namespace }}
  {{- $gateways = prepend $gateways (include "package-gateway.name" $) }}
  {{- end }}
  {{- /* A rule with no names would cover every Secret. */}}
  {{- if $gateways }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      {{- range uniq $gateways }}
      - {{ printf "%s-generated" . | quote }}
      {{- end }}
    verbs: [update]
  {{- end }}
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
  {{- range $group, $resource := dict "" "services" "apps" "deployments" "policy" "poddisruptionbudgets" "autoscaling" "horizontalpodautoscalers" "networking.k8s.io" "ingresses" "gateway.networking.k8s.io" "httproutes" }}
  - apiGroups: [{{ $group | quote }}]
    resources: [{{ $resource }}]
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
  {{- if $injection.enabled }}
  # The accounts of labelled namespaces.
  - apiGroups: [packagegateway.dev]
    resources: [serviceaccounts]
    verbs: [create, patch, delete]
  {{- end }}
  {{- if eq . $.Release.Namespace }}
  {{- if $injection.enabled }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "package-gateway.name" $ }}-webhook]
    verbs: [update]
  {{- end }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ . | quote }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}]
{{- end }}
