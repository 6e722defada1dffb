# A lasting CA signs the certificate, so that a renewal never races with the publication of a new CA.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: kn-usher-root, namespace: kn-usher, labels: {app.kubernetes.io/name: kn-usher}}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: kn-usher-ca, namespace: kn-usher, labels: {app.kubernetes.io/name: kn-usher}}
spec:
  isCA: true
  commonName: kn-usher CA
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  secretName: kn-usher-ca
  issuerRef: {name: kn-usher-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: kn-usher-ca, namespace: kn-usher, labels: {app.kubernetes.io/name: kn-usher}}
spec:
  ca: {secretName: kn-usher-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: kn-usher, namespace: kn-usher, labels: {app.kubernetes.io/name: kn-usher}}
spec:
  dnsNames: [kn-usher.kn-usher.svc]
  privateKey: {algorithm: ECDSA}
  secretName: kn-usher-tls
  issuerRef: {name: kn-usher-ca}
