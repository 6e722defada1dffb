use super::*;

fn with_network(ingress: Value, network: Value) -> Case {
    create(serving(json!({"ingress": ingress, "config": {"network": network}})))
}

fn with_config(config: Value) -> Case {
    create(serving(json!({"config": config})))
}

#[test]
fn the_class_must_have_its_plugin() {
    let kourier = || json!({"kourier": {"enabled": true}});
    with_network(kourier(), json!({"ingress.class": format!(" {KOURIER}\n")})).passes();
    with_network(kourier(), json!({"ingress-class": "traefik"})).passes();
    with_network(kourier(), json!({"ingress-class": CONTOUR}))
        .is_denied("ingress-class-unserved", "spec.ingress.contour.enabled");
    with_network(kourier(), json!({})).is_denied("ingress-class-unserved", KOURIER);
    with_network(json!({}), json!({})).is_warned("ingress-class-unserved", "by hand");
    with_config(json!({"network": {"ingress-class": KOURIER}})).is_warned("ingress-class-unserved", "by hand");
    with_network(kourier(), json!({"ingress-class": " "})).is_denied("ingress-class-typo", "empty");
}

#[test]
fn plugin_settings_need_an_enabled_key() {
    let beside_istio =
        |kourier: Value| with_network(json!({"istio": {"enabled": true}, "kourier": kourier}), json!({}));
    beside_istio(json!({"service-type": "NodePort"})).is_warned("ingress-plugin-off", "spec.ingress.kourier: ");
    beside_istio(json!({"service-type": "NodePort", "enabled": false})).passes();
    beside_istio(json!({})).passes();
    with_network(json!({"kourier": {"service-type": "NodePort"}}), json!({}))
        .is_warned("ingress-plugin-off", "kourier");
}

#[test]
fn a_class_set_by_hand_or_by_openshift_is_the_one_in_effect() {
    let kourier = || create(serving(json!({"ingress": {"kourier": {"enabled": true}}})));
    among(&[network(KOURIER)], kourier()).passes();
    among(&[network("traefik")], kourier()).passes();
    among(&[network(CONTOUR)], kourier()).is_warned("ingress-class-unserved", "in config-network, contour's");
    among(&[network(KOURIER)], create(serving(json!({})))).passes();
    for spec in [
        json!({}),
        json!({"config": {"network": {"ingress-class": KOURIER}}}),
        json!({"ingress": {"kourier": {"service-type": "LoadBalancer"}}}),
    ] {
        create(on_openshift(serving(spec))).passes();
    }
}

#[test]
fn spellings_of_a_setting_must_agree() {
    let config_map = |data: Value| create(object(Kind::ConfigMap, "config-network", json!({"data": data})));
    config_map(json!({"autoTLS": "Enabled", "external-domain-tls": "Disabled"}))
        .is_denied("spelling-conflict", "as external-domain-tls is");
    config_map(json!({"auto-tls": "Enabled", "external-domain-tls": "enabled"})).passes();
    create(object(Kind::ConfigMap, "mine", json!({"data": {"ingress-class": "kourier"}}))).passes();
}

#[test]
fn sections_are_not_hidden_misnamed_or_invalid() {
    with_config(json!({"gc": {"a": "1", "b": "2"}, "config-gc": {}}))
        .is_denied("config-shadowed", r#""a", "b" would be dropped"#);
    with_config(json!({"gc": {}, "config-gc": {}})).passes();
    let same = json!({"min-non-active-revisions": "1"});
    with_config(json!({"gc": same, "config-gc": same})).passes();
    for typo in ["autoscalar", "config-autoscalers", "Autoscaler"] {
        with_config(json!({typo: {}})).is_warned("config-unknown", "to autoscaler");
    }
    with_config(json!({"confg-network": {}})).is_warned("config-unknown", "to config-network");
    with_config(json!({"ui": {}, "config-kourier": {}, "ambassador": {}, "deployment": {"progress-deadline": "90s"}}))
        .passes();
    with_config(json!({"network": {"domain-template": "{{.Name"}}))
        .is_denied("config-invalid", "spec.config.network.domain-template: ");
}
