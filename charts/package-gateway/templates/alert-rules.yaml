{{- if .Values.alertRules.enabled }}
{{- $ours := printf `namespace="%s",service="%s-metrics"` .Release.Namespace (include "package-gateway.name" .) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "package-gateway.metadata" (list . "alerts") | nindent 2 }}
    {{- with .Values.alertRules.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: package-gateway
      rules:
        {{- if and .Values.gateway.create (not .Values.gateway.spec.external) }}
        - alert: PackageGatewayDown
          expr: absent(gateway_build_info{ {{- $ours -}} })
          for: 5m
          labels: {severity: critical}
          annotations: {summary: No gateway replica is running.}
        - alert: PackageGatewayFailingRequests
          expr: >-
            sum by (surface) (rate(gateway_http_requests_total{ {{- $ours }},status="5xx"}[5m]))
            / sum by (surface) (rate(gateway_http_requests_total{ {{- $ours -}} }[5m])) > 0.05
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "More than 5% of {{`{{ $labels.surface }}`}} requests fail."}
        - alert: PackageGatewayRemoteFailing
          expr: >-
            sum by (ecosystem, remote) (rate(gateway_upstream_errors_total{ {{- $ours -}} }[5m]))
            / sum by (ecosystem, remote) (rate(gateway_upstream_response_seconds_count{ {{- $ours -}} }[5m])) > 0.2
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "More than 20% of the requests to {{`{{ $labels.ecosystem }}/{{ $labels.remote }}`}} fail. The console's Remote health has the cause."}
        - alert: PackageGatewayRemotePaused
          expr: max by (ecosystem, remote) (avg_over_time(gateway_upstream_paused{ {{- $ours -}} }[10m])) > 0.5
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "Requests to {{`{{ $labels.ecosystem }}/{{ $labels.remote }}`}} are paused, so only what is cached can be served."}
        - alert: PackageGatewayRemoteSlow
          expr: >-
            histogram_quantile(0.9, sum by (le, ecosystem, remote) (rate(gateway_upstream_response_seconds_bucket{ {{- $ours -}} }[5m]))) > 2.5
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "{{`{{ $labels.ecosystem }}/{{ $labels.remote }}`}} takes over 2.5 s to answer one request in ten."}
        - alert: PackageGatewayNearMemoryLimit
          expr: gateway_memory_resident_bytes{ {{- $ours -}} } / (gateway_memory_limit_bytes{ {{- $ours -}} } > 0) > 0.9
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "{{`{{ $labels.pod }}`}} uses over 90% of its memory limit. Raise the limit, or lower MEMORY_BUDGET_MB."}
        - alert: PackageGatewayWaitingForMemory
          expr: min_over_time(gateway_memory_waiting_jobs{ {{- $ours -}} }[5m]) > 0
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "Large documents queue for memory on {{`{{ $labels.pod }}`}}. Raise its limit, or add pods."}
        - alert: PackageGatewayCutOffFromDatabase
          expr: gateway_snapshot_age_seconds{ {{- $ours -}} } > 120
          labels: {severity: warning}
          annotations: {summary: "{{`{{ $labels.pod }}`}} does not see policy changes or revocations."}
        - alert: PackageGatewayReplicaOutOfDate
          expr: gateway_replica_out_of_date{ {{- $ours -}} } == 1
          for: 1m
          labels: {severity: critical}
          annotations: {summary: "{{`{{ $labels.pod }}`}} has stopped deciding, because its rules are out of date."}
        - alert: PackageGatewayUnreadableRecord
          expr: max by (kind) (gateway_unreadable_records{ {{- $ours -}} }) > 0
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "A stored {{`{{ $labels.kind }}`}} is unreadable and fails closed. Finish the upgrade, or replace or delete it."}
        - alert: PackageGatewayFeedFailing
          expr: max by (feed) (gateway_feed_failing{ {{- $ours -}} }) == 1
          for: 3h
          labels: {severity: warning}
          annotations: {summary: "The feed {{`{{ $labels.feed }}`}} does not sync; policies that need it will answer 503."}
        - alert: PackageGatewayLosingLedgerEntries
          expr: increase(gateway_ledger_dropped_total{ {{- $ours -}} }[10m]) > 0
          labels: {severity: critical}
          annotations: {summary: "{{`{{ $labels.pod }}`}} has dropped decisions from the ledger."}
        {{- end }}
        - alert: PackageGatewayOperatorDown
          expr: absent(gateway_operator_leader{ {{- $ours -}} } == 1)
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "No operator leads, so manifests have no effect."}
        - alert: PackageGatewayManifestNotReady
          expr: max by (kind) (gateway_operator_objects_not_ready{ {{- $ours -}} }) > 0
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "A {{`{{ $labels.kind }}`}} is not ready: kubectl get package-gateway -A -o wide"}
{{- end }}
