# Each alert has an entry of the same name in docs/operations/runbook.md.
groups:
  - name: hopwell-budget
    rules:
      # The share of redirects that may fail, for 99.999%. One machine suits 0.001.
      - record: hopwell:error_budget:ratio
        expr: vector(0.00001)
      - record: hopwell:redirect_errors:ratio_rate5m
        expr: >
          sum(rate(hopwell_http_request_duration_seconds_count{route="redirect", status=~"5.."}[5m]))
          / sum(rate(hopwell_http_request_duration_seconds_count{route="redirect"}[5m]))
      - record: hopwell:redirect_errors:ratio_rate30m
        expr: >
          sum(rate(hopwell_http_request_duration_seconds_count{route="redirect", status=~"5.."}[30m]))
          / sum(rate(hopwell_http_request_duration_seconds_count{route="redirect"}[30m]))
      - record: hopwell:redirect_errors:ratio_rate1h
        expr: >
          sum(rate(hopwell_http_request_duration_seconds_count{route="redirect", status=~"5.."}[1h]))
          / sum(rate(hopwell_http_request_duration_seconds_count{route="redirect"}[1h]))
      - record: hopwell:redirect_errors:ratio_rate6h
        expr: >
          sum(rate(hopwell_http_request_duration_seconds_count{route="redirect", status=~"5.."}[6h]))
          / sum(rate(hopwell_http_request_duration_seconds_count{route="redirect"}[6h]))

  - name: hopwell
    rules:
      - alert: HopwellDown
        expr: up{job=~"hopwell|hopwell-worker"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A node or a worker gives no metrics

      # The short window ends the alert soon after the fault.
      - alert: HopwellErrorBudgetBurnsFast
        expr: >
          hopwell:redirect_errors:ratio_rate1h > 14.4 * scalar(hopwell:error_budget:ratio)
          and hopwell:redirect_errors:ratio_rate5m > 14.4 * scalar(hopwell:error_budget:ratio)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Failed redirects have spent 2% of a month's budget in an hour

      - alert: HopwellErrorBudgetBurnsSlowly
        expr: >
          hopwell:redirect_errors:ratio_rate6h > 6 * scalar(hopwell:error_budget:ratio)
          and hopwell:redirect_errors:ratio_rate30m > 6 * scalar(hopwell:error_budget:ratio)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Failed redirects have spent 5% of a month's budget in six hours

      - alert: HopwellRedirectsAreSlow
        expr: >
          histogram_quantile(0.99,
            sum by (instance, le) (rate(hopwell_http_request_duration_seconds_bucket{route="redirect"}[5m]))) > 0.01
          and sum by (instance) (rate(hopwell_http_request_duration_seconds_count{route="redirect"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The p99 of redirects is over 10 ms

      # Below 100 lookups a second, any store can serve them all.
      - alert: HopwellCacheHitRatioIsLow
        expr: >
          sum by (instance) (rate(hopwell_cache_lookups_total{outcome="hit"}[15m]))
          / (sum by (instance) (rate(hopwell_cache_lookups_total{outcome=~"hit|miss"}[15m])) > 100) < 0.8
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: More than a fifth of the look-ups go to storage

      - alert: HopwellMissRatioIsHigh
        expr: hopwell_miss_ratio > 0.5 and rate(hopwell_unknown_codes_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most visits are to codes that never existed

      - alert: HopwellClicksAreDropped
        expr: increase(hopwell_clicks_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Clicks were lost

      - alert: HopwellClicksAreSpooled
        expr: hopwell_click_spool_depth > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Clicks wait on disk for analytics or Kafka

      - alert: HopwellWorkersLag
        expr: max(hopwell_worker_lag_records{into="analytics"}) > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The workers are more than 1,000 records behind

      - alert: HopwellWorkerFails
        expr: rate(hopwell_worker_failures_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A worker cannot read, write or commit

      - alert: HopwellChangeFeedIsOld
        expr: hopwell_change_feed_lag_seconds > 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A node does not hear of the others' edits

      - alert: HopwellThreatFeedIsOld
        expr: hopwell_feed_failing == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: A threat feed has not been read for six hours

      # A node that has not made a link yet has no ids either, which is not a fault.
      - alert: HopwellIdsRunOut
        expr: >
          hopwell_id_claim_failing == 1
          and hopwell_ids_left < 200 + 900 * rate(hopwell_links_created_total[15m])
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A node gets no new ids, and has few left

      - alert: HopwellKeyspaceFills
        expr: max(hopwell_keyspace_used_ratio / hopwell_keyspace_limit_ratio) > 0.8
        for: 1h
        labels: {severity: info}
        annotations:
          summary: New codes will soon be a character longer

      # With backups turned off both metrics are 0.
      - alert: HopwellBackupIsOld
        expr: >
          time() - hopwell_last_backup_timestamp_seconds > 2 * 86400
          and (hopwell_last_backup_timestamp_seconds > 0 or hopwell_backup_failures_total > 0)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The server has taken no backup for two days

      - alert: HopwellAbuseReportsWait
        expr: hopwell_reported_links > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Visitors have reported links, and no administrator has looked yet

      # A damaged link may be met only once a day, by the rescan.
      - alert: HopwellLinksAreDamaged
        expr: increase(hopwell_damaged_links_total[1d]) > 0
        labels: {severity: warning}
        annotations:
          summary: The stored data of a link cannot be read

      - alert: HopwellAdvisoriesHaveLapsed
        expr: hopwell_lapsed_advisories > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Links that Google flagged are shut, and their advisories cannot be confirmed

      - alert: HopwellGoogleChecksWait
        expr: increase(hopwell_remote_checks_total{outcome=~"failed|over_budget"}[5m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Links are not checked, because Google fails or its quota is used up

      - alert: HopwellPurgesFail
        expr: increase(hopwell_edge_purge_failures_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: An edge may still serve links that were changed, blocked or deleted
      # The metric is 0 for a domain without a certificate. Only a server that speaks HTTPS has it.
      - alert: HopwellCertificateExpires
        expr: hopwell_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A domain has no certificate, or one that expires within a week
