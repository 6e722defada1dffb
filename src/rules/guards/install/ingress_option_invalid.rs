use super::FAILS;
use crate::rules::guards::prelude::*;

guard! {
    /// A plugin's option has a value that the operator cannot use
    ///
    /// Kourier's `service-type` is matched exactly. `http-port` and `https-port` are node ports and need the type
    /// NodePort, and `service-load-balancer-ip` needs the type LoadBalancer. With anything else the install fails. A
    /// server of an Istio gateway that has a `credentialName` also needs a TLS `mode`, because the default is
    /// PASSTHROUGH.
    id: "ingress-option-invalid",
    judges: &[KnativeServing],
    fixable: true,
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   ingress:
     kourier:
       enabled: true
-      service-type: Nodeport
+      service-type: NodePort
   config:
     network: {ingress-class: kourier.ingress.networking.knative.dev}
",
}

const SERVICE_TYPES: [&str; 3] = ["LoadBalancer", "NodePort", "ClusterIP"];

fn check(serving: &Subject, report: &mut Report) {
    let [kourier, istio] = ["kourier", "istio"].map(|plugin| serving.spec.get("ingress").get(plugin));
    if kourier.get("enabled").is_true() {
        check_kourier(kourier, report);
    }
    let servers = istio.members().flat_map(|(_, gateway)| gateway.get("servers").items());
    for tls in servers.map(|server| server.get("tls")) {
        if tls.get("credentialName").exists() && !tls.get("mode").exists() {
            let message =
                say!("without a mode, Istio passes TLS through and ignores credentialName", "Set it to SIMPLE");
            report.flag(tls.get("mode"), message);
        }
    }
}

fn check_kourier(kourier: Field, report: &mut Report) {
    let field = kourier.get("service-type");
    let service_type = Some(field.text()).filter(|it| !it.is_empty()).unwrap_or(SERVICE_TYPES[0]);
    if !SERVICE_TYPES.contains(&service_type) {
        let message =
            say!("the operator does not know the type {field}, {FAILS}", ("Use one of {}", Listed(&SERVICE_TYPES)));
        let meant = SERVICE_TYPES.iter().filter(|it| it.eq_ignore_ascii_case(service_type));
        report.flag(field, message).fix(|edits| meant.for_each(|it| edits.set(field, it)));
        return;
    }
    let address = kourier.get("service-load-balancer-ip");
    if !address.text().is_empty() && service_type != "LoadBalancer" {
        let message = say!("this needs the service-type LoadBalancer, {FAILS}", "Use that type, or remove this");
        report.flag(address, message);
    }
    let [http, https] = ["http-port", "https-port"].map(|key| kourier.get(key));
    for port in [http, https].into_iter().filter(|port| port.as_i64() > Some(0)) {
        let fault = match port.as_i64() {
            _ if service_type != "NodePort" => "is a node port and needs the service-type NodePort",
            Some(80 | 443 | 8080 | 8443) => "is a node port, and Kubernetes allows only 30000 to 32767 by default",
            number if port.key() == "https-port" && number == http.as_i64() => "is also the http-port",
            _ => continue,
        };
        report.flag(port, say!("{port} {fault}, {FAILS}", "Correct that, or remove the port"));
    }
}
