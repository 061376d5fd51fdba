{{- if .Values.gateway.create }}
{{- $name := include "package-gateway.name" . }}
{{- $spec := dict "imagePullPolicy" .Values.image.pullPolicy "image" (include "package-gateway.image" .) }}
{{- with .Values.image.pullSecrets }}
{{- $_ := set $spec "imagePullSecrets" . }}
{{- end }}
{{- if include "package-gateway.bundlesPostgresql" . }}
{{- $_ := set $spec "database" (dict "bundledHost" (printf "%s-postgresql.%s.svc" $name .Release.Namespace)) }}
{{- end }}
{{- if include "package-gateway.bundlesRedis" . }}
{{- $_ := set $spec "redis" (dict "bundledHost" (printf "%s-redis.%s.svc" $name .Release.Namespace)) }}
{{- end }}
{{- /* Not merged with the user's, whose request may be above this limit. */}}
{{- if not .Values.gateway.spec.resources }}
{{- $memory := .Values.gateway.memory | default "512Mi" }}
{{- $_ := set $spec "resources" (dict "requests" (dict "cpu" "100m" "memory" $memory) "limits" (dict "memory" $memory)) }}
{{- end }}
{{- $spec = mergeOverwrite $spec .Values.gateway.spec }}
{{- /* Of two variables with one name, the operator takes the later. */}}
{{- $starter := dict "name" "STARTER_POLICIES" "value" (ne (toString .Values.gateway.starterPolicies) "false" | toString) }}
{{- $_ := set $spec "env" (prepend (default list $spec.env) $starter) }}
apiVersion: packagegateway.dev/v1alpha1
kind: PackageGateway
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "package-gateway.labels" (list . "gateway") | nindent 4 }}
spec: {{- $spec | toYaml | nindent 2 }}
{{- if .Values.cache.create }}
---
apiVersion: packagegateway.dev/v1alpha1
kind: CacheSettings
metadata: {{- include "package-gateway.metadata" (list . "cache") | nindent 2 }}
spec: {{- mergeOverwrite (dict "gatewayRef" (dict "name" $name)) .Values.cache.spec | toYaml | nindent 2 }}
{{- end }}
{{- end }}
