# docs/guides/kubernetes.md explains how to install. The chart makes no key and no database.

# The image that the Dockerfile builds, as REPOSITORY:TAG or REPOSITORY@DIGEST. Required.
image: ""
# A Secret of the type kubernetes.io/dockerconfigjson that can read that image and the contracts' images.
registrySecret: ""

# Lets the executors begin a ledger on an empty database. Set it for the first installation only.
newLedger: false

# The names of Secrets that exist. `indenture make-keys` makes the files of all but the first.
secrets:
  database: database # has url
  services: services # has service.token
  executor: executor # has the executor's keys
  copier: copier # has copier.pem and copier.secret

# A Job that deploys the bundled contracts and enrols the copier, after each installation and upgrade.
setup:
  # A Secret with admin.key and admin.pem. Without it there is no Job, and you run those commands yourself.
  secret: ""
  # Credentials that can push to contracts.imageRepository. Default: registrySecret.
  pushSecret: ""

contracts:
  # Where the bundled contracts' images are kept, such as registry.example/team.
  imageRepository: ""
  # The namespace of the contracts' pods, which must hold nothing else. Default: NAMESPACE-RELEASE-contracts.
  namespace: ""
  # If this is off, label the namespace yourself with pod-security.kubernetes.io/enforce=restricted.
  createNamespace: true
  # A RuntimeClass, for gVisor or for nodes that run only contracts.
  runtimeClass: ""

# Off for a member that runs only a validator. See values-validator.yaml.
ledger:
  enabled: true

# Each service's settings are variables from docs/reference/settings.md, such as INDENTURE_MAX_ATTEMPTS: "5".
gateway:
  replicas: 2
  resources: {requests: {cpu: 100m, memory: 64Mi}}
  settings: {}
registry:
  replicas: 2
  resources: {requests: {cpu: 100m, memory: 64Mi}}
  settings: {}
# One executor is active, and the others stand by.
executor:
  replicas: 2
  resources: {requests: {cpu: 500m, memory: 256Mi}}
  settings: {}
events:
  replicas: 2
  resources: {requests: {cpu: 100m, memory: 128Mi}}
  settings: {}
# 0 replicas do without copy trading.
copier:
  replicas: 2
  resources: {requests: {cpu: 50m, memory: 64Mi}}
  settings: {}

# The Fabric Gateway, for Hyperledger Fabric's applications, on port 7051 of the Service RELEASE-fabric.
fabric:
  # Secrets with tls.crt and tls.key, or with a peer's server.crt and server.key. Without any it is off.
  tlsSecrets: []
  # The executors end TLS themselves, so a load balancer must pass TCP through.
  serviceType: ClusterIP

validator:
  enabled: false
  # The address of the ledger to follow, its id from GET /v1/ledger, and this validator's account there.
  executorURL: ""
  ledgerID: ""
  account: ""
  # A Secret with validator.pem, and with url for a database of the validator's own.
  secret: validator
  resources: {requests: {cpu: 500m, memory: 256Mi}}
  settings: {}

# Each executor and validator keeps its newest checkpoint on a volume, by which it refuses an older database.
checkpoints:
  storageClass: ""
  size: 1Gi

# How long a pod goes on serving once it is to stop. Raise it if your load balancer is slower to drop a pod.
drainSeconds: 10

# For all services.
settings: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
# For files such as a private certificate authority, or the list of OpenID Connect providers.
extraVolumes: []
extraVolumeMounts: []

ingress:
  enabled: false
  className: ""
  host: ""
  # A Secret with the certificate. API keys travel in a header, so it is required unless tlsElsewhere is set.
  tlsSecret: ""
  # Set this if a load balancer before the ingress ends TLS.
  tlsElsewhere: false
  # ingress-nginx would otherwise refuse a body above 1 MiB, and cut off a call that waits for a whole minute.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 8m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "120"

monitoring:
  # A PodMonitor and the alerts as a PrometheusRule, for the Prometheus Operator.
  prometheus: false
  # The dashboard, as a ConfigMap for Grafana's sidecar.
  grafana: false
  labels: {}
