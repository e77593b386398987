{{- $namespace := include "indenture.contractNamespace" . }}
{{- $labels := include "indenture.labels" . }}
{{- if .Values.contracts.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  labels:
    {{- $labels | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
{{- end }}
---
# A contract reaches two ports of the release's executors and validators, and nothing else: not even DNS.
# Each pod checks that port 8432 of the same address is closed before its contract starts.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: contracts
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    {{- range list "executor" "validator" }}
    - ports: [{port: 8430}, {port: 8431}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote $.Release.Namespace }}}
          podSelector:
            matchLabels: {{- include "indenture.selector" (list $ .) | nindent 14 }}
    {{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: contract
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
automountServiceAccountToken: false
{{- with .Values.registrySecret }}
imagePullSecrets: [{name: {{ quote . }}}]
{{- /* A node takes a pull secret only from the pod's own namespace. */}}
{{- with lookup "v1" "Secret" $.Release.Namespace . }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ quote .metadata.name }}
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
type: {{ .type }}
data: {{ toJson .data }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-runner
  labels: {{- $labels | nindent 4 }}
---
# All the rights that an executor or a validator has in the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: runner
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, list, watch, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: runner
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: runner}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}-runner, namespace: {{ quote .Release.Namespace }}}
