apiVersion: 1
providers:
  - name: labelsieve
    type: file
    options:
      path: /etc/grafana/dashboards
