//! The guards on what stands around a Service, each with the legitimate set-ups that look like its mistake.

use super::mistakes::*;

fn cart(annotations: &str, container: &str) -> String {
    let template = format!("metadata: {{annotations: {{{annotations}}}}}, spec: {{containers: [{{{container}}}]}}");
    knative("Service", "name: cart, namespace: shop", &format!("template: {{{template}}}"))
}

fn beside(api_version: &str, kind: &str, namespace: &str, spec: &str) -> String {
    let name = format!("p{}", spec.len());
    object(api_version, kind, &format!("name: {name}, namespace: {namespace}"), &format!("spec: {{{spec}}}"))
}

fn namespace(name: &str, labels: &str) -> String {
    object("v1", "Namespace", &format!("name: {name}, labels: {{{labels}}}"), "")
}

#[test]
fn limit_ranges_and_quotas() {
    let range = |limit: &str| beside("v1", "LimitRange", "shop", &format!("limits: [{{{limit}}}]"));
    let quota = |spec: &str| beside("v1", "ResourceQuota", "shop", spec);
    let sized = |annotations| cart(annotations, "resources: {requests: {cpu: 1}, limits: {cpu: 1}}");
    let id = "pod-refused";
    assert_cases(&[
        (
            id,
            "gives it a limit of 500m",
            range("type: Container, default: {cpu: 500m}") + &cart("", "resources: {requests: {cpu: 1}}"),
        ),
        (
            id,
            "sidecar has a cpu limit of over 4 times",
            range("type: Container, default: {cpu: 1}, maxLimitRequestRatio: {cpu: 4}") + &sized(""),
        ),
        (id, "request of 1025m", range("type: Pod, max: {cpu: 1}") + &sized("")),
        (
            id,
            "example.com/gpu request of 2",
            quota("hard: {requests.example.com/gpu: 1}") + &cart("", "resources: {limits: {example.com/gpu: 2}}"),
        ),
        (id, "needs 3 services", quota("hard: {services: 2}") + &sized("")),
        (id, "sidecar has no cpu limit", quota("hard: {limits.cpu: 9}") + &sized("")),
        (id, "scale of 9", quota("hard: {cpu: 9}") + &sized("autoscaling.knative.dev/min-scale: '9'")),
        ("", "", quota("hard: {limits.cpu: 9}") + &range("type: Container, default: {cpu: 1}") + &sized("")),
        ("", "", quota("hard: {limits.cpu: 9}, scopes: [Terminating]") + &sized("")),
        ("", "", beside("v1", "ResourceQuota", "bank", "hard: {limits.cpu: 9}") + &sized("")),
    ]);
}

#[test]
fn pod_security() {
    let level = |level: &str| namespace("shop", &format!("pod-security.kubernetes.io/enforce: {level}"));
    assert_cases(&[
        (
            "pod-security",
            "default capabilities",
            level("baseline") + &cart("", "securityContext: {capabilities: {add: [NET_ADMIN]}}"),
        ),
        ("pod-security", "allowPrivilegeEscalation: false, ", level("restricted") + &cart("", "image: app")),
        ("", "", level("restricted") + &map("features", "secure-pod-defaults: enabled") + &cart("", "image: app")),
        ("", "", level("baseline") + &cart("", "image: app")),
        ("", "", namespace("shop", "pod-security.kubernetes.io/warn: restricted") + &cart("", "image: app")),
    ]);
}

