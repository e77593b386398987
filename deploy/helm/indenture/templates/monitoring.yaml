{{- $labels := merge (include "indenture.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.prometheus }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {{- include "indenture.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      # The alerts compare the services of one job, whose name begins with indenture.
      relabelings: [{targetLabel: job, replacement: indenture/{{ .Release.Namespace }}/{{ .Release.Name }}}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "files/alerts.yml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.grafana }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  labels: {{ merge (dict "grafana_dashboard" "1") $labels | toJson }}
data:
  indenture.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
