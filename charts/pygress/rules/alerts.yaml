groups:
  - name: pygress
    rules:
      - alert: PygressRouteFailing
        expr: |
          sum by (namespace, kind, name) (rate(pygress_requests_total{status=~"5.."}[5m]))
            / sum by (namespace, kind, name) (rate(pygress_requests_total[5m])) > 0.05
          and sum by (namespace, kind, name) (rate(pygress_requests_total[5m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the requests to {{ $labels.namespace }}/{{ $labels.name }} fail.
      - alert: PygressRouteSlow
        expr: |
          histogram_quantile(0.9,
            sum by (namespace, kind, name, le) (rate(pygress_request_duration_seconds_bucket{status!="101"}[5m]))
          ) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A tenth of the requests to {{ $labels.namespace }}/{{ $labels.name }} take over 2.5 s.
      - alert: PygressConfigurationRejected
        expr: max by (job) (pygress_proxies{state="rejected"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A proxy refuses its configuration. The console's Proxies page has the reason.
      - alert: PygressManifestErrors
        expr: max by (job) (pygress_diagnostics{severity="error"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Some routes are shut or not served. The console's Diagnostics page names them.
      - alert: PygressCertificateExpiring
        expr: min by (namespace, secret) (pygress_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The certificate in {{ $labels.namespace }}/{{ $labels.secret }} expires within 14 days.
      - alert: PygressTrafficUncounted
        expr: sum by (instance) (rate(pygress_traffic_dropped_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The traffic series of {{ $labels.instance }} are full. Restart it to forget old routes.
