use crate::document::syntax::quantity::Quantity;
use crate::knative::config::defaults::RESOURCES;
use crate::knative::schema::quantity_text;
use crate::rules::guards::prelude::*;

guard! {
    /// A quantity of memory or CPU has the wrong unit
    ///
    /// `512m` of memory is half a byte, `512` is 512 bytes, and a CPU request of `500` is 500 cores. All are valid
    /// quantities, and no Pod starts with them. The guard checks containers, the sidecar's annotations, the defaults in
    /// ConfigMaps, and a KnativeServing's overrides.
    id: "quantity-unit",
    judges: &[ConfigMap, KnativeServing, Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
           resources:
-            limits: {memory: 512m}
+            limits: {memory: 512Mi}
",
}

fn check(subject: &Subject, report: &mut Report) {
    if matches!(subject.kind, Kind::ConfigMap | Kind::KnativeServing) {
        let sidecar = keys::SIDECAR_RESOURCES.into_iter().flat_map(|(name, rows)| {
            Bound::BOTH
                .into_iter()
                .filter_map(move |bound| Some((bound.section(), name, rows[bound as usize].setting?)))
        });
        for (section, name, key) in RESOURCES.iter().copied().chain(sidecar) {
            subject.written(key).inspect(|field| check_quantity(*field, name, section == "requests", report));
        }
        let overrides =
            subject.installation().overrides().chain([subject.spec]).flat_map(|it| it.get("resources").items());
        return overrides.for_each(|resources| check_resources(resources, report));
    }
    subject.containers().filter_map(|it| it.find("resources")).for_each(|resources| check_resources(resources, report));
    for (key, field) in subject.template_annotations.members() {
        if let Some((name, bound)) =
            key.strip_prefix(keys::SIDECAR_PREFIX).and_then(|rest| rest.split_once("-resource-"))
        {
            check_quantity(field, name, bound == "request", report);
        }
    }
}

fn check_resources(resources: Field, report: &mut Report) {
    for (section, quantities) in resources.members() {
        quantities.members().for_each(|(name, field)| check_quantity(field, name, section == "requests", report));
    }
}

fn check_quantity(field: Field, resource: &str, is_request: bool, report: &mut Report) {
    let text = quantity_text(field);
    // Nearly all quantities have these forms, which cannot be past the bounds below.
    let is_usual = match resource {
        "cpu" => text.len() <= 2 && !text.ends_with(char::is_uppercase) || text.len() <= 6 && text.ends_with('m'),
        _ => text.ends_with("Mi") || text.ends_with("Gi"),
    };
    let Some(quantity) = (!is_usual).then(|| Quantity::parse(&text)).flatten() else { return };
    let is_above = |bound| Quantity::parse(bound).is_some_and(|bound| quantity.is_further_from_zero_than(bound));
    let message = match resource {
        // A limit above any node's size does no harm, unless it has a unit of memory.
        "cpu" if is_above(if is_request { "199" } else { "999k" }) => {
            say!("is that many whole cores, which no node has", "Use thousandths, such as 500m")
        }
        "memory" | "ephemeral-storage" if is_above("0") && !is_above("999k") => say!(
            "is under one megabyte, so no container could run",
            "Use a unit such as Mi; m means thousandths of a byte"
        ),
        _ => return,
    };
    // A wrong unit also puts the request above the limit.
    let resources = field.parent().filter(|it| matches!(it.key(), "requests" | "limits")).and_then(Field::parent);
    let request = resources.map_or(field, |it| it.get("requests").entry(resource));
    report.flag(field, message.after(format_args!("{quantity} of {resource} "))).about(quantity).explains(request);
}
