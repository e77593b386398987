apiVersion: 1
providers:
  - name: indenture
    type: file
    options:
      path: /etc/grafana/dashboards
