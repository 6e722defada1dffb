apiVersion: apps/v1
kind: Deployment
metadata: {name: kn-usher, namespace: kn-usher}
spec:
  template:
    spec:
      containers:
        - name: kn-usher
          env:
            - {name: KN_USHER_CERT_DIR, value: /certs}
          volumeMounts:
            - {name: certs, mountPath: /certs, readOnly: true}
      volumes:
        - name: certs
          secret: {secretName: kn-usher-tls}
