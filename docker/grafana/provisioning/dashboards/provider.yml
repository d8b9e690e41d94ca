apiVersion: 1
providers:
  - name: whyflag
    type: file
    options: {path: /etc/grafana/provisioning/dashboards}
