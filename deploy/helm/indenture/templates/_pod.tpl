{{/* The pod of one service. It takes a list of the root and the service's name. */}}
{{- define "indenture.pod" -}}
{{- $root := first . }}{{ $name := last . }}{{ $values := $root.Values }}{{ $own := get $values $name -}}
{{- $release := $root.Release.Name -}}
{{- $runsContracts := has $name (list "executor" "validator") -}}
{{- $readsImages := and $values.registrySecret (or $runsContracts (eq $name "registry")) -}}

{{/* $secrets maps folders under /secrets to the Secrets that they show. A service gets only its own. */}}
{{- $secrets := dict -}}
{{- $env := dict "INDENTURE_LISTEN" ":8420" "INDENTURE_METRICS_LISTEN" ":9420"
      "INDENTURE_DRAIN" (printf "%ds" (int $values.drainSeconds)) -}}
{{- if ne $name "executor" -}}
  {{- $_ := set $env "INDENTURE_EXECUTOR_URL" (printf "http://%s-executor:8420" $release) -}}
{{- end -}}
{{- if eq $name "gateway" -}}
  {{- $_ := set $env "INDENTURE_REGISTRY_URL" (printf "http://%s-registry:8420" $release) -}}
  {{- $_ := set $env "INDENTURE_EVENTS_URL" (printf "http://%s-events:8420" $release) -}}
{{- else if eq $name "validator" -}}
  {{- $_ := set $secrets "validator" $own.secret -}}
  {{- if or $own.executorURL (not $values.ledger.enabled) -}}
    {{- $_ := set $env "INDENTURE_EXECUTOR_URL" (required "set validator.executorURL" $own.executorURL) -}}
  {{- end -}}
  {{- $_ := set $env "INDENTURE_LEDGER_ID" (required "set validator.ledgerID" $own.ledgerID) -}}
  {{- $_ := set $env "INDENTURE_ACCOUNT" (required "set validator.account" $own.account) -}}
  {{- $_ := set $env "INDENTURE_VALIDATOR_KEY" "/secrets/validator/validator.pem" -}}
  {{- $_ := set $env "INDENTURE_DATABASE_URL_FILE" "/secrets/validator/url" -}}
{{- else -}}
  {{- $secrets = pick $values.secrets "database" "services" $name -}}
  {{- $_ := set $env "INDENTURE_DATABASE_URL_FILE" "/secrets/database/url" -}}
  {{- $_ := set $env "INDENTURE_SERVICE_TOKEN_FILE" "/secrets/services/service.token" -}}
  {{- if hasKey $secrets $name }}{{ $_ := set $env "INDENTURE_KEYS_DIR" (printf "/secrets/%s" $name) }}{{ end -}}
{{- end -}}
{{- if eq $name "executor" -}}
  {{- $_ := set $env "INDENTURE_ADVERTISE_URL" "http://$(INDENTURE_POD_IP):8420" -}}
  {{- $_ := set $env "INDENTURE_NEW_LEDGER" $values.newLedger -}}
  {{- $folders := list -}}
  {{- range $i, $secret := $values.fabric.tlsSecrets -}}
    {{- $_ := set $secrets (printf "fabric-tls-%d" $i) $secret -}}
    {{- $folders = append $folders (printf "/secrets/fabric-tls-%d" $i) -}}
  {{- end -}}
  {{- if $folders -}}
    {{- $_ := set $env "INDENTURE_FABRIC_LISTEN" ":7051" -}}
    {{- $_ := set $env "INDENTURE_FABRIC_TLS" (join "," $folders) -}}
  {{- end -}}
{{- end -}}
{{- if $runsContracts -}}
  {{- $_ := set $env "INDENTURE_CHECKPOINT_DIR" "/checkpoints" -}}
  {{- $_ := set $env "INDENTURE_CONTRACT_NAMESPACE" (include "indenture.contractNamespace" $root) -}}
  {{- $_ := set $env "INDENTURE_LAUNCHER_IMAGE" (include "indenture.image" $root) -}}
  {{- with $values.contracts.runtimeClass }}{{ $_ := set $env "INDENTURE_CONTRACT_RUNTIME_CLASS" . }}{{ end -}}
{{- end -}}
{{- if or $runsContracts (eq $name "registry") -}}
  {{- $_ := set $env "INDENTURE_IMAGE_REPOSITORY" (required "set contracts.imageRepository to where the bundled contracts' images are kept" $values.contracts.imageRepository) -}}
{{- end -}}
{{- if $readsImages }}{{ $_ := set $env "DOCKER_CONFIG" "/registry-login" }}{{ end -}}
{{- range $given := list $values.settings $own.settings -}}
  {{- range $variable, $value := $given }}{{ $_ := set $env $variable $value }}{{ end -}}
{{- end -}}

metadata:
  labels: {{- include "indenture.selector" . | nindent 4 }}
  annotations: {{ toJson $values.podAnnotations }}
spec:
  {{- include "indenture.podBasics" $root | nindent 2 }}
  {{- if $runsContracts }}
  serviceAccountName: {{ $release }}-runner
  {{- end }}
  automountServiceAccountToken: {{ $runsContracts }}
  # After the drain, a service answers the writes under way and removes its contracts' pods.
  terminationGracePeriodSeconds: {{ add $values.drainSeconds 30 }}
  topologySpreadConstraints:
    {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "indenture.selector" $ | nindent 10 }}
    {{- end }}
  containers:
    - name: {{ $name }}
      {{- include "indenture.containerBasics" $root | nindent 6 }}
      args:
        - serve
        - {{ $name }}
        {{- if eq $name "gateway" }}
        - --copier-url={{ if $values.copier.replicas }}http://{{ $release }}-copier:8420{{ end }}
        {{- end }}
      env:
        {{- if $runsContracts }}
        - {name: INDENTURE_POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        {{- end }}
        {{- include "indenture.env" $env | trim | nindent 8 }}
      ports:
        - {name: api, containerPort: 8420}
        - {name: metrics, containerPort: 9420}
        {{- if and (eq $name "executor") $values.fabric.tlsSecrets }}
        - {name: fabric, containerPort: 7051}
        {{- end }}
      livenessProbe:
        httpGet: {path: /healthz, port: 9420}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        {{- /* The gateway's /readyz fails with any one service, and the others must stay within reach. */}}
        httpGet: {path: {{ eq $name "gateway" | ternary "/healthz" "/readyz" }}, port: 9420}
        periodSeconds: 3
        timeoutSeconds: 4
        failureThreshold: 6
      resources: {{ toJson $own.resources }}
      volumeMounts:
        {{- range $folder, $_ := $secrets }}
        - {name: {{ $folder }}, mountPath: /secrets/{{ $folder }}, readOnly: true}
        {{- end }}
        {{- if $readsImages }}
        - {name: registry-login, mountPath: /registry-login, readOnly: true}
        {{- end }}
        {{- if $runsContracts }}
        - {name: checkpoints, mountPath: /checkpoints}
        {{- end }}
        {{- range $values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    {{- range $folder, $secret := $secrets }}
    - {name: {{ $folder }}, secret: {secretName: {{ quote $secret }}, defaultMode: 0440}}
    {{- end }}
    {{- if $readsImages }}
    {{- include "indenture.loginVolume" $values.registrySecret | nindent 4 }}
    {{- end }}
    {{- range $values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end -}}
