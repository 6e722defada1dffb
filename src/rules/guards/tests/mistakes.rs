//! What the guards find beyond their examples, and the legitimate uses that look like those mistakes.

use super::examples::findings;
use crate::rules::guards::Guard;
use crate::testing::manifests;

/// Each case is the expected rule, or nothing, then words of its one finding, then the manifests.
#[track_caller]
pub(super) fn assert_cases(cases: &[(&str, &str, String)]) {
    let mut faults = Vec::new();
    for (id, words, text) in cases {
        let found = Vec::from_iter(findings(&Guard::BLANK, &manifests(text)).iter().map(|(_, it)| it.to_string()));
        let is_expected = |it: &String| it.contains(words) && it.ends_with(&format!("[{id}]"));
        if found.len() != usize::from(!id.is_empty()) || !found.iter().all(is_expected) {
            faults.push(format!("expected {id:?} with {words:?}, found {found:#?} in\n{text}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

pub(super) fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{rest}\n")
}

pub(super) fn knative(kind: &str, metadata: &str, spec: &str) -> String {
    let version = if kind == "DomainMapping" { "v1beta1" } else { "v1" };
    object(&format!("serving.knative.dev/{version}"), kind, metadata, &format!("spec: {{{spec}}}"))
}

pub(super) fn pod(annotations: &str, pod: &str) -> String {
    knative(
        "Service",
        "name: cart",
        &format!("template: {{metadata: {{annotations: {{{annotations}}}}}, spec: {{{pod}}}}}"),
    )
}

pub(super) fn container(fields: &str) -> String {
    pod("", &format!("containers: [{{{fields}}}]"))
}

/// Annotations without their prefix.
pub(super) fn scaling(annotations: &str) -> String {
    pod(&format!(", {annotations}").replace(", ", ", autoscaling.knative.dev/")[2..], "containers: [{image: app}]")
}

pub(super) fn hpa(annotations: &str) -> String {
    scaling(&format!("class: hpa.autoscaling.knative.dev, {annotations}"))
}

pub(super) fn map(name: &str, data: &str) -> String {
    object("v1", "ConfigMap", &format!("name: config-{name}, namespace: knative-serving"), &format!("data: {{{data}}}"))
}

pub(super) fn serving(spec: &str) -> String {
    object(
        "operator.knative.dev/v1beta1",
        "KnativeServing",
        "name: main, namespace: knative-serving",
        &format!("spec: {{{spec}}}"),
    )
}

pub(super) fn kourier(options: &str, network: &str, rest: &str) -> String {
    let class = "ingress-class: kourier.ingress.networking.knative.dev";
    serving(&format!(
        "ingress: {{kourier: {{enabled: true, {options}}}}}, config: {{network: {{{class}, {network}}}, {rest}}}"
    ))
}

#[test]
fn scaling_settings() {
    assert_cases(&[
        (
            "scale-conflict",
            "3 (max-scale in config-autoscaler)",
            map("autoscaler", "max-scale: '3'") + &scaling("min-scale: '5'"),
        ),
        ("", "", map("autoscaler", "max-scale: '3'") + &scaling("min-scale: '5', max-scale: '0'")),
        ("scale-conflict", "never scales to zero", scaling("min-scale: '1', scale-to-zero-pod-retention-period: 1m")),
        (
            "scale-conflict",
            "enable-scale-to-zero",
            map("autoscaler", "enable-scale-to-zero: 'false'") + &scaling("min-scale: '0'"),
        ),
        (
            "scale-conflict",
            "(container-concurrency in config-defaults)",
            map("defaults", "container-concurrency: '5'") + &scaling("target: '9'"),
        ),
        ("", "", map("defaults", "container-concurrency: '5'") + &scaling("target: '9', metric: rps")),
        ("autoscaler-class", "Use kpa.", map("autoscaler", "pod-autoscaler-class: KPA")),
        ("", "", scaling("class: keda.example.com, own-key: '1', initial-scale: '9', max-scale: '1'")),
        ("autoscaler-ignores", "cannot scale to zero", hpa("min-scale: '0'")),
        ("", "", hpa("min-scale: '0', prometheus-query: up")),
        ("autoscaler-incomplete", "no source", hpa("metric: rps, target: '5'")),
        ("autoscaler-incomplete", "Use cpu", hpa("metric: CPU, target: '5'")),
        ("autoscaler-incomplete", "read as Mi", hpa("metric: memory, target: '268435456'")),
        ("autoscaler-incomplete", "requests.cpu", hpa("target: '70'")),
        ("", "", hpa("target: '70'") + &object("v1", "LimitRange", "name: limits", "")),
        ("", "", hpa("target: '70'") + &map("defaults", "revision-cpu-request: 100m")),
        ("", "", hpa("metric: queue_length, target: '5'")),
    ]);
}

#[test]
fn timeouts_probes_and_resources() {
    let sidecar = |key: &str| pod(&format!("queue.sidecar.serving.knative.dev/{key}"), "");
    let liveness = container("livenessProbe: {httpGet: {port: 9000}}");
    assert_cases(&[
        ("timeout-conflict", "this is 300", pod("", "timeoutSeconds: 400, responseStartTimeoutSeconds: 300")),
        ("timeout-conflict", "timeoutSeconds is 60", pod("", "timeoutSeconds: 60, responseStartTimeoutSeconds: 90")),
        ("", "", pod("", "timeoutSeconds: 400, responseStartTimeoutSeconds: 30")),
        ("", "", pod("", "timeoutSeconds: 400") + &map("defaults", "revision-timeout-seconds: '500'")),
        ("probe-conflict", "900s", container("readinessProbe: {initialDelaySeconds: 900}")),
        ("", "", container("startupProbe: {tcpSocket: {port: 80}, failureThreshold: 60}")),
        ("probe-conflict", "no port", container("startupProbe: {httpGet: {path: /}}")),
        ("probe-conflict", "8080, and not 9000", liveness.clone()),
        ("", "", liveness + &map("features", "multi-container-probing: enabled")),
        (
            "resources-conflict",
            "(revision-cpu-request in config-defaults)",
            container("resources: {limits: {cpu: 100m}}") + &map("defaults", "revision-cpu-request: '1'"),
        ),
        ("", "", container("resources: {requests: {memory: 1Gi}, limits: {memory: 1024Mi}}")),
        ("resources-conflict", "needs a limit", container("resources: {requests: {nvidia.com/gpu: 1}}")),
        ("", "", container("resources: {limits: {nvidia.com/gpu: 1}}")),
        ("resources-conflict", "25m (the default of", sidecar("cpu-resource-limit: 10m")),
        ("quantity-unit", "under one megabyte", sidecar("memory-resource-limit: '128'")),
        ("quantity-unit", "whole cores", container("resources: {requests: {cpu: 500}}")),
        ("quantity-unit", "whole cores", map("defaults", "revision-cpu-limit: 500Mi")),
        (
            "",
            "",
            container("resources: {requests: {memory: 107374182400m, cpu: 1.5}, limits: {memory: 512M, cpu: 1000}}"),
        ),
        (
            "image-unresolvable",
            "\"ko.local\"",
            container("image: ko.local/app") + &map("deployment", "registries-skipping-tag-resolving: a.example"),
        ),
        ("", "", container("image: 'localhost:5000/app'")),
    ]);
}

#[test]
fn labels_and_annotations() {
    let top = |metadata: &str| knative("Service", &format!("name: cart, {metadata}"), "");
    assert_cases(&[
        ("key-unread", "serving.knative.dev/progress-deadline", pod("serving.knative.dev/progressDeadline: 9m", "")),
        ("key-unread", "memory-resource-limit", pod("queue.sidecar.serving.knative.dev/limitMemory: 1Gi", "")),
        ("key-unread", "config-autoscaler", scaling("scale-to-zero-grace-period: 1m")),
        ("key-unread", "Remove it", top("labels: {networking.knative.dev/edge: 'true'}")),
        (
            "",
            "",
            top("labels: {networking.knative.dev/edge: a}")
                + &map("domain", "a.example: 'selector: {networking.knative.dev/edge: a}'"),
        ),
        (
            "",
            "",
            top("labels: {function.knative.dev/name: a, knative.dev/type: app, serving.knative.dev/release: devel}"),
        ),
        ("", "", pod("client.knative.dev/user-image: a, qpoption.knative.dev/guard-activate: enable", "")),
        ("template-key-misplaced", "Move it", top("annotations: {serving.knative.dev/no-gc: 'true'}")),
        ("annotation-misplaced", "Move it", pod("kourier.knative.dev/disable-http2: 'true'", "")),
        ("annotation-misread", "Use \"true\"", pod("serving.knative.dev/no-gc: 'yes'", "")),
        ("", "", pod("serving.knative.dev/no-gc: 'false'", "")),
        (
            "annotation-misread",
            "Set that to allowed",
            pod("features.knative.dev/queueproxy-podinfo: enabled", "") + &map("features", ""),
        ),
        ("", "", pod("features.knative.dev/queueproxy-podinfo: enabled", "")),
        (
            "annotation-misread",
            "nothing serves",
            top("annotations: {networking.knative.dev/certificate-class: cert-manager}"),
        ),
    ]);
}

#[test]
fn settings() {
    let elsewhere = |name: &str, data: &str| map(name, data).replace("knative-serving", "shop");
    assert_cases(&[
        (
            "config-key-unknown",
            "Did you mean kubernetes.podspec-tolerations?",
            map("features", "podspec-tolerations: enabled"),
        ),
        ("config-key-unknown", "loglevel.queueproxy", map("logging", "loglevel.queue-proxy: debug")),
        ("", "", map("logging", "loglevel.my-controller: debug")),
        (
            "config-key-unknown",
            "needs 1.19 or later",
            serving("version: '1.18', config: {observability: {metrics-protocol: prometheus}}"),
        ),
        ("", "", serving("version: '1.18', config: {observability: {metrics.backend-destination: prometheus}}")),
        (
            "",
            "",
            serving("version: '1.18', config: {observability: {profiling.enable: 'true', runtime-profiling: enabled}}"),
        ),
        ("", "", serving("version: '1.30', config: {gc: {something-new: a}}")),
        ("config-key-retired", "tracing-sampling-rate", serving("config: {tracing: {sample-rate: '0.1'}}")),
        ("", "", map("observability", "metrics.backend-destination: prometheus, metrics-protocol: prometheus")),
        ("config-key-misplaced", "config-network", map("domain", "domain-template: ''")),
        ("config-key-shadowed", "wins with", map("deployment", "progress-deadline: 9m, progressDeadline: 5m")),
        ("config-value-misread", "acts as disabled", map("features", "kubernetes.podspec-init-containers: allowed")),
        ("", "", map("features", "kubernetes.podspec-affinity: 'false', kubernetes.podspec-tolerations: Allowed")),
        ("config-value-misread", "as enabled", map("features", "multi-container: 'false'")),
        ("config-value-misread", "not a domain", map("domain", "'*.example.com': ''")),
        ("config-value-misread", "matchLabels", map("network", "namespace-wildcard-cert-selector: 'wildcard: a'")),
        (
            "config-value-misread",
            "host:port",
            map("deployment", "registries-skipping-tag-resolving: 'https://r.example'"),
        ),
        ("config-invalid", "config-kourier", map("kourier", "stream-idle-timeout: '30'")),
        ("config-incomplete", "extauthz-protocol", map("kourier", "extauthz-host: 'auth:9000'")),
        (
            "config-incomplete",
            "persistent-volume-claim",
            map("features", "kubernetes.podspec-persistent-volume-write: enabled"),
        ),
        ("config-conflict", "25m (the default of", map("deployment", "queue-sidecar-cpu-limit: 10m")),
        ("config-template", "{{.Tag}}", map("network", "tag-template: '{{.Name}}'")),
        (
            "config-template",
            "Did you mean Code?",
            map(
                "observability",
                "logging.enable-request-log: 'true', logging.request-log-template: '{{.Response.code}}'",
            ),
        ),
        (
            "",
            "",
            elsewhere("defaults", "default-timeout-minutes: '60'") + &elsewhere("logging", "loglevel.controller: info"),
        ),
        ("", "", elsewhere("domain", "tls.crt: abc") + &elsewhere("network", "mtu: '1500'")),
    ]);
}

#[test]
fn installs() {
    let activator = |rest: &str| serving(&format!("workloads: [{{name: activator, {rest}}}]"));
    let domain = "domain: {example.com: ''}";
    assert_cases(&[
        (
            "override-unmatched",
            "Did you mean activator-pdb?",
            serving("podDisruptionBudgets: [{name: activator, minAvailable: 1}]"),
        ),
        ("override-unmatched", "Did you mean activator-service?", serving("services: [{name: activator}]")),
        ("override-unmatched", "part of controller", serving("deployments: [{name: domain-mapping}]")),
        ("override-unmatched", "Use activator", activator("env: [{container: main}]")),
        ("", "", serving("workloads: [{name: mine}], additionalManifests: [{URL: /a}]")),
        ("", "", serving("registry: {override: {METRICS_DOMAIN: a, net-kourier-controller/controller: b}}")),
        ("override-too-wide", "${NAME}", serving("registry: {default: example.com/knative}")),
        ("", "", serving("registry: {override: {controller: a, net-istio-controller/controller: b}}")),
        ("override-ineffective", "only raises", activator("replicas: 0")),
        (
            "override-invalid",
            "both",
            serving("podDisruptionBudgets: [{name: webhook-pdb, minAvailable: 1, maxUnavailable: 1}]"),
        ),
        ("override-invalid", "ConfigMap or Secret", serving("controller-custom-certs: {name: ca, type: secret}")),
        ("drain-blocked", "activator-pdb", activator("replicas: 4")),
        ("", "", activator("replicas: 5")),
        ("ingress-option-invalid", "30000", kourier("service-type: NodePort, http-port: 80", "", "")),
        (
            "ingress-option-invalid",
            "LoadBalancer",
            kourier("service-type: ClusterIP, service-load-balancer-ip: 10.0.0.1", "", ""),
        ),
        ("version-invalid", "spec.manifests", serving("manifests: [{URL: /a}]")),
        ("version-skip", "Go back", serving("version: '1.20'") + "status: {version: 1.23.0}"),
        ("redirect-without-tls", "closed port", kourier("", "http-protocol: Redirected", domain)),
        ("", "", kourier("", "http-protocol: Redirected, default-external-scheme: https", domain)),
        (
            "",
            "",
            kourier(
                "",
                "http-protocol: Redirected",
                &format!("{domain}, kourier: {{certs-secret-name: a, certs-secret-namespace: b}}"),
            ),
        ),
        (
            "wildcard-uncovered",
            "no wildcard",
            kourier(
                "",
                "namespace-wildcard-cert-selector: '{}', domain-template: '{{.Name}}-{{.Namespace}}.{{.Domain}}'",
                "",
            ),
        ),
        ("", "", map("network", "") + &map("kourier", "") + &map("istio", "")),
    ]);
}

#[test]
fn references_names_and_hosts() {
    let secret = |metadata: &str| object("v1", "Secret", metadata, "");
    let mount = |fields: &str| pod("", &format!("volumes: [{{secret: {{{fields}}}}}]"));
    let routed = |target: &str| knative("Service", "name: cart", &format!("traffic: [{{{target}}}]"));
    let revision = |name: &str| knative("Revision", &format!("name: {name}"), "");
    let mapping = |name: &str, metadata: &str| {
        knative(
            "DomainMapping",
            &format!("name: {name}, {metadata}"),
            "ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: cart}",
        )
    };
    let dashed =
        map("domain", "example.com: ''") + &map("network", "domain-template: '{{.Name}}-{{.Namespace}}.{{.Domain}}'");
    let service =
        |name: &str, namespace: &str| knative("Service", &format!("name: {name}, namespace: {namespace}"), "");
    assert_cases(&[
        ("object-missing", "Did you mean \"tls\"?", secret("name: tls") + &mount("secretName: tsl")),
        ("", "", secret("name: tls") + &mount("secretName: tsl, optional: true")),
        ("", "", mount("secretName: tls")),
        ("", "", secret("name: tls, namespace: prod") + &mount("secretName: tls")),
        (
            "",
            "",
            secret("name: a")
                + &object("bitnami.com/v1alpha1", "SealedSecret", "name: tls", "")
                + &mount("secretName: tls"),
        ),
        ("", "", map("gc", "") + &container("envFrom: [{configMapRef: {name: mine}}]")),
        ("", "", revision("cart-00001") + &routed("revisionName: cart-00002")),
        ("target-missing", "no Revision", revision("cart-00001") + &routed("revisionName: cart-00003")),
        ("name-taken", "\"v2-cart\"", routed("tag: v2") + &knative("Service", "name: v2-cart", "")),
        ("name-taken", "a Route has", routed("") + &knative("Route", "name: cart", "")),
        ("", "", routed("") + &object("v1", "Service", "name: cart, labels: {serving.knative.dev/route: cart}", "")),
        (
            "host-taken",
            "Service \"cart\"",
            map("domain", "example.com: ''")
                + &map(
                    "network",
                    r#"domain-template: '{{.Name}}.{{.Namespace}}{{index .Annotations "z"}}.{{.Domain}}'"#,
                )
                + &service("cart", "b")
                + &mapping("cart.b.example.com", "namespace: b, annotations: {z: z}"),
        ),
        ("", "", dashed.clone() + &service("a", "b") + &service("a", "c")),
        (
            "host-taken",
            "Service \"cart\"",
            dashed + &service("cart", "b") + &mapping("cart-b.example.com", "namespace: b"),
        ),
        (
            "private-published",
            "always public",
            routed("") + &mapping("a.example", "labels: {networking.knative.dev/visibility: cluster-local}"),
        ),
        ("", "", map("domain", "svc.cluster.local: ''") + &routed("") + &mapping("a.example", "")),
    ]);
}

#[test]
fn gateways_issuers_and_templates() {
    let mapping =
        |reference: &str| knative("DomainMapping", "name: a.example", &format!("ref: {{name: a, {reference}}}"));
    let private = knative("Service", "name: cart, labels: {networking.knative.dev/visibility: cluster-local}", "");
    let gateway = "'[{name: a, namespace: b, service: a.b.svc.cluster.local}]'";
    assert_cases(&[
        ("", "", map("deployment", "registries-skipping-tag-resolving: 'docker.io,index.docker.io'")),
        (
            "ingress-namespace",
            "would make it in \"knative-serving\"",
            serving(
                "config: {istio: {local-gateways: '[{name: knative-local-gateway, namespace: knative-serving, service: knative-local-gateway.mesh.svc}]'}}",
            ),
        ),
        (
            "",
            "",
            serving(
                "config: {istio: {local-gateway.knative-serving.knative-local-gateway: knative-local-gateway.mesh.svc}}",
            ),
        ),
        ("", "", map("istio", &format!("external-gateways: {gateway}"))),
        ("config-conflict", "net-istio", map("istio", &format!("external-gateways: {gateway}, gateway.b.a: a.b"))),
        ("config-value-misread", "no scheme", map("istio", "gateway.b.a: 'http://a.b'")),
        ("config-value-misread", "no service", map("istio", "local-gateways: '[{name: a, namespace: b}]'")),
        ("config-value-misread", "namespace/name", map("gateway", "external-gateways: '[{class: a, gateway: b}]'")),
        (
            "config-value-misread",
            "Use ClusterIssuer",
            map("certmanager", "issuerRef: '{kind: clusterissuer, name: a}'"),
        ),
        ("", "", map("certmanager", "issuerRef: '{kind: AWSPCAClusterIssuer, name: a}'")),
        ("config-incomplete", "traced", map("observability", "tracing-protocol: stdout")),
        ("", "", map("observability", "tracing-protocol: stdout, tracing-sampling-rate: '0'")),
        ("config-template", "no DNS name", map("network", "domain-template: '{{.Name}}_{{.Namespace}}.{{.Domain}}'")),
        ("config-template", "a container", map("defaults", "container-name-template: '{{.Name}}_app'")),
        ("config-unknown", "to autoscaler", serving("config: {autoscaling: {min-scale: '1'}}")),
        ("", "", serving("config: {acme-logging: {loglevel.controller: info}}")),
        ("autoscaler-incomplete", "1%", hpa("target: '0.7'")),
        ("target-missing", "Use Service", mapping("apiVersion: serving.knative.dev/v1, kind: service")),
        ("target-missing", "no address", mapping("apiVersion: apps/v1, kind: Deployment")),
        (
            "private-published",
            "publish",
            private + &knative("Route", "name: web", "traffic: [{revisionName: cart-00001, percent: 100}]"),
        ),
    ]);
}
