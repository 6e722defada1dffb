//! A Revision's spec: the Pod of Kubernetes 1.35, and four fields of Knative's.

use super::kinds::METADATA;
use super::table::{Shape, shapes};

shapes! {
    /// A struct that Knative refuses whatever it holds.
    REFUSED = {}

    pub REVISION_SPEC = {
        containers: [CONTAINER] Required, containerConcurrency: Int64 Optional, timeoutSeconds: Int64 Optional,
        enableServiceLinks: Bool Optional, responseStartTimeoutSeconds: Int64 Optional, idleTimeoutSeconds: Int64 Optional,
        serviceAccountName: Text, automountServiceAccountToken: Bool Optional, imagePullSecrets: [NAMED] Keyed,
        volumes: [VOLUME] Keyed, initContainers: [CONTAINER] Open, securityContext: POD_SECURITY Open,
        nodeSelector: (Text), affinity: AFFINITY Open, tolerations: [TOLERATION] Open,
        topologySpreadConstraints: [SPREAD] Open, schedulerName: Text, priorityClassName: Text,
        runtimeClassName: Text Optional, dnsPolicy: Text, hostAliases: [{ ip: Text Always, hostnames: [Text] }] Open,
        dnsConfig: { nameservers: [Text], searches: [Text], options: [{ name: Text, value: Text Optional }] } Open,
        hostNetwork: Bool, hostPID: Bool, hostIPC: Bool, shareProcessNamespace: Bool Optional,

        activeDeadlineSeconds: Int64 Optional Unlisted, ephemeralContainers: [REFUSED] Unlisted, hostname: Text Unlisted,
        hostnameOverride: Text Optional Unlisted, hostUsers: Bool Optional Unlisted, nodeName: Text Unlisted,
        os: REFUSED Unlisted, overhead: (Quantity) Unlisted, preemptionPolicy: Text Optional Unlisted,
        priority: Int32 Optional Unlisted, readinessGates: [REFUSED] Unlisted, resourceClaims: [REFUSED] Unlisted,
        resources: RESOURCES Unlisted, restartPolicy: Text Unlisted, schedulingGates: [REFUSED] Unlisted,
        serviceAccount: Text Unlisted, setHostnameAsFQDN: Bool Optional Unlisted, subdomain: Text Unlisted,
        terminationGracePeriodSeconds: Int64 Optional Unlisted, workloadRef: REFUSED Unlisted,
    }
    pub NAMED = { name: Text }
}

shapes! {
    pub CONTAINER = {
        name: Text Always, image: Text, env: [ENV] Keyed, ports: [PORT], resources: RESOURCES Always,
        readinessProbe: PROBE, livenessProbe: PROBE, startupProbe: PROBE, command: [Text], args: [Text], workingDir: Text,
        envFrom: [{ prefix: Text, configMapRef: WHOLE_SOURCE, secretRef: WHOLE_SOURCE }], volumeMounts: [MOUNT] Keyed,
        securityContext: CONTAINER_SECURITY, imagePullPolicy: Text, terminationMessagePath: Text,
        terminationMessagePolicy: Text,

        lifecycle: REFUSED Unlisted, resizePolicy: [REFUSED] Unlisted, restartPolicy: Text Optional Unlisted,
        restartPolicyRules: [REFUSED] Unlisted, stdin: Bool Unlisted, stdinOnce: Bool Unlisted, tty: Bool Unlisted,
        volumeDevices: [REFUSED] Unlisted,
    }
    pub PORT = { containerPort: Int32 Always, name: Text, protocol: Text, hostPort: Int32 Unlisted, hostIP: Text Unlisted }
    pub RESOURCES = { limits: (Quantity), requests: (Quantity), claims: [REFUSED] Unlisted }
    pub MOUNT = {
        mountPath: Text Required, name: Text Required, readOnly: Bool, subPath: Text, mountPropagation: Text Optional,
        recursiveReadOnly: Text Optional Unlisted, subPathExpr: Text Unlisted,
    }

    ENV = { name: Text Required, value: Text, valueFrom: ENV_SOURCE }
    pub ENV_SOURCE = {
        configMapKeyRef: KEY_SOURCE, secretKeyRef: KEY_SOURCE, fieldRef: FIELD_REF Open,
        resourceFieldRef: RESOURCE_REF Open, fileKeyRef: REFUSED Unlisted,
    }
    WHOLE_SOURCE = { name: Text, optional: Bool Optional }
    pub KEY_SOURCE = { name: Text, key: Text Required, optional: Bool Optional }
    pub FIELD_REF = { apiVersion: Text, fieldPath: Text Required }
    pub RESOURCE_REF = { containerName: Text, resource: Text Required, divisor: Quantity Always }

    pub PROBE = {
        tcpSocket: { port: IntOrText Always, host: Text },
        httpGet: { path: Text, port: IntOrText Always, host: Text, scheme: Text, httpHeaders: [HEADER] },
        exec: { command: [Text] }, grpc: { port: Int32 Always, service: Text Optional },
        successThreshold: Int32, failureThreshold: Int32, initialDelaySeconds: Int32, periodSeconds: Int32,
        timeoutSeconds: Int32, terminationGracePeriodSeconds: Int64 Optional Unlisted,
    }
    HEADER = { name: Text Required, value: Text Required }
}

shapes! {
    pub CONTAINER_SECURITY = {
        allowPrivilegeEscalation: Bool Optional, capabilities: { add: [Text], drop: [Text] }, privileged: Bool Optional,
        readOnlyRootFilesystem: Bool Optional, runAsGroup: Int64 Optional, runAsNonRoot: Bool Optional,
        runAsUser: Int64 Optional, seccompProfile: SECCOMP,

        appArmorProfile: REFUSED Unlisted, procMount: Text Optional Unlisted, seLinuxOptions: REFUSED Unlisted,
        windowsOptions: REFUSED Unlisted,
    }
    pub POD_SECURITY = {
        runAsUser: Int64 Optional, runAsGroup: Int64 Optional, runAsNonRoot: Bool Optional, fsGroup: Int64 Optional,
        supplementalGroups: [Int64], seccompProfile: SECCOMP,

        appArmorProfile: REFUSED Unlisted, fsGroupChangePolicy: Text Optional Unlisted,
        seLinuxChangePolicy: Text Optional Unlisted, seLinuxOptions: REFUSED Unlisted, sysctls: [REFUSED] Unlisted,
        supplementalGroupsPolicy: Text Optional Unlisted, windowsOptions: REFUSED Unlisted,
    }
    SECCOMP = { type: Text Required, localhostProfile: Text Optional }
}

shapes! {
    pub VOLUME = {
        name: Text Required,
        secret: { secretName: Text, items: [KEY_FILE], defaultMode: Int32 Optional, optional: Bool Optional },
        configMap: { name: Text, items: [KEY_FILE], defaultMode: Int32 Optional, optional: Bool Optional },
        projected: { sources: [PROJECTION] Always, defaultMode: Int32 Optional },
        emptyDir: { medium: Text, sizeLimit: Quantity Optional } Open,
        persistentVolumeClaim: { claimName: Text Always, readOnly: Bool } Open,
        hostPath: { path: Text Always, type: Text Optional } Open,
        csi: {
            driver: Text Always, readOnly: Bool Optional, fsType: Text Optional, volumeAttributes: (Text),
            nodePublishSecretRef: NAMED,
        } Open,
        ephemeral: { volumeClaimTemplate: { metadata: METADATA Always, spec: CLAIM Always } } Open,
        image: { reference: Text, pullPolicy: Text } Open,

        awsElasticBlockStore: REFUSED Unlisted, azureDisk: REFUSED Unlisted, azureFile: REFUSED Unlisted,
        cephfs: REFUSED Unlisted, cinder: REFUSED Unlisted, downwardAPI: REFUSED Unlisted, fc: REFUSED Unlisted,
        flexVolume: REFUSED Unlisted, flocker: REFUSED Unlisted, gcePersistentDisk: REFUSED Unlisted,
        gitRepo: REFUSED Unlisted, glusterfs: REFUSED Unlisted, iscsi: REFUSED Unlisted, nfs: REFUSED Unlisted,
        photonPersistentDisk: REFUSED Unlisted, portworxVolume: REFUSED Unlisted, quobyte: REFUSED Unlisted,
        rbd: REFUSED Unlisted, scaleIO: REFUSED Unlisted, storageos: REFUSED Unlisted, vsphereVolume: REFUSED Unlisted,
    }
    pub PROJECTION = {
        secret: PROJECTED_KEYS, configMap: PROJECTED_KEYS, downwardAPI: { items: [FIELD_FILE] },
        serviceAccountToken: { audience: Text, expirationSeconds: Int64 Optional, path: Text Required },
        clusterTrustBundle: REFUSED Unlisted, podCertificate: REFUSED Unlisted,
    }
    PROJECTED_KEYS = { name: Text, items: [KEY_FILE], optional: Bool Optional }
    KEY_FILE = { key: Text Required, path: Text Required, mode: Int32 Optional }
    FIELD_FILE = { path: Text Required, fieldRef: FIELD_REF, resourceFieldRef: RESOURCE_REF, mode: Int32 Optional }
    CLAIM = {
        accessModes: [Text], selector: LABEL_SELECTOR, resources: { limits: (Quantity), requests: (Quantity) } Always,
        volumeName: Text, storageClassName: Text Optional, volumeMode: Text Optional,
        volumeAttributesClassName: Text Optional,
        dataSource: { apiGroup: Text Optional, kind: Text Always, name: Text Always },
        dataSourceRef: { apiGroup: Text Optional, kind: Text Always, name: Text Always, namespace: Text Optional },
    }
}

shapes! {
    pub AFFINITY = { nodeAffinity: NODE_AFFINITY, podAffinity: POD_AFFINITY, podAntiAffinity: POD_AFFINITY }
    NODE_AFFINITY = {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [NODE_TERM] Required },
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: Int32 Required, preference: NODE_TERM Required }],
    }
    NODE_TERM = { matchExpressions: [EXPRESSION], matchFields: [EXPRESSION] }
    POD_AFFINITY = {
        requiredDuringSchedulingIgnoredDuringExecution: [POD_TERM],
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: Int32 Required, podAffinityTerm: POD_TERM Required }],
    }
    POD_TERM = {
        labelSelector: LABEL_SELECTOR, namespaces: [Text], topologyKey: Text Required, namespaceSelector: LABEL_SELECTOR,
        matchLabelKeys: [Text], mismatchLabelKeys: [Text],
    }
    pub LABEL_SELECTOR = { matchLabels: (Text), matchExpressions: [EXPRESSION] }
    EXPRESSION = { key: Text Required, operator: Text Required, values: [Text] }
    pub TOLERATION = { key: Text, operator: Text, value: Text, effect: Text, tolerationSeconds: Int64 Optional }
    pub SPREAD = {
        maxSkew: Int32 Required, topologyKey: Text Required, whenUnsatisfiable: Text Required, labelSelector: LABEL_SELECTOR,
        minDomains: Int32 Optional, nodeAffinityPolicy: Text Optional, nodeTaintsPolicy: Text Optional,
        matchLabelKeys: [Text],
    }
}
