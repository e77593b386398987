{{- range $name := include "indenture.services" . | fromJsonArray }}
{{- $service := list $ $name }}
{{- $fullName := printf "%s-%s" $.Release.Name $name }}
{{- $replicas := dig "replicas" 1 (get $.Values $name) | int }}
{{- $keepsCheckpoint := has $name (list "executor" "validator") }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $fullName }}
  labels: {{- include "indenture.selector" $service | nindent 4 }}
spec:
  selector: {{- include "indenture.selector" $service | nindent 4 }}
  ports: [{name: http, port: 8420, targetPort: 8420}]
---
apiVersion: apps/v1
kind: {{ $keepsCheckpoint | ternary "StatefulSet" "Deployment" }}
metadata:
  name: {{ $fullName }}
  labels: {{- include "indenture.selector" $service | nindent 4 }}
spec:
  replicas: {{ $replicas }}
  selector:
    matchLabels: {{- include "indenture.selector" $service | nindent 6 }}
  # A new pod must be in every node's routes, and a standby have the checkpoint, before the next pod stops.
  # Some versions ignore this in a Parallel StatefulSet, where the drain gives that time.
  minReadySeconds: 5
  {{- if $keepsCheckpoint }}
  serviceName: {{ $fullName }}
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: {name: checkpoints}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.checkpoints.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: {requests: {storage: {{ quote $.Values.checkpoints.size }}}}
  {{- else }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  {{- end }}
  template: {{- include "indenture.pod" $service | nindent 4 }}
{{- if gt $replicas 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $fullName }}
  labels: {{- include "indenture.selector" $service | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "indenture.selector" $service | nindent 6 }}
{{- end }}
{{- end }}