#[test]
fn ports_and_images() {
    let id = "port-conflict";
    assert_cases(&[
        (id, "listens on 9090", container("env: [{name: MANAGEMENT_SERVER_PORT, value: '9090'}]")),
        (id, "listen on 5000", container("command: [sh, -c, 'gunicorn --bind 0.0.0.0:5000 app']")),
        (id, "listen on 80,", container("image: 'nginx:1.29'")),
        (id, "speaks HTTPS", container("readinessProbe: {httpGet: {scheme: HTTPS}}")),
        (id, "named h2c", container("args: [--grpc-port, '8080']")),
        (
            "",
            "",
            container(
                "env: [{name: PROMETHEUS_URL, value: 'http://prometheus.monitoring:9090'}, {name: DB_PORT, value: '9090'}]",
            ),
        ),
        ("", "", container("env: [{name: SERVER_HOST, value: db}, {name: SERVER_PORT, value: '5432'}]")),
        ("", "", container("args: [--http_port=8080, --grpc_port=8081]")),
        ("", "", container("args: [--port=9000, --rest_api_port=8080]")),
        (id, "listens on 9090", container("env: [{name: JAVA_OPTS, value: -Xmx1g -Dserver.port=9090}]")),
        ("", "", container("command: [sh, -c, 'wait-for --port 5432 && exec app']")),
        ("", "", container("args: [--host=db.example.com, --port=5432]")),
        ("", "", container("image: nginxinc/nginx-unprivileged")),
        ("image-pulled", "index.docker.io", container("image: 'cart:1', imagePullPolicy: Never")),
        ("", "", container("image: 'dev.local/cart:1'")),
        ("", "", container("image: dev.local/cart, imagePullPolicy: Never")),
        (
            "timeout-conflict",
            "these 120",
            pod("", "timeoutSeconds: 60, idleTimeoutSeconds: 120, containers: [{image: app}]"),
        ),
    ]);
}

#[test]
fn network_policies() {
    let policy = |namespace, spec: &str| beside("networking.k8s.io/v1", "NetworkPolicy", namespace, spec);
    let from = |peer: &str, ports: &str| {
        policy("shop", &format!("podSelector: {{}}, ingress: [{{from: [{peer}], ports: [{ports}]}}]"))
    };
    let knative = "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: knative-serving}}}";
    let (id, closed, cart) = ("network-policy", policy("shop", "podSelector: {}"), &cart("", "image: app"));
    assert_cases(&[
        (id, "on port 8012", from(knative, "{port: 8080}") + cart),
        (id, "the autoscaler from", from(knative, "{port: queue-port}") + cart),
        (id, "the gateway in \"istio-system\"", from(knative, "") + &serving("") + cart),
        (
            id,
            "the activator",
            closed.clone() + &policy("shop", "podSelector: {matchLabels: {app: cart}}, ingress: [{}]") + cart,
        ),
        (
            id,
            "the activator",
            from("{namespaceSelector: {matchLabels: {a: b}}}", "") + &namespace("knative-serving", "") + cart,
        ),
        (
            id,
            "the activator from the autoscaler",
            policy("knative-serving", "podSelector: {}, policyTypes: [Egress]") + &serving(""),
        ),
        ("", "", from(knative, "") + &kourier("", "", "") + cart),
        (
            "",
            "",
            from(knative, "") + &serving("config: {istio: {external-gateways: '[]', local-gateways: '[]'}}") + cart,
        ),
        ("", "", from("{namespaceSelector: {matchLabels: {a: b}}}", "") + cart),
        ("", "", from("{ipBlock: {cidr: 10.0.0.0/8}}", "{port: 8000, endPort: 9999}") + cart),
        (
            "",
            "",
            closed
                + &policy("shop", "podSelector: {matchLabels: {serving.knative.dev/service: cart}}, ingress: [{}]")
                + cart,
        ),
        ("", "", policy("shop", "podSelector: {matchLabels: {app: db}}") + cart),
        ("", "", policy("shop", "podSelector: {}, policyTypes: [Egress]") + cart),
    ]);
}

#[test]
fn istios_policies() {
    let authorization = |namespace, spec: &str| beside("security.istio.io/v1", "AuthorizationPolicy", namespace, spec);
    let source = |source: &str| authorization("shop", &format!("rules: [{{from: [{{source: {{{source}}}}}]}}]"));
    let strict = |spec: &str| {
        beside("security.istio.io/v1beta1", "PeerAuthentication", "shop", &format!("mtls: {{mode: STRICT}}, {spec}"))
    };
    let outside = namespace("shop", "istio-injection: enabled") + &namespace("knative-serving", "");
    let inside =
        namespace("shop", "istio-injection: enabled") + &namespace("knative-serving", "istio-injection: enabled");
    let (id, plain) = ("mesh-policy", &cart("", "image: app"));
    let injected = serving(
        "workloads: [{name: activator, labels: {sidecar.istio.io/inject: 'true'}}, {name: autoscaler, annotations: {sidecar.istio.io/inject: 'true'}}]",
    );
    assert_cases(&[
        (id, "let the activator call", authorization("shop", "") + plain),
        (id, "let the activator call", source("principals: [cluster.local/ns/knative-serving/sa/controller]") + plain),
        (
            id,
            "let the activator call",
            authorization("shop", "action: DENY, rules: [{from: [{source: {notNamespaces: [shop]}}]}]") + plain,
        ),
        (id, "has no identity", source("namespaces: [knative-serving]") + &outside + plain),
        (id, "demands mutual TLS", strict("") + &outside + plain),
        (
            id,
            "let the autoscaler call",
            authorization("shop", "rules: [{to: [{operation: {ports: ['8012']}}]}]") + plain,
        ),
        ("", "", source("namespaces: ['knative-*']") + plain),
        (id, "let the activator call", source("requestPrincipals: ['*']") + plain),
        (id, "call the autoscaler", authorization("knative-serving", "") + &serving("")),
        ("", "", source("namespaces: [shop, knative-serving]") + &inside + &serving("") + plain),
        ("", "", authorization("istio-system", "") + plain),
        ("", "", authorization("shop", "selector: {matchLabels: {app: db}}") + plain),
        ("", "", strict("") + plain),
        ("", "", strict("") + &outside + &injected + plain),
        ("", "", strict("") + &outside + &cart("sidecar.istio.io/inject: 'false'", "image: app")),
    ]);
}

