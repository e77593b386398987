# Scrapes the containers of compose.yaml. The rules compare services within a job, so give each
# ledger one job, whose name begins with indenture.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: indenture
    static_configs:
      - targets: [gateway:9420, registry:9421, executor:9422, events:9423, copier:9424]
    # The validators share this name, which has no address unless their profile runs.
    dns_sd_configs:
      - {names: [validator], type: A, port: 9425}
