apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: kn-usher, namespace: kn-usher, labels: {app.kubernetes.io/name: kn-usher}}
spec:
  groups:
    - name: kn-usher
      rules:
        - alert: KnUsherDown
          expr: absent(kn_usher_panics_total)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica answers. Failing open, objects pass unguarded; failing closed, writes to Knative are refused.
        - alert: KnUsherCertificateExpiring
          expr: kn_usher_certificate_expiry_timestamp_seconds - time() < 7 * 86400
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: The certificate of {{ $labels.pod }} expires within a week, so its renewal is failing. The log says why.
        - alert: KnUsherRefusingRequests
          expr: sum by (endpoint, code) (rate(kn_usher_requests_total{code!="200"}[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.endpoint }} answers HTTP {{ $labels.code }} in place of verdicts."
        - alert: KnUsherSlow
          expr: histogram_quantile(0.99, sum by (endpoint, le) (rate(kn_usher_request_duration_seconds_bucket[5m]))) > 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The p99 of {{ $labels.endpoint }} is over a second. The API server waits for three.
        - alert: KnUsherPanicked
          expr: increase(kn_usher_panics_total[1h]) > 0
          labels: {severity: warning}
          annotations:
            summary: kn-usher panicked in {{ $labels.pod }}. Please report the line that its log names.
        - alert: KnUsherConfigUnusable
          expr: min by (configmap) (kn_usher_config_valid) == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.configmap }} is missing or invalid. Running replicas keep the last good settings; new ones get the defaults."
        - alert: KnUsherPolicyUnusable
          expr: min(kn_usher_policy_valid) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The policy is missing or invalid. Running replicas keep the last good one; new ones do not start.
        - alert: KnUsherOpenFindings
          expr: max by (rule, namespace) (kn_usher_open_findings{severity="error"}) > 0
          for: 1h
          labels: {severity: info}
          annotations:
            summary: Stored objects break the rule {{ $labels.rule }}. Run kn-usher audit -n {{ $labels.namespace }}.
        - alert: KnUsherWatchFailing
          expr: sum by (kind) (rate(kn_usher_watch_errors_total[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} cannot be watched, so what depends on it is stale or silent."
        - alert: KnUsherNoLeader
          expr: sum by (reconciler) (kn_usher_leases{state=~"leading|held_by_stock"}) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Nobody runs the reconciler {{ $labels.reconciler }}.
        - alert: KnUsherReconcilesFailing
          expr: sum by (reconciler) (rate(kn_usher_reconciles_total{result="failed"}[5m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Passes of {{ $labels.reconciler }} keep failing. The log names the objects.
