groups:
  - name: whyflag
    rules:
      - alert: WhyflagDown
        expr: up{job="whyflag"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: A replica does not answer.}
      - alert: WhyflagModelThreadDead
        expr: whyflag_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: The model thread or its device has failed. Restart the replica.}
      # For each route, or the many calls of /explain would hide that every triage fails.
      - alert: WhyflagErrors
        expr: sum by (route) (rate(whyflag_requests_total{status=~"5.."}[5m])) / sum by (route) (rate(whyflag_requests_total{route=~"/explain.*|/triage|/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Over 1% of a route's requests fail.}
      - alert: WhyflagRefusing
        expr: sum by (route) (rate(whyflag_requests_total{status="429"}[5m])) / sum by (route) (rate(whyflag_requests_total{route=~"/explain.*|/triage|/v1/.*"}[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Over 5% of a route's requests are refused for load. Add replicas.}
      - alert: WhyflagSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(whyflag_request_seconds_bucket{route="/explain",cache="miss"}[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The p95 of uncached answers is over half a second.}
      - alert: WhyflagCacheFaults
        expr: sum(rate(whyflag_cache_errors_total[5m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Redis keeps failing. Answers are right but not cached.}
      - alert: WhyflagRulesFault
        expr: max(whyflag_rules_fault) > 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: Changed rules or exceptions cannot be read. The old ones are in force. GET /models names the file.}
