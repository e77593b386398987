{{- if and .Values.ledger.enabled .Values.setup.secret }}
{{- $login := .Values.setup.pushSecret | default .Values.registrySecret }}
{{- $env := dict "INDENTURE_URL" (printf "http://%s-gateway:8420" .Release.Name) "DOCKER_CONFIG" "/registry-login"
      "INDENTURE_KEY_FILE" "/secrets/owner/admin.key" "INDENTURE_SIGNING_KEY" "/secrets/owner/admin.pem" }}
{{- $steps := list (list "ready" "--wait" "5m") (list "bundled" "deploy" "--push" .Values.contracts.imageRepository) }}
{{- if .Values.copier.replicas }}{{ $steps = append $steps (list "copier" "enrol") }}{{ end }}
# Each step does only what has not been done.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-setup
  labels: {{- include "indenture.selector" (list . "setup") | nindent 4 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    metadata:
      labels: {{- include "indenture.selector" (list . "setup") | nindent 8 }}
    spec:
      {{- include "indenture.podBasics" . | nindent 6 }}
      automountServiceAccountToken: false
      restartPolicy: OnFailure
      {{- range $field, $commands := dict "initContainers" (initial $steps) "containers" (list (last $steps)) }}
      {{ $field }}:
        {{- range $commands }}
        - name: {{ first . }}
          {{- include "indenture.containerBasics" $ | nindent 10 }}
          args: {{ toJson . }}
          env: {{- include "indenture.env" (merge (dict) $env $.Values.settings) | trim | nindent 12 }}
          resources: {requests: {cpu: 100m, memory: 64Mi}}
          volumeMounts:
            - {name: owner, mountPath: /secrets/owner, readOnly: true}
            {{- if $login }}
            - {name: registry-login, mountPath: /registry-login, readOnly: true}
            {{- end }}
            {{- range $.Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
        {{- end }}
      {{- end }}
      volumes:
        - name: owner
          secret:
            secretName: {{ quote .Values.setup.secret }}
            defaultMode: 0440
            items: [{key: admin.key, path: admin.key}, {key: admin.pem, path: admin.pem}]
        {{- with $login }}
        {{- include "indenture.loginVolume" . | nindent 8 }}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
