"""The objects that are generated: each kind, with good values and with those at the edges of Knative's rules."""

from dice import Json, Maybe, often, one, rare, some

BOOL = one(True, False)
QUANTITY = one("100m", "1", "0.5", "128Mi", "1e3").rarely("-1", "0", "1000m")
COUNT = one(1, 3).rarely(0, -1, 700)
USER = one(0, 1000).rarely(-1, 2**31)
NAME = one("cart", "web-2").rarely("Cart", "9lives", "a.b", "a" * 63, "a" * 64, "")
PORT = one(8080, 0).rarely("http", "h2c", "other", 70000)

HANDLERS: list[Json] = [
    {"httpGet": {"path": "/", "port": often(PORT)}},
    {"tcpSocket": {"port": often(PORT)}},
    {"exec": {"command": ["true"]}},
    {"grpc": {"port": 8080, "service": some("health")}},
]
TIMING = {
    "periodSeconds": Maybe(0.7, COUNT),
    "timeoutSeconds": some(COUNT),
    "failureThreshold": some(COUNT),
    "successThreshold": some(COUNT),
    "initialDelaySeconds": some(COUNT),
    "terminationGracePeriodSeconds": Maybe(0.06, 5),
}
PROBE = one(*(handler | TIMING for handler in HANDLERS)).rarely({}, TIMING, HANDLERS[0] | HANDLERS[2])
SECCOMP = {"type": one("RuntimeDefault", "Unconfined").rarely("Localhost", ""), "localhostProfile": rare("a.json")}
SOURCE = one({"secretKeyRef": {"name": "a", "key": "b"}}, {"configMapKeyRef": {"name": "a", "key": "b"}}).rarely(
    {"fieldRef": {"fieldPath": "metadata.name"}},
    {"resourceFieldRef": {"resource": "limits.cpu"}},
    {"fileKeyRef": {"volumeName": "data", "path": "a", "key": "b"}},
    {},
)
CONTAINER = {
    "image": one("cart", "example.com/shop/cart:1.2").rarely("", "Cart", "a@sha256:1", "a b"),
    "name": some(one("a", "b", "c", "d").rarely("queue-proxy", "user-container")),
    "env": some([{"name": one("A", "B").rarely("PORT", "K_SERVICE", ""), "valueFrom": often(SOURCE)}]),
    "envFrom": rare([{"secretRef": often({"name": "a"}), "configMapRef": often({"name": "a"})}]),
    "resources": some({part: often({"cpu": often(QUANTITY), "memory": often(QUANTITY)}) for part in ("limits", "requests")}),
    "securityContext": often({
        "runAsNonRoot": often(BOOL),
        "runAsUser": some(USER),
        "allowPrivilegeEscalation": often(BOOL),
        "privileged": rare(BOOL),
        "seccompProfile": often(SECCOMP),
        "capabilities": often({"drop": often([one("ALL", "all")]), "add": some([one("NET_BIND_SERVICE", "SYS_TIME")])}),
        "procMount": rare("Default"),
    }),
    "terminationMessagePolicy": rare(one("File", "Other")),
    "lifecycle": Maybe(0.004, {}),
    "restartPolicyRules": Maybe(0.008, [{"action": "Restart"}]),
}
PROBES = {"readinessProbe": some(PROBE), "livenessProbe": some(PROBE), "startupProbe": some(PROBE)}
PORTS = [{"containerPort": one(8080, 80).rarely(8012, 8008, 70000, 0), "name": some(one("h2c", "http1").rarely("web"))}]
MOUNTS = [{
    "name": one("data").rarely("other"),
    "mountPath": one("/data").rarely("/", "data", "/dev/../dev/log"),
    "readOnly": often(BOOL),
    "mountPropagation": rare(one("None", "Bidirectional")),
}]
PROJECTION = one({"secret": {"name": "a"}}, {"serviceAccountToken": {"path": "a"}}).rarely({}, {"podCertificate": {}})
VOLUMES: list[Json] = [
    {"secret": {"secretName": "a", "items": some([{"key": "a", "path": one("a").rarely("")}])}},
    {"configMap": {"name": "a"}},
    {"projected": {"sources": [PROJECTION]}},
    {"emptyDir": {"medium": some(one("Memory", "Disk")), "sizeLimit": some(QUANTITY)}},
    {"persistentVolumeClaim": {"claimName": "a", "readOnly": often(BOOL)}},
    {"hostPath": {"path": "/a"}},
    {"csi": {"driver": "a"}},
    {"image": {"reference": one("a").rarely(""), "pullPolicy": some(one("Always", "Sometimes"))}},
    {"ephemeral": {"volumeClaimTemplate": often({"spec": {"accessModes": ["ReadWriteOnce"]}})}},
]
VOLUME = one(*({"name": "data"} | source for source in VOLUMES)).rarely({"name": "data"}, {"name": "data", "nfs": {"server": "a", "path": "/a"}})
POD = {
    "timeoutSeconds": some(one(30, 300).rarely(0, -1, 601)),
    "responseStartTimeoutSeconds": rare(COUNT),
    "idleTimeoutSeconds": rare(COUNT),
    "containerConcurrency": some(one(0, 10).rarely(-1, 1001)),
    "serviceAccountName": rare(NAME),
    "automountServiceAccountToken": rare(BOOL),
    "enableServiceLinks": rare(BOOL),
    "securityContext": some({"runAsNonRoot": some(BOOL), "fsGroup": some(USER), "seccompProfile": often(SECCOMP)}),
    "initContainers": some([CONTAINER | {"startupProbe": rare(PROBE), "livenessProbe": rare(PROBE)}]),
    "nodeSelector": rare({"a": often("b")}),
    "tolerations": rare([often({"key": "a"})]),
    "affinity": rare({}),
    "dnsPolicy": rare("Default"),
    "hostNetwork": rare(BOOL),
    "runtimeClassName": rare("kata"),
    "priorityClassName": rare("high"),
    "shareProcessNamespace": rare(BOOL),
    **{name: Maybe(0.004, value) for name, value in
       {"hostnameOverride": "a", "workloadRef": {}, "terminationGracePeriodSeconds": 5, "hostname": "a"}.items()},
}
SERVING = CONTAINER | PROBES | {"ports": often(PORTS)}
REVISION_SPEC = one(
    POD | {"containers": [SERVING]},
    POD | {"containers": [SERVING | {"volumeMounts": MOUNTS}], "volumes": [VOLUME]},
    POD | {"containers": [SERVING | {"ports": PORTS}, CONTAINER | PROBES]},
).rarely({"containers": []}, POD | {"containers": [SERVING, SERVING]})