#[test]
fn callers() {
    let caller = |address: &str| {
        let spec = format!("template: {{spec: {{containers: [{{env: [{{name: CART, value: '{address}'}}]}}]}}}}");
        beside("apps/v1", "Deployment", "shop", &spec) + &cart("", "image: app")
    };
    let ingress = |host: &str, port| {
        let backend = format!("backend: {{service: {{name: cart, port: {{number: {port}}}}}}}");
        beside(
            "networking.k8s.io/v1",
            "Ingress",
            "shop",
            &format!("rules: [{{host: {host}, http: {{paths: [{{{backend}}}]}}}}]"),
        ) + &map("domain", "example.com: ''")
            + &cart("", "image: app")
    };
    let forwarded = |authority: &str, to: &str| {
        let route = format!("rewrite: {{authority: '{authority}'}}, route: [{{destination: {{host: {to}}}}}]");
        let spec = format!("hosts: [www.example.com], gateways: [edge], http: [{{{route}}}]");
        beside("networking.istio.io/v1", "VirtualService", "shop", &spec) + &cart("", "image: app")
    };
    let id = "address-unserved";
    assert_cases(&[
        (id, "bare name", caller("http://cart/items")),
        (id, "no port 8080", caller("cart.shop.svc.cluster.local:8080")),
        ("front-unserved", "Host header", ingress("www.example.com", 80)),
        ("front-unserved", "port 8080", ingress("cart.shop.example.com", 8080)),
        ("front-unserved", "VirtualService", forwarded("", "cart")),
        (
            "front-unserved",
            "external gateway",
            forwarded("cart.shop.svc.cluster.local", "istio-ingressgateway.istio-system.svc.cluster.local"),
        ),
        ("", "", forwarded("cart.shop.svc.cluster.local", "knative-local-gateway.istio-system.svc.cluster.local")),
        ("", "", forwarded("cart.shop.svc.cluster.local", "cart")),
        ("", "", caller("cart")),
        ("", "", caller("cart:2")),
        (
            "",
            "",
            caller("http://cart").replacen(
                "template: {",
                "template: {metadata: {labels: {sidecar.istio.io/inject: 'true'}}, ",
                1,
            ),
        ),
        ("", "", ingress("'*.shop.example.com'", 80)),
        ("", "", caller("http://cart.shop")),
        ("", "", caller("redis://cart:6379")),
        ("", "", caller("http://cart.example.com:8080")),
        ("", "", caller("http://cart") + &namespace("shop", "istio-injection: enabled")),
        ("", "", ingress("cart.shop.example.com", 80)),
    ]);
}

