image:
  repository: kn-usher
  # Empty means the chart's appVersion.
  tag: ""
  # Such as sha256:0123... It wins over the tag.
  digest: ""
  # Empty leaves it to Kubernetes.
  pullPolicy: ""
# Such as [{name: registry}].
imagePullSecrets: []

replicas: 2
resources:
  requests: {cpu: 20m, memory: 32Mi}
  limits: {memory: 384Mi}

nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {app.kubernetes.io/name: kn-usher}
podAnnotations: {}
podLabels: {}

# The level of a rule, of a group of rules or of all: off, warn or deny. Such as {host-too-long: warn}.
# `kn-usher rules` lists the rules.
rules: {}
# The text of a kn-usher.toml, for its [rules] and [[namespaces]]: --set-file policy=kn-usher.toml. Needs Helm 3.17.
# In a namespace that has limits, writes to Knative's objects are refused while kn-usher cannot be reached.
policy: ""
# Turns every denial into a warning.
warnOnly: false
# The ingress class for a new KnativeServing that names neither a class nor a plugin.
defaultIngressClass: ""
# What happens to a write while kn-usher cannot be reached: Ignore admits it, and Fail refuses it.
failurePolicy: Ignore

knative:
  # Where Knative Serving's ConfigMaps and Leases are.
  namespace: knative-serving
  # Its release, in quotes, such as "1.21". Empty means that kn-usher finds it out.
  version: ""

certManager:
  # cert-manager issues the certificate. Otherwise kn-usher makes and rotates its own.
  enabled: false

reconcilers:
  # Runs the labeler and the DomainMapping reconciler. They stand by while Knative's controller holds their Leases.
  enabled: false
  # Seizes those Leases.
  takeOver: false

conversion:
  # Keeps the caBundle of the KnativeServing and DomainMapping CRDs, once you have pointed them at kn-usher.
  enabled: false

references:
  # Reports references to missing Secrets, ConfigMaps and ServiceAccounts.
  # kn-usher reads only their metadata, but the right that this grants would let it read every Secret.
  enabled: false

monitoring:
  # Adds a PodMonitor and alert rules for the Prometheus Operator, and a Grafana dashboard.
  enabled: false
  # Labels by which your Prometheus selects them, such as {release: kube-prometheus-stack}.
  labels: {}

# json or text.
logFormat: json
# More variables for the container, such as [{name: KN_USHER_LOG_LEVEL, value: debug}]. Every flag has one.
extraEnv: []
