- id: kn-usher-check
  name: kn-usher check
  description: Says what a cluster would say to the Knative objects that a changed file, its overlays or its chart deploy
  entry: scripts/hook check --skip-unrelated
  language: script
  files: (\.(ya?ml|json|tpl|env|properties)|(^|/)Kustomization)$
  # In one run, so that each build is made once.
  require_serial: true

- id: kn-usher-migrate
  name: kn-usher migrate
  description: Rewrites Knative manifests to the API versions that are served today
  entry: scripts/hook migrate --in-place --skip-unrelated
  language: script
  files: \.(ya?ml|json)$
