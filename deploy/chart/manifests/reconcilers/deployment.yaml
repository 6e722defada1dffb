apiVersion: apps/v1
kind: Deployment
metadata: {name: kn-usher, namespace: kn-usher}
spec:
  template:
    spec:
      containers:
        - name: kn-usher
          env:
            - {name: KN_USHER_RECONCILERS, value: "health,labeler,domain-mapping"}
