apiVersion: apps/v1
kind: Deployment
metadata: {name: kn-usher, namespace: kn-usher}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: kn-usher}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kn-usher}
    spec:
      serviceAccountName: kn-usher
      # They would put variables of their own among our KN_USHER_ ones.
      enableServiceLinks: false
      # The drain takes 30 s at most.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: kn-usher}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kn-usher
          image: kn-usher
          args: [serve]
          env:
            - {name: KN_USHER_LOG_FORMAT, value: json}
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 2
            # On a busy node, the default of one second takes healthy Pods out of the Service.
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 20m, memory: 32Mi}
            limits: {memory: 384Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: kn-usher, namespace: kn-usher}
spec:
  # Neither a single replica nor a broken one holds up a node's drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: kn-usher}
