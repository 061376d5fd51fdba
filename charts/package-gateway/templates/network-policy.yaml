{{- if .Values.networkPolicy.enabled }}
{{- $peer := dict }}
{{- range list "gateway" "operator" }}
{{- $labels := include "package-gateway.selector" (list $ .) | fromYaml }}
{{- $_ := set $peer . (dict "podSelector" (dict "matchLabels" $labels)) }}
{{- end }}
{{- $ours := list $peer.gateway $peer.operator }}
{{- $metrics := dict "from" .Values.networkPolicy.monitoring "ports" (list (dict "port" "metrics")) }}
{{- $rules := dict "operator" (list $metrics) }}
{{- if .Values.gateway.create }}
{{- $http := dict "from" .Values.networkPolicy.clients "ports" (list (dict "port" "http")) }}
{{- $_ := set $rules "gateway" (list $http $metrics) }}
{{- end }}
{{- if include "package-gateway.bundlesPostgresql" . }}
{{- $_ := set $rules "postgresql" (list (dict "from" $ours "ports" (list (dict "port" "postgresql")))) }}
{{- end }}
{{- if include "package-gateway.bundlesRedis" . }}
{{- $_ := set $rules "redis" (list (dict "from" $ours "ports" (list (dict "port" "redis")))) }}
{{- end }}
{{- range $component, $ingress := $rules }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "package-gateway.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "package-gateway.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress: {{- toYaml $ingress | nindent 4 }}
{{- end }}
{{- end }}
