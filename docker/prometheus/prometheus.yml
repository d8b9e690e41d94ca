global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: whyflag
    static_configs:
      - targets: ["whyflag:8000"]
    dns_sd_configs:  # the services of compose's profiles, when they run
      - {names: [replica, gpu], type: A, port: 8000}
