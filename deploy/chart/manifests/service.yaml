apiVersion: v1
kind: Service
metadata: {name: kn-usher, namespace: kn-usher}
spec:
  selector: {app.kubernetes.io/name: kn-usher}
  ports:
    - {name: https, port: 443, targetPort: https}
