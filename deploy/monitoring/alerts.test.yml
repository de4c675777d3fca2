# `promtool test rules` runs this. Each alert fires for the faulty instance, and not for the other.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: down
    interval: 1m
    input_series:
      - series: 'up{instance="bad", job="hopwell"}'
        values: 0x5
      - series: 'up{instance="good", job="hopwell"}'
        values: 1x5
      - series: 'up{instance="other", job="postgres"}'
        values: 0x5
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="HopwellDown", instance="bad"}', value: 1}

  - name: an outage, and its end
    interval: 1m
    input_series:
      - series: 'hopwell_http_request_duration_seconds_count{route="redirect", status="302"}'
        values: 0+60000x120
      - series: 'hopwell_http_request_duration_seconds_count{route="redirect", status="404"}'
        values: 0+600x120
      - series: 'hopwell_http_request_duration_seconds_count{route="redirect", status="503"}'
        values: 0x60 200+200x9 2000x50
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="HopwellErrorBudgetBurnsFast"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 85m
        exp_samples:
          - {labels: '{alertname="HopwellErrorBudgetBurnsSlowly"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 110m
        exp_samples: []

  - name: errors within the budget
    interval: 1m
    input_series:
      - series: 'hopwell_http_request_duration_seconds_count{route="redirect", status="302"}'
        values: 0+600000x60
      - series: 'hopwell_http_request_duration_seconds_count{route="redirect", status="503"}'
        values: 0+5x60
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples: []

  - name: slow
    interval: 1m
    input_series:
      - series: 'hopwell_http_request_duration_seconds_bucket{instance="bad", route="redirect", le="0.01"}'
        values: 0+5880x20
      - series: 'hopwell_http_request_duration_seconds_bucket{instance="good", route="redirect", le="0.01"}'
        values: 0+5970x20
      - series: 'hopwell_http_request_duration_seconds_bucket{instance="bad", route="redirect", le="0.025"}'
        values: 0+6000x20
      - series: 'hopwell_http_request_duration_seconds_bucket{instance="good", route="redirect", le="0.025"}'
        values: 0+6000x20
      - series: 'hopwell_http_request_duration_seconds_bucket{instance="bad", route="redirect", le="+Inf"}'
        values: 0+6000x20
      - series: 'hopwell_http_request_duration_seconds_bucket{instance="good", route="redirect", le="+Inf"}'
        values: 0+6000x20
      - series: 'hopwell_http_request_duration_seconds_count{instance="bad", route="redirect"}'
        values: 0+6000x20
      - series: 'hopwell_http_request_duration_seconds_count{instance="good", route="redirect"}'
        values: 0+6000x20
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="HopwellRedirectsAreSlow", instance="bad"}', value: 1}

  - name: the cache
    interval: 1m
    input_series:
      - series: 'hopwell_cache_lookups_total{instance="bad", outcome="hit"}'
        values: 0+7000x50
      - series: 'hopwell_cache_lookups_total{instance="good", outcome="hit"}'
        values: 0+9000x50
      - series: 'hopwell_cache_lookups_total{instance="bad", outcome="miss"}'
        values: 0+3000x50
      - series: 'hopwell_cache_lookups_total{instance="good", outcome="miss"}'
        values: 0+1000x50
      - series: 'hopwell_cache_lookups_total{instance="quiet", outcome="hit"}'
        values: 0+1x50
      - series: 'hopwell_cache_lookups_total{instance="quiet", outcome="miss"}'
        values: 0+9x50
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="HopwellCacheHitRatioIsLow", instance="bad"}', value: 1}

  - name: guesses
    interval: 1m
    input_series:
      - series: 'hopwell_miss_ratio{instance="bad"}'
        values: 0.9x20
      - series: 'hopwell_miss_ratio{instance="good"}'
        values: 0.9x20
      - series: 'hopwell_unknown_codes_total{instance="bad"}'
        values: 0+600x20
      - series: 'hopwell_unknown_codes_total{instance="good"}'
        values: 0+6x20
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="HopwellMissRatioIsHigh", instance="bad"}', value: 1}

  - name: clicks
    interval: 1m
    input_series:
      - series: 'hopwell_clicks_dropped_total{instance="bad"}'
        values: 0x1 5x20
      - series: 'hopwell_clicks_dropped_total{instance="good"}'
        values: 5x21
      - series: 'hopwell_click_spool_depth{instance="bad"}'
        values: 9x20
      - series: 'hopwell_click_spool_depth{instance="good"}'
        values: 9x5 0x15
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="HopwellClicksAreDropped", instance="bad"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="HopwellClicksAreSpooled", instance="bad"}', value: 1}

  - name: workers
    interval: 1m
    input_series:
      - series: 'hopwell_worker_lag_records{into="analytics"}'
        values: 9x20 2000x20
      - series: 'hopwell_worker_lag_records{into="archive"}'
        values: 2000x40
      - series: 'hopwell_worker_failures_total{instance="bad"}'
        values: 0+1x40
      - series: 'hopwell_worker_failures_total{instance="good"}'
        values: 0 1x40
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="HopwellWorkerFails", instance="bad"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="HopwellWorkerFails", instance="bad"}', value: 1}
          - {labels: '{alertname="HopwellWorkersLag"}', value: 1}

  - name: feeds
    interval: 1m
    input_series:
      - series: 'hopwell_change_feed_lag_seconds{instance="bad"}'
        values: 0+60x5 0x400
      - series: 'hopwell_change_feed_lag_seconds{instance="good"}'
        values: 0.3x400
      - series: 'hopwell_feed_failing{instance="bad"}'
        values: 1x400
      - series: 'hopwell_feed_failing{instance="good"}'
        values: 1x100 0x300
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="HopwellChangeFeedIsOld", instance="bad"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 370m
        exp_samples:
          - {labels: '{alertname="HopwellThreatFeedIsOld", instance="bad"}', value: 1}

  - name: ids
    interval: 1m
    input_series:
      - series: 'hopwell_id_claim_failing{instance="bad"}'
        values: 1x10
      - series: 'hopwell_id_claim_failing{instance="good"}'
        values: 0x10
      - series: 'hopwell_ids_left{instance="bad"}'
        values: 800x10
      - series: 'hopwell_ids_left{instance="good"}'
        values: 0x10
      - series: 'hopwell_links_created_total{instance="bad"}'
        values: 0+600x10
      - series: 'hopwell_links_created_total{instance="good"}'
        values: 0x10
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="HopwellIdsRunOut", instance="bad"}', value: 1}

  - name: the keyspace
    interval: 1m
    input_series:
      - series: 'hopwell_keyspace_used_ratio'
        values: 0.0000007x70 0.0000009x70
      - series: 'hopwell_keyspace_limit_ratio'
        values: 0.000001x141
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 140m
        exp_samples:
          - {labels: '{alertname="HopwellKeyspaceFills"}', value: 1}

  - name: backups
    interval: 1m
    input_series:
      - series: 'hopwell_last_backup_timestamp_seconds{instance="bad"}'
        values: 1x3000
      - series: 'hopwell_last_backup_timestamp_seconds{instance="good"}'
        values: 0x3000
      - series: 'hopwell_backup_failures_total{instance="bad"}'
        values: 0x3000
      - series: 'hopwell_backup_failures_total{instance="good"}'
        values: 0x3000
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 47h
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 50h
        exp_samples:
          - {labels: '{alertname="HopwellBackupIsOld", instance="bad"}', value: 1}

  - name: abuse reports and damaged links
    interval: 1m
    input_series:
      - series: 'hopwell_reported_links{instance="bad"}'
        values: 0 2x30
      - series: 'hopwell_reported_links{instance="good"}'
        values: 0 2x5 0x25
      - series: 'hopwell_damaged_links_total{instance="bad"}'
        values: 0 1x30
      - series: 'hopwell_damaged_links_total{instance="good"}'
        values: 0x31
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="HopwellAbuseReportsWait", instance="bad"}', value: 1}
          - {labels: '{alertname="HopwellLinksAreDamaged", instance="bad"}', value: 1}

  - name: Google and edges
    interval: 1m
    input_series:
      - series: 'hopwell_lapsed_advisories{instance="bad"}'
        values: 0 2x45
      - series: 'hopwell_lapsed_advisories{instance="good"}'
        values: 0x30 2x10 0x5
      - series: 'hopwell_remote_checks_total{instance="bad", outcome="over_budget"}'
        values: 0+8x45
      - series: 'hopwell_remote_checks_total{instance="good", outcome="failed"}'
        values: 0x30 3x15
      - series: 'hopwell_remote_checks_total{instance="good", outcome="clean"}'
        values: 0+8x45
      - series: 'hopwell_edge_purge_failures_total{instance="bad"}'
        values: 0+1x45
      - series: 'hopwell_edge_purge_failures_total{instance="good"}'
        values: 0x36 1x9
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="HopwellAdvisoriesHaveLapsed", instance="bad"}', value: 1}
          - {labels: '{alertname="HopwellGoogleChecksWait", instance="bad"}', value: 1}
          - {labels: '{alertname="HopwellPurgesFail", instance="bad"}', value: 1}

  - name: certificates
    interval: 1m
    input_series:
      - series: 'hopwell_certificate_expiry_timestamp_seconds{host="missing"}'
        values: 0x70
      - series: 'hopwell_certificate_expiry_timestamp_seconds{host="ending"}'
        values: 500000x70
      - series: 'hopwell_certificate_expiry_timestamp_seconds{host="new"}'
        values: 0x5 7776000x65
    promql_expr_test:
      - expr: count by (alertname, host) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="HopwellCertificateExpires", host="missing"}', value: 1}
          - {labels: '{alertname="HopwellCertificateExpires", host="ending"}', value: 1}
