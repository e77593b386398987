{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "set ingress.host" .host }}
{{- $service := $.Values.ledger.enabled | ternary "gateway" "validator" }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $.Release.Name }}
  labels: {{- include "indenture.labels" $ | nindent 4 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if or .tlsSecret (not .tlsElsewhere) }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ required "set ingress.tlsSecret, or ingress.tlsElsewhere: API keys travel in a header" .tlsSecret | quote }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: {{ $.Release.Name }}-{{ $service }}, port: {name: http}}}
{{- end }}
{{- end }}
