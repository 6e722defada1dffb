# Helm reads nothing outside a chart, so the files that both use are there.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components: [../chart/manifests/conversion]
