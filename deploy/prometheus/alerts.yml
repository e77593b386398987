# docs/guides/operations.md says what to do about each alert. Validators export the executor's metrics too,
# under service="validator".
groups:
  - name: indenture
    rules:
      - alert: IndentureServiceDown
        expr: up{job=~"indenture.*"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      # A breaker that tries again and fails goes to and fro between its two other states.
      - alert: IndentureBreakerOpen
        expr: max by (job, contract) (indenture_executor_breaker_state{service="executor"}) > 0
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "The circuit breaker of {{ $labels.contract }} is open, so its calls wait."

      - alert: IndentureQuorumMissing
        expr: max by (job) (indenture_executor_awaiting_quorum{service="executor"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} guarded calls wait for validators that do not vote."

      # A validator's own target may be another member's, or vanish with its container.
      - alert: IndentureValidatorDown
        expr: max by (job) (indenture_executor_validators_absent{service="executor"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of the validators have stopped asking for ballots."

      - alert: IndentureRuntimeDown
        expr: indenture_executor_runtime_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.service }} at {{ $labels.instance }} cannot start containers."

      # The lags are in time and not in blocks, since a block may take a millisecond or a day to come.
      - alert: IndentureFinalityLag
        expr: >
          max by (job) (indenture_executor_irreversible_block{service="executor"})
          < max by (job) (indenture_executor_head_block{service="executor"} offset 1m)
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Blocks after {{ $value }} have lacked the validators' signatures for over a minute."

      - alert: IndentureValidatorLag
        expr: >
          indenture_executor_head_block{service="validator"}
          < on (job) group_left max by (job) (indenture_executor_head_block{service="executor"} offset 1m)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The validator at {{ $labels.instance }} is over a minute behind, at block {{ $value }}."

      - alert: IndentureFeedLag
        expr: >
          indenture_events_head_block
          < on (job) group_left max by (job) (indenture_executor_head_block{service="executor"} offset 1m)
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "The feed at {{ $labels.instance }} is over a minute behind, at block {{ $value }}."

      - alert: IndentureReportsLag
        expr: >
          min by (job, instance, service) (indenture_executor_reports_block)
          < max by (job, instance, service) (indenture_executor_head_block offset 1m)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The reports at {{ $labels.instance }} are over a minute behind, at block {{ $value }}."

      - alert: IndentureReportsFailing
        expr: sum by (job, instance) (increase(indenture_executor_reports_failures_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A table for reports at {{ $labels.instance }} cannot be written."

      - alert: IndentureScheduleLate
        expr: max by (job) (indenture_executor_schedule_delay_seconds{service="executor"}) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A scheduled action has been due for {{ $value }} seconds, and has not run."

      - alert: IndentureProviderDown
        expr: max by (job) (indenture_oidc_providers_down) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The keys of an OpenID Connect provider cannot be fetched."

      - alert: IndentureOldLocks
        expr: max by (job) (indenture_executor_locks_old{service="executor"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} locks have been held for more than five minutes."

      - alert: IndentureQuotaNearlyFull
        expr: max by (job) (indenture_executor_fullest_quota_ratio{service="executor"}) > 0.9
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "An account has stored {{ $value | humanizePercentage }} of its quota."

      - alert: IndentureCopierDrift
        expr: sum by (job, venue) (indenture_copier_drift_positions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} positions on the venue {{ $labels.venue }} are still open after their leader's exit."
