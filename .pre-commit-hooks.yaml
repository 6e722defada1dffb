- id: kn-usher-check
  name: kn-usher check
  description: Says what a cluster would say to each Knative manifest
  entry: scripts/hook check --skip-unrelated
  language: script
  files: \.(ya?ml|json)$
  # In one run, so that a ConfigMap among the files sets the rules for the others.
  require_serial: true

- id: kn-usher-migrate
  name: kn-usher migrate
  description: Rewrites Knative manifests to the API versions that are served today
  entry: scripts/hook migrate --in-place --skip-unrelated
  language: script
  files: \.(ya?ml|json)$
