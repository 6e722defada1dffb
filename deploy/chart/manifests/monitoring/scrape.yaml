apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: kn-usher, namespace: kn-usher, labels: {app.kubernetes.io/name: kn-usher}}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: kn-usher}
  podMetricsEndpoints:
    - port: https
      scheme: https
      # The operator would otherwise rename our labels `endpoint` and `namespace`.
      honorLabels: true
      # The CA shares a Secret with the key, which Prometheus should not be given. Metrics hold no users' text but namespaces' names.
      tlsConfig: {insecureSkipVerify: true}