#[test]
fn plugins_and_their_settings() {
    let id = "config-invalid";
    let gateway = "{name: a, namespace: b, service: c.d.svc.cluster.local}";
    assert_cases(&[
        (id, "exactly one", map("istio", &format!("external-gateways: '[{gateway}, {gateway}]'"))),
        (id, "ClusterLocal and ExternalIP", map("contour", "visibility: '{ExternalIP: {class: a, service: a/b}}'")),
        ("", "", map("istio", &format!("external-gateways: '[{gateway}]'"))),
        ("ingress-class-unserved", "ingress controller", map("network", "ingress-class: nginx")),
        ("", "", map("network", "ingress-class: kong")),
        (
            "plugin-lacks",
            "istio plugin",
            serving(
                "config: {network: {ingress-class: istio.ingress.networking.knative.dev, system-internal-tls: Enabled}}",
            ),
        ),
        (
            "override-too-wide",
            "sidecar",
            kourier("", "", "").replace("spec: {", "spec: {registry: {default: 'm.example.com/${NAME}'}, "),
        ),
        (
            "override-too-wide",
            "net-istio-controller/controller",
            serving(
                "registry: {default: 'm.example.com/${NAME}'}, config: {deployment: {queue-sidecar-image: m.example.com/queue}}",
            ),
        ),
    ]);
}

#[test]
fn tags_and_the_names_of_revisions() {
    let tagged = |metadata: &str, target: &str| {
        knative(
            "Service",
            metadata,
            &format!("template: {{spec: {{containers: [{{image: app}}]}}}}, traffic: [{{percent: 100, {target}}}]"),
        )
    };
    let mapping = |name: &str, target: &str| {
        knative(
            "DomainMapping",
            &format!("name: {name}"),
            &format!("ref: {{apiVersion: v1, kind: Service, name: {target}}}"),
        )
    };
    let private = "name: cart, labels: {networking.knative.dev/visibility: cluster-local}";
    assert_cases(&[
        ("private-published", "\"next-cart\"", tagged(private, "tag: next") + &mapping("a.example.org", "next-cart")),
        (
            "host-taken",
            "the Service \"cart\"",
            map("domain", "example.com: ''")
                + &tagged("name: cart", "tag: next")
                + &mapping("next-cart.shop.example.com", "cart"),
        ),
        ("target-missing", "\"cart-00002\"", tagged("name: cart", "revisionName: cart-0002")),
        ("target-missing", "\"cart-00002\"", tagged("name: cart", "revisionName: carts-00002")),
        ("", "", tagged("name: cart", "revisionName: cart-00002")),
        ("", "", tagged("name: cart", "revisionName: cart-v1")),
    ]);
}

#[test]
fn certificates_in_other_namespaces() {
    let certificate = |namespace, host: &str| {
        beside("cert-manager.io/v1", "Certificate", namespace, &format!("secretName: tls, dnsNames: ['{host}']"))
    };
    let mapping = |namespace: &str, host: &str| {
        let spec = "ref: {apiVersion: example.com/v1, kind: Shop, name: cart}, tls: {secretName: tls}";
        knative("DomainMapping", &format!("name: {host}, namespace: {namespace}"), spec)
    };
    let own = map("network", &format!("ingress-class: {}", super::ISTIO)) + &mapping("shop", "shop.example.com");
    let wildcard = own.clone() + &certificate("shop", "*.example.com");
    // The other mapping's host is not covered, so that only the first has the finding on rivals.
    let rivals = wildcard.clone() + &certificate("bank", "*.example.com") + &mapping("bank", "bank.example.org");
    let found = super::examples::findings(&crate::rules::guards::Guard::BLANK, &crate::testing::manifests(&rivals));
    assert_eq!(found.iter().filter(|(_, it)| it.to_string().contains("Istio serves only one")).count(), 1);
    assert_cases(&[
        ("", "", wildcard.clone() + &certificate("bank", "*.example.com")),
        ("", "", wildcard + &certificate("bank", "*.example.org") + &mapping("bank", "bank.example.org")),
        ("certificate-unfit", "makes it in \"bank\"", own + &certificate("bank", "shop.example.com")),
    ]);
}

#[test]
fn a_tenant_is_not_told_the_hosts_of_a_shared_certificate() {
    let certificate =
        beside("cert-manager.io/v1", "Certificate", "edge", "secretName: all, dnsNames: [merger.example.org]");
    let kourier = map("network", &format!("ingress-class: {}", super::KOURIER))
        + &map("kourier", "certs-secret-name: all, certs-secret-namespace: edge")
        + &map("domain", "example.com: ''");
    let objects = crate::testing::manifests(&(certificate + &kourier + &cart("", "image: app")));
    let review = super::Case { settings: crate::testing::settings_in(&objects), ..super::create(objects[4].clone()) };
    super::among(&objects, review).is_warned("certificate-unfit", "is for other hosts, and");
}
