# Scrapes a plant's stations. Each must have `web` set to an address that this server can reach.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: canvision
    static_configs:
      - targets: ["192.168.0.20:8080", "192.168.0.21:8080"]
