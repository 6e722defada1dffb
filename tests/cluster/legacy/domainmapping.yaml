# A DomainMapping as Serving served it up to 1.11: two versions with one schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: domainmappings.serving.knative.dev
spec:
  group: serving.knative.dev
  scope: Namespaced
  names: {kind: DomainMapping, plural: domainmappings}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                ref: {type: object, properties: {apiVersion: {type: string}, kind: {type: string}, name: {type: string}}}
                tls: {type: object, properties: {secretName: {type: string}}}
    - name: v1alpha1
      served: true
      storage: false
      schema: *schema
