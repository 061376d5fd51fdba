{{- if .Values.serviceMonitor.enabled }}
{{- $self := list . "metrics" }}
{{- $name := include "package-gateway.name" . }}
# Selects the pods of the whole release; only the gateway's and the operator's have this port.
apiVersion: v1
kind: Service
metadata: {{- include "package-gateway.metadata" $self | nindent 2 }}
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: package-gateway
    app.kubernetes.io/instance: {{ $name }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "package-gateway.metadata" $self | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels: {{- include "package-gateway.selector" $self | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .Values.serviceMonitor.interval | quote }}}
{{- end }}
