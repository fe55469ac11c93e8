# The least that Prometheus needs to watch a server on this machine.
global:
  scrape_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: clausewise
    static_configs:
      - targets: ["127.0.0.1:8000"]
    # If the server has a token:
    # authorization:
    #   credentials_file: /etc/prometheus/clausewise-token
