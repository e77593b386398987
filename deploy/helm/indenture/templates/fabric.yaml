{{- if and .Values.ledger.enabled .Values.fabric.tlsSecrets }}
{{- $executor := list . "executor" }}
# Apart from the executors' own Service, so that exposing it exposes no API.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-fabric
  labels: {{- include "indenture.selector" $executor | nindent 4 }}
spec:
  type: {{ .Values.fabric.serviceType }}
  selector: {{- include "indenture.selector" $executor | nindent 4 }}
  ports: [{name: fabric, port: 7051, targetPort: 7051}]
{{- end }}
