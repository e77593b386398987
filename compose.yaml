# Postgres and the services as containers, behind one port on loopback. docs/guides/operations.md explains it.
#
#   docker compose up -d
#   docker compose exec executor indenture admin-key
#
# The profiles are nats, validators and monitoring: list yours in .env, as COMPOSE_PROFILES.
# docs/guides/backup.md explains the service backup.

x-indenture: &indenture
  image: ${INDENTURE_IMAGE:-indenture.local/indenture}
  pull_policy: never # the step secrets builds it
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  logging: &logging
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-service: &service
  <<: *indenture
  restart: unless-stopped
  stop_grace_period: 30s
  healthcheck:
    test: [CMD, indenture, ready, --url, "http://127.0.0.1:8420"]
    interval: 5s
    timeout: 15s
    start_period: 5m

x-settings: &settings
  INDENTURE_LISTEN: 0.0.0.0:8420
  INDENTURE_LOG_LEVEL: ${INDENTURE_LOG_LEVEL:-info}
  INDENTURE_EXECUTOR_URL: http://executor:8420
  INDENTURE_ACCEPT_LOSS: ${INDENTURE_ACCEPT_LOSS:-}

x-secret-settings: &secret-settings
  <<: *settings
  INDENTURE_DATABASE_URL_FILE: /secrets/database.url
  INDENTURE_SERVICE_TOKEN_FILE: /secrets/service.token

# The engine's socket makes a container root on this machine, whichever user it runs as.
x-engine: &engine ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock

# SELinux keeps a container that has a label from that socket.
x-unlabelled: &unlabelled [no-new-privileges, label=disable]

# A contract's container gets its socket from a volume, which the executor finds by its own id.
x-contract-settings: &contract-settings
  INDENTURE_OWN_CONTAINER_FILE: /etc/hostname
  INDENTURE_SOCKET_DIR: /sockets

# A step runs at every `up`, does what has not been done yet, and ends.
x-step: &step
  <<: *indenture
  user: "0"
  environment: &as-admin
    INDENTURE_URL: http://executor:8420
    INDENTURE_KEY_FILE: /keys/admin.key
    INDENTURE_SIGNING_KEY: /owner/admin.pem

x-validator: &validator
  <<: *service
  profiles: [validators]
  user: "0"
  security_opt: *unlabelled
  environment:
    <<: [*settings, *contract-settings]
    INDENTURE_METRICS_LISTEN: 0.0.0.0:9425
    INDENTURE_DATABASE_URL_FILE: /validator/database.url
    INDENTURE_LEDGER_ID_FILE: /validator/ledger.id
    INDENTURE_VALIDATOR_KEY: /validator/validator.pem
    INDENTURE_CHECKPOINT_DIR: /checkpoints
  networks: {default: {aliases: [validator]}}
  depends_on: {enrol-validators: {condition: service_completed_successfully}}

