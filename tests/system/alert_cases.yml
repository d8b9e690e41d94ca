# For `promtool test rules`.
rule_files: [../../docker/prometheus/alerts.yml]
tests:
  - name: triages fail or are refused, beside many good calls of another route
    interval: 1m
    input_series:
      - {series: 'whyflag_requests_total{route="/explain",status="200"}', values: 0+6000x20}
      - {series: 'whyflag_requests_total{route="/triage",status="200"}', values: 0+2x20}
      - {series: 'whyflag_requests_total{route="/triage",status="504"}', values: 0+1x20}
      - {series: 'whyflag_requests_total{route="/triage",status="429"}', values: 0+1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: WhyflagErrors
        exp_alerts:
          - exp_labels: {severity: critical, route: /triage}
            exp_annotations: {summary: Over 1% of a route's requests fail.}
      - eval_time: 15m
        alertname: WhyflagRefusing
        exp_alerts:
          - exp_labels: {severity: warning, route: /triage}
            exp_annotations: {summary: Over 5% of a route's requests are refused for load. Add replicas.}

  - name: few triages fail or are refused, and a failed probe is left to its own alert
    interval: 1m
    input_series:
      - {series: 'whyflag_requests_total{route="/triage",status="200"}', values: 0+200x20}
      - {series: 'whyflag_requests_total{route="/triage",status="504"}', values: 0+1x20}
      - {series: 'whyflag_requests_total{route="/triage",status="429"}', values: 0+1x20}
      - {series: 'whyflag_requests_total{route="/readyz",status="503"}', values: 0+12x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: WhyflagErrors, exp_alerts: []}
      - {eval_time: 15m, alertname: WhyflagRefusing, exp_alerts: []}