SCALE = one("1", "5").rarely("0", "-1", "x", "")
TIME = one("60s", "10m").rarely("60", "1s", "2h", "1.5s", "")
AUTOSCALING = {f"autoscaling.knative.dev/{key}": Maybe(0.05, value) for key, value in {
    "class": one("kpa.autoscaling.knative.dev", "hpa.autoscaling.knative.dev").rarely("x.knative.dev", "keda"),
    "metric": one("rps", "concurrency").rarely("cpu", ""),
    "min-scale": SCALE, "minScale": SCALE, "max-scale": SCALE, "initial-scale": SCALE, "activation-scale": SCALE,
    "target": SCALE, "window": TIME, "scale-down-delay": TIME, "target-burst-capacity": SCALE,
}.items()}
NETWORKING = {f"networking.knative.dev/{key}": rare("x") for key in ("ingress.class", "visibility", "http-protocol", "other")}
TEMPLATE = {
    "metadata": Maybe(0.6, {
        "name": some(one("cart-1", "web-2-a").rarely("other", "cart-A")),
        "annotations": AUTOSCALING | NETWORKING | {
            "serving.knative.dev/progress-deadline": rare(TIME),
            "queue.sidecar.serving.knative.dev/resource-percentage": rare(SCALE),
            "queue.sidecar.serving.knative.dev/cpu-resource-limit": rare(one("1", "one")),
        },
    }),
    "spec": REVISION_SPEC,
}
METADATA = {
    "name": NAME,
    "namespace": "default",
    "labels": some({f"serving.knative.dev/{key}": some("cart") for key in ("service", "route", "deployment-hash")}),
    "annotations": often(NETWORKING | {
        "serving.knative.dev/rollout-duration": some(TIME),
        "serving.knative.dev/creator": some("someone"),
        "features.knative.dev/podspec-dryrun": Maybe(0.05, one("enabled", "strict", "Enabled")),
        "autoscaling.knative.dev/min-scale": rare("1"),
    }),
}


