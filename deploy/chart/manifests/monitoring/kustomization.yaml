# For the Prometheus Operator, and for Grafana's sidecar that loads dashboards from labelled ConfigMaps.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scrape.yaml
  - alerts.yaml
configMapGenerator:
  - name: kn-usher-dashboard
    namespace: kn-usher
    files: [kn-usher.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {app.kubernetes.io/name: kn-usher, grafana_dashboard: "1"}
