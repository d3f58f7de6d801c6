global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - "*.rules.yml"

scrape_configs:
  - job_name: labelsieve
    # One target for each replica, so `docker compose up --scale labelsieve=2` needs no change here.
    dns_sd_configs:
      - names: [labelsieve]
        type: A
        port: 9464
        refresh_interval: 5s
