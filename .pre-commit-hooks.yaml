- id: kn-usher-check
  name: kn-usher check
  description: Says what a cluster would say to each Knative manifest
  entry: kn-usher check --skip-unrelated
  language: rust
  files: \.(ya?ml|json)$
  # In one run, so that a ConfigMap among the files sets the rules for the others.
  require_serial: true

- id: kn-usher-migrate
  name: kn-usher migrate
  description: Rewrites Knative manifests to the API versions that are served today
  entry: kn-usher migrate --in-place --skip-unrelated
  language: rust
  files: \.(ya?ml|json)$
