# docs/operations/monitoring.md explains this. The rules and the dashboard expect these two names of jobs.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: hopwell
    metrics_path: /-/metrics
    # An administrator's API key, preferably a read-only one.
    authorization:
      credentials_file: hopwell.key
    static_configs:
      - targets: ["127.0.0.1:8080"]

  - job_name: hopwell-worker
    metrics_path: /-/metrics
    static_configs:
      # Each worker's worker_listen, such as "127.0.0.1:8081".
      - targets: []
