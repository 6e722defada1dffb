use std::collections::HashMap;

use crate::knative::config::table::network::WILDCARD_SELECTOR;
use crate::rules::guards::prelude::*;

guard! {
    /// Two domains select the same Routes, so one is never used
    ///
    /// A Route gets one domain. Of two with the same selector, or with none, Knative takes the first in alphabetical
    /// order. This often happens when a real domain is added beside the one that the `default-domain` Job wrote. To
    /// serve a second domain, use a DomainMapping.
    id: "domain-ambiguous",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-domain, namespace: knative-serving}
 data:
-  10.0.0.1.sslip.io: ""
   example.com: ""
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let Some(section) = subject.sections().into_iter().find(|section| section.map == ConfigMap::Domain) else { return };
    let settings = subject.settings_after(&[ConfigMap::Domain, ConfigMap::Network]);
    // People list further domains to get wildcard certificates for them.
    if settings.get(WILDCARD_SELECTOR).is_written() {
        return;
    }
    let (written, mut first): (HashMap<_, _>, _) = (section.entries().collect(), HashMap::new());
    // One whose selector is misspelt has a finding of its own.
    let lost_its_selector = |domain: &str| written.get(domain).is_some_and(|it| it.text().contains(':'));
    for (domain, selector) in settings.domains.iter() {
        if selector.is_empty() && lost_its_selector(domain) {
            continue;
        }
        let winner = *first.entry(selector).or_insert(domain);
        if let Some(field) = written.get(domain).or(written.get(winner)).filter(|_| winner != domain) {
            let (winner, domain) = (Quoted(winner), Quoted(domain));
            let message = say!(
                "{winner} selects the same Routes and wins, so no Route would get {domain}",
                "Remove one, or give it a selector"
            );
            report.flag(*field, message);
        }
    }
}
