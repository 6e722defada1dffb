apiVersion: apps/v1
kind: Deployment
metadata:
  name: kn-usher
  namespace: kn-usher
spec:
  template:
    spec:
      containers:
        - name: kn-usher
          env:
            - name: KN_USHER_CONVERSION_CRDS
              value: knativeservings.operator.knative.dev,domainmappings.serving.knative.dev
