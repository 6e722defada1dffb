# Serves KnativeServing v1alpha1 again, as a copy of the installed v1beta1 with the two top-level gateways:
#   kubectl patch crd knativeservings.operator.knative.dev --type json --patch-file knativeservings.patch.yaml
- {op: test, path: /spec/versions/0/name, value: v1beta1}
- {op: copy, from: /spec/versions/0, path: /spec/versions/1}
- {op: replace, path: /spec/versions/1/name, value: v1alpha1}
- {op: replace, path: /spec/versions/1/storage, value: false}
- {op: add, path: /spec/versions/1/deprecated, value: true}
- op: add
  path: /spec/versions/1/schema/openAPIV3Schema/properties/spec/properties/knative-ingress-gateway
  value: &gateway
    type: object
    properties:
      selector: {type: object, additionalProperties: {type: string}}
- op: add
  path: /spec/versions/1/schema/openAPIV3Schema/properties/spec/properties/cluster-local-gateway
  value: *gateway
- op: add
  path: /spec/conversion
  value:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1, v1beta1]
      clientConfig:
        # A url, since the operator's webhook overwrites the caBundle and path of a service. The API server looks the
        # host up itself, so it must resolve to the Service's cluster IP there. kn-usher fills in caBundle.
        url: https://kn-usher.kn-usher.svc/convert
