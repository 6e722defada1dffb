use crate::rules::guards::prelude::*;
use crate::world::model::workloads::WORKLOADS;

guard! {
    /// A component's proxy has no exception for the API server
    ///
    /// A component that is given `HTTPS_PROXY`, often to reach a registry, also sends its calls to the API server
    /// there. It calls that by its IP address, so names in `NO_PROXY` do not help. Unless the proxy can reach the
    /// cluster's own addresses, the component exits.
    id: "proxy-too-wide",
    judges: &[ConfigMap, KnativeServing],
    reads: &[Deployment, KnativeServing],
    check,
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   workloads:
     - name: controller
       env:
         - container: controller
           envVars:
             - {name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}
+            - {name: NO_PROXY, value: "10.96.0.0/12,.svc,.cluster.local"}
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let message = |name: &str| {
        say!(
            ("{} would also call the API server through its proxy, and fail to start", Quoted(name)),
            "Add the cluster's range of Service addresses to NO_PROXY, with .svc and .cluster.local"
        )
    };
    if subject.kind == Kind::KnativeServing {
        for workload in subject.installation().overrides() {
            let proxies = items(workload, "env").filter_map(|it| proxy_without_exception(it.get("envVars")));
            proxies.for_each(|proxy| _ = report.flag(proxy, message(workload.get("name").text())).certainty(Likely));
        }
    } else if subject.stands_for_installation() {
        for deployment in
            WORKLOADS.iter().filter_map(|it| subject.world.find(Kind::Deployment, subject.namespace, it.name).found())
        {
            let (document, name) = (deployment.document(), &deployment.meta.name);
            let mut containers = items(document.root().spec().get("template").spec(), "containers");
            if containers.any(|container| proxy_without_exception(container.get("env")).is_some()) {
                report.flag(subject.name, message(name)).about(name).certainty(Advisory).related(deployment.meta);
            }
        }
    }
}

fn proxy_without_exception(variables: Field<'_>) -> Option<Field<'_>> {
    let named =
        |name: &'static str| variables.items().filter(move |it| it.get("name").text().eq_ignore_ascii_case(name));
    let may_be_an_address = |entry: &str| {
        entry == "*" || entry.contains(['$', '#', '<', '{', ':']) || entry.starts_with(|it: char| it.is_ascii_digit())
    };
    let is_loopback = |entry: &str| entry.starts_with("127.") || entry == "::1";
    let has_exception = named("NO_PROXY").any(|it| {
        let mut entries = it.get("value").text().split(',').map(str::trim);
        it.get("valueFrom").exists() || entries.any(|entry| may_be_an_address(entry) && !is_loopback(entry))
    });
    named("HTTPS_PROXY").find(|it| !has_exception && it.get("value").text().contains(':')).map(|it| it.get("value"))
}