def traffic(target: Json) -> Json:
    share = {"percent": one(50).rarely(0, 101), "tag": often(one("a", "b", "c").rarely("A")), "latestRevision": rare(BOOL)}
    return one([target | {"percent": 100}], [target | share, {"revisionName": NAME} | share]).rarely([], [{}])


PROTOCOL = one("http1", "h2c").rarely("", "grpc")
REFERENCE = {"apiVersion": "apps/v1", "kind": "Deployment", "name": NAME, "namespace": rare("other")}
SPLIT = {"serviceName": NAME, "serviceNamespace": one("default").rarely("other"), "servicePort": one(80).rarely(0),
         "percent": often(one(100).rarely(50))}

# Each kind's API version, how often it is drawn, and its metadata and spec.
KINDS: dict[str, tuple[str, int, Json, Json]] = {
    "Service": ("serving.knative.dev/v1", 40, METADATA, {"template": TEMPLATE, "traffic": some(traffic({}))}),
    "Configuration": ("serving.knative.dev/v1", 12, METADATA, {"template": TEMPLATE}),
    "Revision": ("serving.knative.dev/v1", 15, METADATA | {"annotations": AUTOSCALING}, REVISION_SPEC),
    "Route": ("serving.knative.dev/v1", 5, METADATA, {"traffic": traffic({"configurationName": NAME})}),
    "DomainMapping": (
        "serving.knative.dev/v1beta1", 3,
        METADATA | {"name": one("shop.example.com").rarely("shop", "a.svc.cluster.local", "A.com")},
        {"ref": REFERENCE, "tls": some({"secretName": often("a")})},
    ),
    "PodAutoscaler": (
        "autoscaling.internal.knative.dev/v1alpha1", 2, METADATA | {"annotations": AUTOSCALING},
        {"scaleTargetRef": REFERENCE, "protocolType": PROTOCOL, "containerConcurrency": often(COUNT)},
    ),
    "Metric": (
        "autoscaling.internal.knative.dev/v1alpha1", 1, METADATA | {"annotations": AUTOSCALING},
        {"scrapeTarget": NAME, "stableWindow": COUNT, "panicWindow": COUNT},
    ),
    "Ingress": (
        "networking.internal.knative.dev/v1alpha1", 2, METADATA,
        {"rules": [{"hosts": ["a.com"], "http": {"paths": [{"splits": [SPLIT, rare(SPLIT)]}]}}],
         "httpOption": some(one("Enabled", "Other")), "tls": some([{"secretName": NAME, "secretNamespace": NAME}])},
    ),
    "Certificate": (
        "networking.internal.knative.dev/v1alpha1", 1, METADATA,
        {"dnsNames": [one("a.com").rarely("")], "domain": often(one("a.com", "b.com")), "secretName": NAME},
    ),
    "ServerlessService": (
        "networking.internal.knative.dev/v1alpha1", 1, METADATA,
        {"mode": one("Serve", "Proxy").rarely(""), "objectRef": REFERENCE, "protocolType": PROTOCOL},
    ),
}
