# For `promtool test rules`. Each rule is shown silent on a healthy ledger, firing, and over.
rule_files: [alerts.yml]
evaluation_interval: 30s

tests:
  - name: service down
    interval: 1m
    input_series:
      - {series: 'up{job="indenture", instance="events:9423"}', values: 1 1 0 0 0 1}
      - {series: 'up{job="other", instance="other:1"}', values: 0x5}
    alert_rule_test:
      - {alertname: IndentureServiceDown, eval_time: 2m}
      - alertname: IndentureServiceDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: indenture, instance: "events:9423"}
            exp_annotations: {summary: "events:9423 does not answer."}
      - {alertname: IndentureServiceDown, eval_time: 5m}

  - name: a breaker's failed trial does not clear its alert
    interval: 1m
    input_series:
      - {series: 'indenture_executor_breaker_state{job="indenture", service="executor", contract="escrow"}', values: 0 1 2 1 0}
      - {series: 'indenture_executor_breaker_state{job="indenture", service="executor", contract="token"}', values: 0x4}
    alert_rule_test:
      - {alertname: IndentureBreakerOpen, eval_time: 1m}
      - alertname: IndentureBreakerOpen
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: indenture, contract: escrow}
            exp_annotations: {summary: "The circuit breaker of escrow is open, so its calls wait."}
      - {alertname: IndentureBreakerOpen, eval_time: 4m}

  - name: a provider is down
    interval: 1m
    input_series:
      - {series: 'indenture_oidc_providers_down{job="indenture", service="executor"}', values: 0 1x11 0}
    alert_rule_test:
      - {alertname: IndentureProviderDown, eval_time: 9m}
      - alertname: IndentureProviderDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: indenture}
            exp_annotations: {summary: "The keys of an OpenID Connect provider cannot be fetched."}
      - {alertname: IndentureProviderDown, eval_time: 13m}

  - name: reports fall behind, and fail
    interval: 1m
    input_series:
      - {series: 'indenture_executor_head_block{job="indenture", service="executor", instance="a"}', values: 1000+1000x20}
      - {series: 'indenture_executor_reports_block{job="indenture", service="executor", instance="a", part="history"}', values: 900+1000x20}
      - {series: 'indenture_executor_reports_block{job="indenture", service="executor", instance="a", part="collections"}', values: 900+1000x3 3900x8 13900+1000x7}
      - {series: 'indenture_executor_reports_failures_total{job="indenture", service="executor", instance="a", part="collections"}', values: 0x3 60+60x8 540x7}
    alert_rule_test:
      - {alertname: IndentureReportsLag, eval_time: 6m}
      - {alertname: IndentureReportsFailing, eval_time: 6m}
      - alertname: IndentureReportsLag
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: indenture, service: executor, instance: a}
            exp_annotations: {summary: "The reports at a are over a minute behind, at block 3900."}
      - alertname: IndentureReportsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: indenture, instance: a}
            exp_annotations: {summary: "A table for reports at a cannot be written."}
      - {alertname: IndentureReportsLag, eval_time: 16m}
      - {alertname: IndentureReportsFailing, eval_time: 16m}

  - name: missing quorum
    interval: 1m
    input_series:
      - {series: 'indenture_executor_awaiting_quorum{job="indenture", service="executor"}', values: 0 3 0 5 9 12 0}
    alert_rule_test:
      - {alertname: IndentureQuorumMissing, eval_time: 1m30s}
      - alertname: IndentureQuorumMissing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: indenture}
            exp_annotations: {summary: "12 guarded calls wait for validators that do not vote."}
      - {alertname: IndentureQuorumMissing, eval_time: 6m}

  - name: a dead validator is reported although its target vanishes
    interval: 1m
    input_series:
      - {series: 'up{job="indenture", instance="validator:9425"}', values: 1 stale}
      - {series: 'indenture_executor_validators_absent{job="indenture", service="executor"}', values: 0 1 1 0}
    alert_rule_test:
      - {alertname: IndentureValidatorDown, eval_time: 1m}
      - alertname: IndentureValidatorDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: indenture}
            exp_annotations: {summary: "1 of the validators have stopped asking for ballots."}
      - {alertname: IndentureValidatorDown, eval_time: 3m}

  - name: an engine is unreachable
    interval: 1m
    input_series:
      - {series: 'indenture_executor_runtime_up{job="indenture", service="executor", instance="x"}', values: 1x3}
      - {series: 'indenture_executor_runtime_up{job="indenture", service="validator", instance="v1"}', values: 1 0 0 1}
    alert_rule_test:
      - {alertname: IndentureRuntimeDown, eval_time: 1m}
      - alertname: IndentureRuntimeDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: indenture, service: validator, instance: v1}
            exp_annotations: {summary: "The validator at v1 cannot start containers."}
      - {alertname: IndentureRuntimeDown, eval_time: 3m}

  - name: lags are silent while a busy ledger's followers are just behind it
    interval: 1m
    input_series:
      - {series: 'indenture_executor_head_block{job="indenture", service="executor", instance="active"}', values: 1000+1000x20}
      - {series: 'indenture_executor_head_block{job="indenture", service="executor", instance="standby"}', values: 0x20}
      - {series: 'indenture_executor_irreversible_block{job="indenture", service="executor", instance="active"}', values: 950+1000x3 3950x2 6950+1000x14}
      - {series: 'indenture_executor_irreversible_block{job="indenture", service="executor", instance="standby"}', values: 0x20}
      - {series: 'indenture_events_head_block{job="indenture", instance="a"}', values: 990+1000x20}
      - {series: 'indenture_events_head_block{job="indenture", instance="b"}', values: 990+1000x3 3990x2 7990+1000x13}
      - {series: 'indenture_executor_head_block{job="indenture", service="validator", instance="v1"}', values: 980+1000x20}
      - {series: 'indenture_executor_head_block{job="indenture", service="validator", instance="v2"}', values: 980+1000x3 3980x8 13980+1000x7}
    alert_rule_test:
      - {alertname: IndentureFinalityLag, eval_time: 3m}
      - alertname: IndentureFinalityLag
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: indenture}
            exp_annotations: {summary: "Blocks after 3950 have lacked the validators' signatures for over a minute."}
      - {alertname: IndentureFeedLag, eval_time: 3m}
      - alertname: IndentureFeedLag
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: indenture, instance: b}
            exp_annotations: {summary: "The feed at b is over a minute behind, at block 3990."}
      - {alertname: IndentureFeedLag, eval_time: 7m}
      - {alertname: IndentureValidatorLag, eval_time: 6m}
      - alertname: IndentureValidatorLag
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: indenture, service: validator, instance: v2}
            exp_annotations: {summary: "The validator at v2 is over a minute behind, at block 3980."}
      - {alertname: IndentureValidatorLag, eval_time: 13m}

  - name: one block on a quiet ledger is enough for a lag
    interval: 1m
    input_series:
      - {series: 'indenture_executor_head_block{job="indenture", service="executor"}', values: 7 7 8x5}
      - {series: 'indenture_executor_irreversible_block{job="indenture", service="executor"}', values: 7x4 8 8}
    alert_rule_test:
      - {alertname: IndentureFinalityLag, eval_time: 2m}
      - alertname: IndentureFinalityLag
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: indenture}
            exp_annotations: {summary: "Blocks after 7 have lacked the validators' signatures for over a minute."}
      - {alertname: IndentureFinalityLag, eval_time: 5m}

  - name: a scheduled action that stays held is late, and one that runs soon is not
    interval: 1m
    input_series:
      - {series: 'indenture_executor_schedule_delay_seconds{job="indenture", service="executor"}', values: 0 30 90 150 0}
    alert_rule_test:
      - {alertname: IndentureScheduleLate, eval_time: 1m}
      - alertname: IndentureScheduleLate
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: indenture}
            exp_annotations: {summary: "A scheduled action has been due for 150 seconds, and has not run."}
      - {alertname: IndentureScheduleLate, eval_time: 4m}

  - name: old locks are counted once, however many executors see them
    interval: 1m
    input_series:
      - {series: 'indenture_executor_locks_old{job="indenture", service="executor", instance="active"}', values: 0 2 2 0}
      - {series: 'indenture_executor_locks_old{job="indenture", service="executor", instance="standby"}', values: 0 2 2 0}
    alert_rule_test:
      - {alertname: IndentureOldLocks, eval_time: 0m}
      - alertname: IndentureOldLocks
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: indenture}
            exp_annotations: {summary: "2 locks have been held for more than five minutes."}
      - {alertname: IndentureOldLocks, eval_time: 3m}

  - name: a quota is reported before it is full, until it is raised
    interval: 1m
    input_series:
      - {series: 'indenture_executor_fullest_quota_ratio{job="indenture", service="executor"}', values: 0.9 0.95 0.95 0.1}
    alert_rule_test:
      - {alertname: IndentureQuotaNearlyFull, eval_time: 1m}
      - alertname: IndentureQuotaNearlyFull
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: indenture}
            exp_annotations: {summary: "An account has stored 95% of its quota."}
      - {alertname: IndentureQuotaNearlyFull, eval_time: 3m}

  - name: drift adds up over the copier's replicas
    interval: 1m
    input_series:
      - {series: 'indenture_copier_drift_positions{job="indenture", venue="ledger", instance="a"}', values: 0 1 1 0}
      - {series: 'indenture_copier_drift_positions{job="indenture", venue="ledger", instance="b"}', values: 0 2 2 0}
      - {series: 'indenture_copier_drift_positions{job="indenture", venue="hyperliquid", instance="a"}', values: 0x3}
    alert_rule_test:
      - {alertname: IndentureCopierDrift, eval_time: 0m}
      - alertname: IndentureCopierDrift
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: indenture, venue: ledger}
            exp_annotations: {summary: "3 positions on the venue ledger are still open after their leader's exit."}
      - {alertname: IndentureCopierDrift, eval_time: 3m}
