use super::*;

#[test]
fn a_container_has_its_rules() {
    #[rustfmt::skip]
    let cases = [
        (json!({"future": 1, "tty": false, "imagePullPolicy": "Sometimes"}), ""),
        (json!({"image": null}), "spec.containers[0].image: image is required"),
        (json!({"image": "Cart"}), r#"image: "Cart" is not an image reference: a repository"#),
        (json!({"name": "queue-proxy"}), "Knative's own sidecar"),
        (json!({"tty": true}), "tty: Knative does not support tty"),
        (json!({"lifecycle": {}}), "lifecycle: Knative does not support"),
        (json!({"resources": {"claims": []}}), "resources.claims: Knative does not support"),
        (json!({"terminationMessagePolicy": "Logs"}), "Use one of File, FallbackToLogsOnError"),
        (json!({"env": [{"value": "a"}]}), "env[0].name: name is required"),
        (json!({"env": [{"name": "PORT"}]}), "choose the port with ports[0].containerPort"),
        (json!({"env": [{"name": "K_SERVICE"}]}), "is set by Knative"),
        (json!({"env": [{"name": "A", "valueFrom": {"fileKeyRef": {}}}]}), "fileKeyRef: Knative does not support"),
        (json!({"envFrom": [{}]}), "envFrom[0]: envFrom[0] needs one of configMapRef, secretRef"),
        (json!({"envFrom": [{"configMapRef": {}, "secretRef": {}}]}), "has more than one of configMapRef, secretRef"),
        (json!({"ports": [{"containerPort": 65535, "name": "h2c", "protocol": "TCP"}]}), ""),
        (json!({"ports": [{"containerPort": 65536}]}), "65536 is out of range. Use 0 to 65535"),
        (json!({"ports": [{"containerPort": 9090}]}), "9090 is taken"),
        (json!({"ports": [{"name": "http"}]}), "Use one of http1, h2c"),
        (json!({"ports": [{"protocol": "UDP"}]}), r#""UDP" is not allowed. Use TCP"#),
        (json!({"ports": [{"hostPort": 80}]}), "hostPort: Knative does not support"),
        (json!({"ports": [{}, {}]}), "ports[1]: this port is one too many"),
        (json!({"securityContext": {"privileged": false, "runAsUser": 0, "capabilities": {"drop": ["ALL"]}}}), ""),
        (json!({"securityContext": {"privileged": true}}), "privileged: privileged can only be false"),
        (json!({"securityContext": {"procMount": ""}}), "procMount: Knative does not support"),
        (json!({"securityContext": {"runAsGroup": 2147483648_i64}}), "runAsGroup: 2147483648 is out of range"),
    ];
    cases.into_iter().for_each(|(container, fault)| Case::container(container).fault(fault));
}

#[test]
fn a_probe_has_its_rules() {
    let readiness = |timing| json!({"readinessProbe": merged(json!({"exec": {}, "successThreshold": 1}), timing)});
    #[rustfmt::skip]
    let cases = [
        (json!({"livenessProbe": {}}), "livenessProbe: livenessProbe needs one of httpGet, tcpSocket, exec, grpc"),
        (json!({"startupProbe": {"exec": {}, "grpc": {}}}), "has more than one of exec, grpc"),
        (json!({"livenessProbe": {"httpGet": {"port": "http"}, "periodSeconds": -1}}), ""),
        (json!({"livenessProbe": {"tcpSocket": {"port": "http"}}, "ports": [{"name": "h2c"}]}), r#"Use "h2c" or a number"#),
        (readiness(json!({"periodSeconds": 1, "timeoutSeconds": 1, "failureThreshold": 1})), ""),
        (readiness(json!({"periodSeconds": 1, "timeoutSeconds": 1})), "failureThreshold: 0 is out of range"),
        (readiness(json!({"periodSeconds": -1, "timeoutSeconds": 1, "failureThreshold": 1})), "periodSeconds: -1"),
        (readiness(json!({"timeoutSeconds": 1})), "timeoutSeconds: 1 has no meaning without a period"),
        (readiness(json!({"initialDelaySeconds": -1})), "initialDelaySeconds: -1"),
        (readiness(json!({"successThreshold": 0})), "successThreshold: 0"),
    ];
    cases.into_iter().for_each(|(container, fault)| Case::container(container).fault(fault));
}

#[test]
fn the_pod_has_its_rules() {
    #[rustfmt::skip]
    let cases = [
        (json!({"timeoutSeconds": 600, "containerConcurrency": 1000, "automountServiceAccountToken": false, "hostPID": false}), ""),
        (json!({"containers": []}), "spec.containers: containers is required"),
        (json!({"timeoutSeconds": 601}), "Use 0 to 600, the max-revision-timeout-seconds"),
        (json!({"containerConcurrency": -1}), "Use 0 to 1000"),
        (json!({"serviceAccountName": "A"}), "serviceAccountName: \"A\" is not a valid name"),
        (json!({"automountServiceAccountToken": true}), "can only be false"),
        (json!({"terminationGracePeriodSeconds": 0}), "Knative does not support"),
    ];
    cases.into_iter().for_each(|(spec, fault)| Case::revision(spec).fault(fault));
    let limited = json!({"allow-container-concurrency-zero": "false"});
    Case::revision(json!({"containerConcurrency": 0})).under("config-defaults", limited).fault("Use 1 to 1000");
}

fn mounting(volume: Value, mount: Value) -> Case {
    let mount = merged(json!({"name": "data", "mountPath": "/data", "readOnly": true}), mount);
    let volume = merged(json!({"name": "data"}), volume);
    Case::revision(json!({"containers": [{"image": "cart", "volumeMounts": [mount]}], "volumes": [volume]}))
}

#[test]
fn each_flag_is_named_until_it_is_on() {
    let (pod, volume) = (Case::revision, |source| mounting(source, json!({})));
    #[rustfmt::skip]
    let cases = [
        ("affinity", true, pod(json!({"affinity": {}}))),
        ("dnsconfig", true, pod(json!({"dnsConfig": {}}))),
        ("dnspolicy", true, pod(json!({"dnsPolicy": "None"}))),
        ("hostaliases", true, pod(json!({"hostAliases": [{}]}))),
        ("hostipc", true, pod(json!({"hostIPC": true}))),
        ("hostnetwork", true, pod(json!({"hostNetwork": true}))),
        ("hostpid", true, pod(json!({"hostPID": true}))),
        ("nodeselector", true, pod(json!({"nodeSelector": {"a": "b"}}))),
        ("priorityclassname", true, pod(json!({"priorityClassName": "a"}))),
        ("runtimeclassname", true, pod(json!({"runtimeClassName": ""}))),
        ("schedulername", true, pod(json!({"schedulerName": "a"}))),
        ("securitycontext", true, pod(json!({"securityContext": {}}))),
        ("securitycontext", true, pod(json!({"securityContext": {"fsGroup": 1}}))),
        ("shareprocessnamespace", true, pod(json!({"shareProcessNamespace": false}))),
        ("tolerations", true, pod(json!({"tolerations": []}))),
        ("topologyspreadconstraints", true, pod(json!({"topologySpreadConstraints": [{}]}))),
        ("fieldref", true, Case::container(json!({"env": [{"name": "A", "valueFrom": {"fieldRef": {}}}]}))),
        ("fieldref", true, Case::container(json!({"env": [{"name": "A", "valueFrom": {"resourceFieldRef": {}}}]}))),
        ("init-containers", false, pod(json!({"initContainers": [{"name": "init", "image": "init"}]}))),
        ("volumes-emptydir", false, volume(json!({"emptyDir": {}}))),
        ("volumes-hostpath", false, volume(json!({"hostPath": {}}))),
        ("volumes-csi", false, volume(json!({"csi": {}}))),
        ("volumes-ephemeral", false, volume(json!({"ephemeral": {}}))),
        ("volumes-image", false, volume(json!({"image": {"reference": "a"}}))),
        ("persistent-volume-claim", false, volume(json!({"persistentVolumeClaim": {"readOnly": true}}))),
        ("volumes-mount-propagation", false, mounting(json!({"secret": {}}), json!({"mountPropagation": "None"}))),
    ];
    for (flag, allowed_is_enough, case) in cases {
        let key = format!("kubernetes.podspec-{flag}");
        let advice = format!("Set {key}: enabled in config-features");
        for (value, passes) in [("disabled", false), ("allowed", allowed_is_enough), ("enabled", true)] {
            case.clone().under("config-features", json!({&key: value})).fault(if passes { "" } else { &advice });
        }
    }
}

#[test]
fn volumes_and_mounts_have_their_rules() {
    let projected = |source| json!({"projected": {"sources": [source]}});
    let (secret, any) = (|| json!({"secret": {}}), || json!({}));
    #[rustfmt::skip]
    let cases = [
        (any(), any(), "volumes[0]: volumes[0] needs one of secret, configMap"),
        (json!({"secret": {}, "configMap": {}}), any(), "has more than one of secret, configMap"),
        (json!({"secret": {}, "nfs": {}}), any(), "nfs: Knative does not support"),
        (json!({"secret": {}, "name": "a.b"}), json!({"name": "a.b"}), "is not a valid name"),
        (json!({"configMap": {"items": [{"key": "a"}]}}), any(), "configMap.items[0].path: path is required"),
        (json!({"emptyDir": {"medium": "Memory", "sizeLimit": "0"}}), json!({"readOnly": false}), ""),
        (json!({"emptyDir": {"medium": "HugePages"}}), any(), "Use Memory"),
        (json!({"emptyDir": {"sizeLimit": "-1m"}}), any(), "is negative"),
        (json!({"image": {}}), any(), "image.reference: reference is required"),
        (json!({"image": {"reference": "a", "pullPolicy": "always"}}), any(), "Use one of Always"),
        (json!({"persistentVolumeClaim": {}}), any(), "kubernetes.podspec-persistent-volume-write"),
        (json!({"persistentVolumeClaim": {"readOnly": true}}), json!({"readOnly": false}), "the volume's claim is readOnly"),
        (projected(any()), any(), "sources[0]: sources[0] needs one of"),
        (projected(json!({"secret": {}})), any(), "secret.name: name is required"),
        (projected(json!({"configMap": {"name": "a", "items": [{"path": "a"}]}})), any(), "items[0].key: key is required"),
        (projected(json!({"serviceAccountToken": {}})), any(), "path: path is required"),
        (projected(json!({"downwardAPI": {"items": [{"path": "a"}]}})), any(), "needs one of fieldRef, resourceFieldRef"),
        (projected(json!({"downwardAPI": {"items": []}})), any(), "downwardAPI.items: items is empty"),
        (projected(json!({"downwardAPI": {}, "podCertificate": {}})), any(), "podCertificate: Knative does not support"),
        (secret(), json!({"readOnly": null}), "readOnly: readOnly must be true"),
        (secret(), json!({"mountPath": ""}), "mountPath: mountPath is required"),
        (secret(), json!({"mountPath": "data"}), "is not an absolute path"),
        (secret(), json!({"mountPath": "/a/..//dev/./log/"}), "is reserved"),
        (secret(), json!({"subPathExpr": "a"}), "subPathExpr: Knative does not support"),
        (secret(), json!({"mountPropagation": "Bidirectional"}), "Use one of None, HostToContainer"),
    ];
    let flags = [
        "kubernetes.podspec-volumes-image",
        "kubernetes.podspec-persistent-volume-claim",
        "kubernetes.podspec-volumes-mount-propagation",
    ];
    cases.into_iter().for_each(|(volume, mount, fault)| mounting(volume, mount).enabling(&flags).fault(fault));

    mounting(secret(), json!({"name": "other"}))
        .faults(&[r#"no container mounts "data""#, r#"no volume named "other""#]);
    for (read_only, advice) in
        [(true, "or remove the mount"), (false, "Without readOnly: true, it must be one of emptyDir")]
    {
        Case::container(json!({"volumeMounts": [{"name": "a", "mountPath": "/a", "readOnly": read_only}]}))
            .fault(advice);
    }
    let (volume, mounts) =
        (json!({"name": "a", "emptyDir": {}}), ["/a", "/a/"].map(|path| json!({"name": "a", "mountPath": path})));
    Case::revision(json!({"containers": [{"image": "cart", "volumeMounts": mounts}], "volumes": [volume, volume]}))
        .faults(&[
            "volumes[1].name: another volume",
            "volumeMounts[1].mountPath: \"/a/\" is the path of an earlier mount",
        ]);
}

#[test]
fn a_sidecar_has_its_rules() {
    let beside = |sidecar| {
        let sidecar = merged(json!({"name": "side", "image": "side"}), sidecar);
        Case::revision(json!({"containers": [{"name": "main", "image": "cart", "ports": [{}]}, sidecar]}))
    };
    beside(json!({"env": [{"name": "PORT"}], "livenessProbe": {}})).fault("");
    beside(json!({}))
        .under("config-features", json!({"multi-container": "allowed"}))
        .fault("Set multi-container: enabled");
    beside(json!({"name": "main"})).fault("containers[1].name: another container is also named");
    beside(json!({"ports": [{}]})).fault("containers[1].ports[0]: this port is one too many");
    let probed = |handler| beside(json!({"livenessProbe": {"httpGet": handler}}));
    probed(json!({"port": 81})).fault("Set multi-container-probing: enabled");
    probed(json!({"port": 81})).enabling(&["multi-container-probing"]).fault("");
    probed(json!({})).enabling(&["multi-container-probing"]).fault("httpGet.port: port is required");
    Case::revision(json!({"containers": [{"name": "a", "image": "cart"}, {"name": "b", "image": "cart"}]}))
        .fault("no container has ports");
}

#[test]
fn an_init_container_has_its_rules() {
    for (container, fault) in [
        (json!({"env": [{"name": "PORT"}], "ports": [{"name": "dns", "protocol": "UDP"}, {}]}), ""),
        (json!({"ports": [{"containerPort": 8012}]}), "spec.initContainers[0].ports[0].containerPort"),
        (json!({"startupProbe": {}}), "cannot have a probe"),
        (json!({"name": "main"}), "initContainers[0].name: another container"),
    ] {
        let container = merged(json!({"name": "init", "image": "init"}), container);
        Case::revision(json!({"containers": [{"name": "main", "image": "cart"}], "initContainers": [container]}))
            .enabling(&["kubernetes.podspec-init-containers"])
            .fault(fault);
    }
}

#[test]
fn secure_defaults_allow_what_they_set_and_no_more() {
    let adding = |names| Case::container(json!({"securityContext": {"capabilities": {"add": names}}}));
    let (secure, flag) = (["secure-pod-defaults"], "kubernetes.containerspec-addcapabilities");
    adding(json!(["NET_BIND_SERVICE"])).fault(flag);
    adding(json!(["NET_BIND_SERVICE"])).enabling(&secure).fault("");
    adding(json!(["NET_BIND_SERVICE", "KILL"])).enabling(&secure).fault(flag);
    adding(json!(["KILL"])).enabling(&[flag]).fault("");

    let (pod, flag) =
        (|context| Case::revision(json!({"securityContext": context})), "kubernetes.podspec-securitycontext");
    pod(json!({"seccompProfile": {"type": "Unconfined"}})).enabling(&secure).fault("");
    pod(json!({"seccompProfile": {"type": "Localhost"}})).enabling(&secure).fault(flag);
    pod(json!({"sysctls": [{}], "supplementalGroups": [1, -1]}))
        .enabling(&[flag])
        .faults(&["sysctls", "supplementalGroups[1]: -1"]);
}

#[test]
fn lax_security_is_a_warning() {
    let warnings = |case: Case| case.lines(Severity::Warning);
    let all = "spec.containers[0].securityContext: Kubernetes' defaults are insecure. \
        Set allowPrivilegeEscalation, capabilities.drop, runAsNonRoot, seccompProfile.type [insecure-defaults]";
    assert_eq!(warnings(Case::container(json!({}))), [all]);
    assert_eq!(warnings(Case::container(json!({})).enabling(&["secure-pod-defaults"])), [""; 0]);
    let dropping = |name| {
        let container =
            json!({"securityContext": {"allowPrivilegeEscalation": true, "capabilities": {"drop": [name]}}});
        let pod = json!({"runAsNonRoot": false, "seccompProfile": {"type": "Unconfined"}});
        warnings(Case::revision(json!({"containers": [container], "securityContext": pod})))
    };
    assert_eq!(dropping("ALL"), [""; 0]);
    assert!(matches!(&dropping("all")[..], [only] if only.ends_with("Write ALL")));
}
