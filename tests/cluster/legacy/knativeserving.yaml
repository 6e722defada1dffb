# A few fields of a KnativeServing as operators 1.3 to 1.5 served it: each version prunes something of the other's.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: knativeservings.operator.knative.dev
spec:
  group: operator.knative.dev
  scope: Namespaced
  names: {kind: KnativeServing, plural: knativeservings}
  versions:
    - name: v1alpha1
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                version: {type: string}
                knative-ingress-gateway: &gateway
                  type: object
                  properties:
                    selector: &strings {type: object, additionalProperties: {type: string}}
                cluster-local-gateway: *gateway
                resources:
                  type: array
                  items: {type: object, properties: {container: {type: string}, limits: *strings}}
                ingress:
                  type: object
                  properties:
                    kourier: &plugin {type: object, properties: {enabled: {type: boolean}}}
                    istio:
                      type: object
                      properties:
                        enabled: {type: boolean}
                        knative-ingress-gateway: *gateway
                        knative-local-gateway: *gateway
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                version: {type: string}
                services:
                  type: array
                  items: {type: object, properties: {name: {type: string}, labels: *strings}}
                ingress:
                  type: object
                  properties:
                    kourier: *plugin
                    istio:
                      type: object
                      properties:
                        enabled: {type: boolean}
                        knative-ingress-gateway: &with-servers
                          type: object
                          properties:
                            selector: *strings
                            servers:
                              type: array
                              items: {type: object, properties: {hosts: {type: array, items: {type: string}}}}
                        knative-local-gateway: *with-servers
