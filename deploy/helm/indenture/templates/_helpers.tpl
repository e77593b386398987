{{/* The services of this release, as a JSON array. */}}
{{- define "indenture.services" -}}
{{- /* The API takes a StatefulSet whose name has over 52 characters, but none of its pods. */ -}}
{{- if gt (len .Release.Name) 42 }}{{ fail "the release's name may have at most 42 characters" }}{{ end -}}
{{- $names := list -}}
{{- if .Values.ledger.enabled -}}
  {{- $names = list "gateway" "registry" "executor" "events" -}}
  {{- if .Values.copier.replicas }}{{ $names = append $names "copier" }}{{ end -}}
{{- end -}}
{{- if .Values.validator.enabled }}{{ $names = append $names "validator" }}{{ end -}}
{{- if not $names }}{{ fail "enable ledger, validator or both" }}{{ end -}}
{{- toJson $names -}}
{{- end -}}

{{- define "indenture.image" -}}
{{- required "set image to the image that the Dockerfile builds" .Values.image -}}
{{- end -}}

{{- define "indenture.contractNamespace" -}}
{{- $stem := list .Release.Namespace .Release.Name | uniq | join "-" | trunc 53 | trimSuffix "-" -}}
{{- $name := .Values.contracts.namespace | default (printf "%s-contracts" $stem) -}}
{{- if eq $name .Release.Namespace }}{{ fail "contracts.namespace must not be the release's own" }}{{ end -}}
{{- $name -}}
{{- end -}}

{{- define "indenture.labels" -}}
app.kubernetes.io/name: indenture
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The labels of one service. It takes a list of the root and the service's name. */}}
{{- define "indenture.selector" -}}
{{ include "indenture.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* What all of the release's own pods have in common. They meet the Pod Security level restricted. */}}
{{- define "indenture.podBasics" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65534
  runAsGroup: 65534
  fsGroup: 65534
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.registrySecret }}
imagePullSecrets: [{name: {{ quote . }}}]
{{- end }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end -}}

{{- define "indenture.containerBasics" -}}
image: {{ include "indenture.image" . | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{/* A volume that shows a Secret of registry credentials as Docker's config. */}}
{{- define "indenture.loginVolume" -}}
- name: registry-login
  secret:
    secretName: {{ quote . }}
    defaultMode: 0440
    items: [{key: .dockerconfigjson, path: config.json}]
{{- end -}}

{{/* A map of variables as a container's env. Helm reads a large number as a float, which toJson prints whole. */}}
{{- define "indenture.env" -}}
{{- range $name, $value := . }}
- {name: {{ quote $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
{{- end }}
{{- end -}}