services:
  secrets:
    <<: *step
    build:
      context: .
      args: {GO_IMAGE: "${GO_IMAGE:-golang:1.26}"}
    command: [compose, secrets, /secrets, /nats]
    environment: {}
    network_mode: none
    volumes: [secrets:/secrets, nats-secrets:/nats]

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    restart: unless-stopped
    logging: *logging
    shm_size: 256m
    command: [postgres, -c, "shared_buffers=${POSTGRES_SHARED_BUFFERS:-512MB}", -c, max_wal_size=8GB]
    environment:
      PGDATA: /var/lib/postgresql/data # from version 18 the image has another default
      POSTGRES_USER: indenture
      POSTGRES_PASSWORD_FILE: /secrets/postgres.password
    volumes: [postgres:/var/lib/postgresql/data, secrets:/secrets:ro]
    healthcheck:
      # Over TCP, since the server that prepares a new volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=indenture]
      interval: 3s
      start_period: 5m
    depends_on: {secrets: {condition: service_completed_successfully}}

  # The keys that can replace validators go to a volume that the executor does not mount.
  take-keys:
    <<: *step
    command: [take-keys, /owner, --keys-dir, /keys]
    environment: {}
    network_mode: none
    volumes: [keys:/keys, owner-keys:/owner]
    depends_on: {secrets: {condition: service_completed_successfully}}

  executor:
    <<: *service
    command: [serve, executor]
    security_opt: *unlabelled
    user: "0"
    environment:
      <<: [*secret-settings, *contract-settings]
      INDENTURE_METRICS_LISTEN: 0.0.0.0:9422
      INDENTURE_KEYS_DIR: /keys
      INDENTURE_ADVERTISE_URL: http://executor:8420
    volumes: [secrets:/secrets:ro, keys:/keys, sockets:/sockets, *engine]
    depends_on:
      postgres: {condition: service_healthy}
      take-keys: {condition: service_completed_successfully}

  deploy-contracts:
    <<: *step
    command: [bundled, deploy]
    security_opt: *unlabelled
    volumes: [keys:/keys:ro, owner-keys:/owner:ro, *engine]
    depends_on: {executor: {condition: service_healthy}}

  registry:
    <<: *service
    command: [serve, registry]
    security_opt: *unlabelled
    user: "0"
    environment:
      <<: *secret-settings
      INDENTURE_METRICS_LISTEN: 0.0.0.0:9421
    volumes: [secrets:/secrets:ro, *engine]
    depends_on: {executor: {condition: service_healthy}}

  events:
    <<: *service
    command: [serve, events]
    environment:
      <<: *secret-settings
      INDENTURE_METRICS_LISTEN: 0.0.0.0:9423
      INDENTURE_NATS_URL_FILE: /nats/nats.url
    volumes: [secrets:/secrets:ro, nats-secrets:/nats:ro]
    depends_on: {executor: {condition: service_healthy}}

  copier:
    <<: *service
    command: [serve, copier]
    environment:
      <<: *secret-settings
      INDENTURE_METRICS_LISTEN: 0.0.0.0:9424
      INDENTURE_KEYS_DIR: /copier
      INDENTURE_HYPERLIQUID: ${INDENTURE_HYPERLIQUID:-off}
      INDENTURE_EVM_URL:
      INDENTURE_EVM_ROUTER:
      INDENTURE_EVM_QUOTE:
      INDENTURE_EVM_TOKENS:
      INDENTURE_EVM_FINALITY:
      INDENTURE_EVM_RATE:
      INDENTURE_EVM_BLOCK_RANGE:
      INDENTURE_EVM_SLIPPAGE_BPS:
    volumes: [secrets:/secrets:ro, copier-keys:/copier]
    depends_on: {executor: {condition: service_healthy}}

  gateway:
    <<: *service
    command: [serve, gateway]
    environment:
      <<: *settings
      INDENTURE_METRICS_LISTEN: 0.0.0.0:9420
      INDENTURE_REGISTRY_URL: http://registry:8420
      INDENTURE_EVENTS_URL: http://events:8420
      INDENTURE_COPIER_URL: http://copier:8420
      INDENTURE_CORS_ORIGINS: ${INDENTURE_CORS_ORIGINS:-}
    ports: ["127.0.0.1:${INDENTURE_PORT:-8420}:8420"]
    depends_on: {deploy-contracts: {condition: service_completed_successfully}}

  enrol-copier:
    <<: *step
    command: [copier, enrol, --url, "http://gateway:8420"]
    volumes: [keys:/keys:ro, owner-keys:/owner:ro]
    depends_on: {gateway: {condition: service_healthy}}

  nats:
    profiles: [nats]
    image: ${NATS_IMAGE:-nats:2}
    restart: unless-stopped
    logging: *logging
    command: [--config, /nats/nats.conf, --jetstream, --store_dir, /data]
    volumes: [nats-secrets:/nats:ro, nats:/data]
    ports: ["127.0.0.1:${NATS_PORT:-4222}:4222"]
    depends_on: {secrets: {condition: service_completed_successfully}}

  enrol-validators:
    <<: *step
    profiles: [validators]
    command: [compose, validators, /validator1, /validator2, /validator3, /validator4]
    environment:
      <<: *as-admin
      INDENTURE_DATABASE_URL_FILE: /secrets/database.url
    volumes:
      - keys:/keys:ro
      - owner-keys:/owner:ro
      - secrets:/secrets:ro
      - validator1:/validator1
      - validator2:/validator2
      - validator3:/validator3
      - validator4:/validator4
    depends_on: {executor: {condition: service_healthy}}

  validator1:
    <<: *validator
    command: [serve, validator, --account, validator1]
    volumes: [validator1:/validator:ro, checkpoints:/checkpoints, sockets:/sockets, *engine]

  validator2:
    <<: *validator
    command: [serve, validator, --account, validator2]
    volumes: [validator2:/validator:ro, checkpoints:/checkpoints, sockets:/sockets, *engine]

  validator3:
    <<: *validator
    command: [serve, validator, --account, validator3]
    volumes: [validator3:/validator:ro, checkpoints:/checkpoints, sockets:/sockets, *engine]

  validator4:
    <<: *validator
    command: [serve, validator, --account, validator4]
    volumes: [validator4:/validator:ro, checkpoints:/checkpoints, sockets:/sockets, *engine]

  # Gives the bundled contracts the policy majority, which takes the validators' votes.
  guard-contracts:
    <<: *step
    profiles: [validators]
    command: [bundled, deploy]
    security_opt: *unlabelled
    volumes: [keys:/keys:ro, owner-keys:/owner:ro, *engine]
    depends_on:
      deploy-contracts: {condition: service_completed_successfully}
      enrol-validators: {condition: service_completed_successfully}

  # For `docker compose run`, with the commands backup and restore.
  backup:
    <<: *step
    profiles: [backup]
    command: [backup, --help]
    security_opt: *unlabelled
    cap_add: [CHOWN, DAC_OVERRIDE] # the copier's keys are another user's
    logging: {driver: none} # its output is the backup
    environment:
      INDENTURE_DATABASE_URL_FILE: /secrets/database.url
      INDENTURE_KEYS_DIR: /keys
      INDENTURE_COPIER_KEYS_DIR: /copier
      INDENTURE_OWNER_KEYS_DIR: /owner
    volumes:
      - secrets:/secrets:ro
      - keys:/keys
      - owner-keys:/owner:ro
      - copier-keys:/copier
      - validator1:/keys/validators/validator1
      - validator2:/keys/validators/validator2
      - validator3:/keys/validators/validator3
      - validator4:/keys/validators/validator4
      - /tmp
      - *engine
    depends_on: {postgres: {condition: service_healthy}}

  prometheus:
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    restart: unless-stopped
    logging: *logging
    volumes: ["./deploy/prometheus:/etc/prometheus:ro,z", prometheus:/prometheus]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]

  grafana:
    profiles: [monitoring]
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.1.0}
    restart: unless-stopped
    logging: *logging
    # All that it shows comes from files, so it has viewers only, and no password.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/indenture.json
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro,z
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro,z
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]

volumes:
  postgres:
  keys:
  owner-keys:
  checkpoints:
  secrets:
  copier-keys:
  sockets:
  nats:
  nats-secrets:
  validator1:
  validator2:
  validator3:
  validator4:
  prometheus:
