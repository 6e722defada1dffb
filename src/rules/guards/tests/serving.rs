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

#[test]
fn a_section_is_judged_with_the_config_map_that_it_is_laid_over() {
    let longer = || with_config(json!({"defaults": {"revision-timeout-seconds": "900"}}));
    let data = json!({"max-revision-timeout-seconds": "3600"});
    longer().is_denied("config-invalid", "which is 600");
    among(&[object(Kind::ConfigMap, "config-defaults", json!({"data": data}))], longer()).passes();
    Case { settings: crate::testing::settings(json!({"config-defaults": data})), ..longer() }.passes();
}

#[test]
fn a_plugin_may_come_from_further_manifests() {
    let with = |url: &str| {
        let spec = json!({"ingress": {"istio": {"enabled": true}}, "config": {"network": {"ingress-class": KOURIER}}});
        create(serving(crate::testing::merged(spec, json!({"additionalManifests": [{"URL": url}]}))))
    };
    with("https://example.com/kourier.yaml").passes();
    with("https://example.com/extras.yaml").is_warned("ingress-class-unserved", "by hand");
}

#[test]
fn another_projects_config_map_is_never_denied() {
    let data = json!({"ingress-class": "istio", "ingress.class": "nginx"});
    create(object(Kind::ConfigMap, "config-network", json!({"metadata": {"namespace": "bank"}, "data": data})))
        .is_warned("config-namespace", "only from its own namespace");
}

#[test]
fn turning_public_is_warned_of() {
    let labelled = |labels: Value| object(Kind::Service, "cart", json!({"metadata": {"labels": labels}}));
    let (private, inner) = (json!({"networking.knative.dev/visibility": "cluster-local"}), json!({"tier": "inner"}));
    update(labelled(private.clone()), labelled(json!({}))).is_warned("becomes-public", "becomes public");
    update(labelled(json!({})), labelled(private)).passes();

    let selective = json!({"example.com": "", "svc.cluster.local": "selector: {tier: inner}"});
    let settings = crate::testing::settings(json!({"config-domain": selective}));
    Case { settings, ..update(labelled(inner.clone()), labelled(json!({}))) }.is_warned("becomes-public", "public");
    let domains = |data: &Value| object(Kind::ConfigMap, "config-domain", json!({"data": data}));
    let changed = |to: Value| among(&[labelled(inner.clone())], update(domains(&selective), domains(&to)));
    changed(json!({"example.com": ""})).is_warned("becomes-public", "1 Service would become public");
    changed(json!({"example.net": "", "svc.cluster.local": "selector: {tier: inner}"})).passes();
}

#[test]
fn a_risky_change_of_settings_counts_what_it_reaches() {
    let pod = json!({"spec": {"template": {"spec": {"containers": [{"image": "a/b"}], "nodeSelector": {"a": "b"}}}}});
    let services = ["cart", "till"].map(|name| object(Kind::Service, name, pod.clone()));
    let changed = |name: &str, old: Value, new: Value| {
        let [old, new] = [old, new].map(|data| object(Kind::ConfigMap, name, json!({"data": data})));
        among(&services, update(old, new))
    };
    let flag = |state: &str| json!({"kubernetes.podspec-nodeselector": state});
    changed("config-features", flag("enabled"), flag("disabled"))
        .is_warned("risky-change", "2 Services would get refused");
    changed("config-features", flag("disabled"), flag("enabled")).passes();
    changed("config-domain", json!({"example.com": ""}), json!({"example.org": ""}))
        .is_warned("risky-change", "lose a host");
    changed("config-logging", json!({}), json!({"loglevel.queueproxy": "debug"})).is_warned("risky-change", "restarts");
    changed("config-logging", json!({}), json!({"loglevel.controller": "debug"})).passes();
}
