# Serves DomainMapping v1alpha1 again, as a copy of the installed v1beta1:
#   kubectl patch crd domainmappings.serving.knative.dev --type json --patch-file domainmappings.patch.yaml
- {op: test, path: /spec/versions/0/name, value: v1beta1}
- {op: copy, from: /spec/versions/0, path: /spec/versions/1}
- {op: replace, path: /spec/versions/1/name, value: v1alpha1}
- {op: replace, path: /spec/versions/1/storage, value: false}
- {op: add, path: /spec/versions/1/deprecated, value: true}
- op: add
  path: /spec/conversion
  value:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1, v1beta1]
      clientConfig:
        # kn-usher fills in caBundle.
        service: {namespace: kn-usher, name: kn-usher, path: /convert}
