//! Effects on how an object is reached: its visibility, its hosts, their TLS, and its class.

use super::settings::differs;
use super::{Change, Edit, Effect, State, What};
use crate::document::Field;
use crate::document::syntax::OneLine;
use crate::knative::config::table::network;
use crate::knative::config::{Annotation, ConfigMap, Key};
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, Object, keys};
use crate::world::KnativeServing;
use crate::world::model::{Exposure, Tls, Visibility, domain_for};

/// For each name of the object, its public host, or else its local one.
fn hosts(exposure: Exposure) -> Vec<String> {
    exposure.hosts().map(|it| it.public.unwrap_or_else(|| exposure.local_host(&it.name))).collect()
}

fn listed(hosts: &[String]) -> String {
    let more = if hosts.len() > 3 { format!(" and {} more", hosts.len() - 3) } else { String::new() };
    format!("{}{more}", OneLine(&hosts[..hosts.len().min(3)].join(", ")))
}

fn the_hosts(hosts: &[String]) -> String {
    format!("the host{} {}", if hosts.len() == 1 { "" } else { "s" }, listed(hosts))
}

impl<'a> Change<'a> {
    fn exposure(self, state: State<'a>) -> Exposure<'a> {
        Exposure::of(self.kind, self.namespace, state.object, state.settings)
    }

    pub(super) fn of_hosts(self, effects: &mut Vec<Effect>) {
        let [old, new] = [self.old, self.new].map(|state| self.exposure(state));
        let (none, whole) = (Vec::new(), |verb| Edit::of_object(self.id(), verb));
        if !old.object.exists() {
            let words = format!("is new, with {}", the_hosts(&hosts(new)));
            return effects.push(self.effect(What::Created, [none, hosts(new)], words, whole("is added")));
        }
        if !new.object.exists() {
            let words = format!("is deleted, with {}", the_hosts(&hosts(old)));
            return effects.push(self.effect(What::HostLost, [hosts(old), none], words, whole("is deleted")));
        }
        self.of_visibility(old, new, effects);
        effects.extend(self.of_target());
        // With no domain in sight, what is not kept private may well be public.
        let is_unseen =
            |it: Exposure| it.visibility() == Visibility::Undecided && !it.settings.has_seen(ConfigMap::Domain);
        if [old, new].into_iter().all(|it| it.is_public() || is_unseen(it)) {
            effects.extend(self.of_tls(old, new));
        }
        effects.extend(self.of_class(old, new));
    }

    /// Cheap where there is no such effect, as it then makes no host.
    pub fn publication(self) -> Option<Effect> {
        let [old, new] = [self.old, self.new].map(|state| self.exposure(state));
        // With no domain in sight, only its own labels say whether an object is meant to be private.
        let is_released = || {
            new.visibility() == Visibility::Undecided
                && !Visibility::of(new.object.labels(), old.settings).is_kept_private()
        };
        let words = match old.visibility() {
            _ if self.kind == Kind::Configuration || !self.is_update() => return None,
            Visibility::Public { .. } => return None,
            _ if new.is_public() => format!("becomes public, at {}", listed(&hosts(new))),
            was if was.is_kept_private() && is_released() => "becomes public, where config-domain has a domain".into(),
            _ => return None,
        };
        Some(self.effect(What::BecomesPublic, [old, new].map(hosts), words, self.edit_of_hosts()))
    }

    fn of_visibility(self, old: Exposure, new: Exposure, effects: &mut Vec<Effect>) {
        let (was, is, [before, after]) = (old.visibility(), new.visibility(), [old, new].map(hosts));
        let is_hidden =
            is.is_private() && (old.is_public() || was == Visibility::Undecided && is == Visibility::Labelled);
        let hiding = || {
            let hosts = [before.clone(), after.clone()];
            self.effect(What::BecomesPrivate, hosts, "becomes private".into(), self.edit_of_hosts())
        };
        let turn = self.publication().or_else(|| is_hidden.then(hiding));
        let is_turning = turn.is_some();
        effects.extend(turn);
        if before == after {
            return;
        }
        // A name keeps its local host whatever its visibility.
        let names = |it: Exposure| Vec::from_iter(it.names().map(|(_, name)| name));
        let only_in = |(own, hosts): (Exposure, &[String]), (other, its_hosts): (Exposure, &[String])| {
            let (kept, is_local) = (names(other), !own.is_public());
            let is_gone = |(name, host): &(String, &String)| match is_turning || is_local {
                true => !kept.contains(name),
                false => !its_hosts.contains(host),
            };
            Vec::from_iter(names(own).into_iter().zip(hosts).filter(is_gone).map(|(_, host)| host.clone()))
        };
        let (lost, gained) = (only_in((old, &before), (new, &after)), only_in((new, &after), (old, &before)));
        let edit = || match (is_turning, self.edit_of_tags()) {
            (true, Some(tags)) => tags,
            _ => self.edit_of_hosts(),
        };
        if !lost.is_empty() {
            let words = format!("loses {}", the_hosts(&lost));
            effects.push(self.effect(What::HostLost, [lost, gained.clone()], words, edit()));
        }
        if !gained.is_empty() {
            let words = format!("gets {}", the_hosts(&gained));
            effects.push(self.effect(What::HostAdded, [Vec::new(), gained], words, edit()));
        }
    }

    fn edit_of_tags(self) -> Option<Edit> {
        let [old, new] = [self.old, self.new].map(|it| it.object.spec().get("traffic"));
        let tags = |traffic: Field<'a>| Vec::from_iter(traffic.items().filter_map(|it| it.get("tag").as_str()));
        (tags(old) != tags(new)).then(|| self.edit_of(old, new))
    }

    /// The object's own edit, if that alone changes its hosts, and else the setting's.
    fn edit_of_hosts(self) -> Edit {
        let (before, after, [old, new]) = (self.old.settings, self.new.settings, [self.old.object, self.new.object]);
        let (was, alone) = (self.exposure(self.old), self.exposure(State { settings: before, ..self.new }));
        let is_own = was.visibility() != alone.visibility();
        let domains = [domain_for(new.labels(), after), domain_for(old.labels(), before)];
        let is_edited = |domain: &&str| before.domains.selector(domain) != after.domains.selector(domain);
        let of_domain = || {
            let domain = domains.into_iter().flatten().rfind(is_edited).filter(|_| domains[0] != domains[1])?;
            Some(Edit::of_entry(ConfigMap::Domain, domain, before, after))
        };
        let of_templates = || {
            let key =
                [network::DOMAIN_TEMPLATE, network::TAG_TEMPLATE].into_iter().find(|it| differs(it, before, after))?;
            Some(Edit::of_key(key, before, after))
        };
        let of_maps = || {
            let selected =
                domains.iter().flatten().flat_map(|it| [before, after].map(|side| side.domains.selector(it)));
            let telling = [keys::VISIBILITY].into_iter().chain(selected.flatten().flatten().map(|(key, _)| &**key));
            let maps = [[old.labels(), new.labels()], [old.annotations(), new.annotations()]];
            let others =
                maps.into_iter().flat_map(|map| map.into_iter().flat_map(Field::members).map(move |it| (map, it.0)));
            let mut pairs =
                telling.map(|key| (maps[0], key)).chain(others).map(|(map, key)| map.map(|it| it.entry(key)));
            pairs.find(|[old, new]| old.as_str() != new.as_str()).map(|[old, new]| self.edit_of(old, new))
        };
        let own = is_own.then(of_maps).flatten();
        let own = own.or_else(|| (hosts(was) != hosts(alone)).then(|| self.edit_of_tags().or_else(of_maps))?);
        let edit = own.or_else(of_domain).or_else(of_templates).or_else(of_maps);
        edit.unwrap_or_else(|| Edit::of_object(self.id(), "changes"))
    }

    /// A DomainMapping's host is served by its target.
    fn of_target(self) -> Option<Effect> {
        let [old, new] = [self.old, self.new].map(|it| it.object.spec().get("ref"));
        (self.kind == Kind::DomainMapping && old.get("name").text() != new.get("name").text()).then(|| {
            let [from, to] = [old, new].map(|it| format!("{} {}", it.get("kind").text(), it.get("name").text()));
            let words = format!("hands its host over from the {} to the {}", OneLine(&from), OneLine(&to));
            self.effect(What::HostChangesHands, [from, to], words, self.edit_of(old.get("name"), new.get("name")))
        })
    }

    /// The annotation's edit if it has one, and else the setting's.
    fn edit_of_row(self, row: &Annotation, key: &'static Key) -> Edit {
        let [old, new] = [self.old, self.new].map(|it| it.object.annotations());
        let [old, new] = [old, new].map(|it| it.first_of(row).unwrap_or(it.get(row.name())));
        match old.text() == new.text() {
            true => Edit::of_key(key, self.old.settings, self.new.settings),
            false => self.edit_of(old, new),
        }
    }

    fn of_tls(self, old: Exposure, new: Exposure) -> Option<Effect> {
        let has_tls = |it: Exposure| matches!(it.tls(), Tls::Issued | Tls::Own(_));
        if has_tls(old) && !has_tls(new) {
            let edit = match old.tls() {
                Tls::Own(_) => self.edit_of(old.object.spec().get("tls"), new.object.spec().get("tls")),
                _ => self.edit_of_row(keys::DISABLE_TLS, network::EXTERNAL_DOMAIN_TLS),
            };
            return Some(self.effect(What::TlsLost, ["https", "http"], "loses TLS".into(), edit));
        }
        (old.redirect().is_some() && new.redirect().is_none()).then(|| {
            let edit = self.edit_of_row(keys::HTTP_PROTOCOL, network::HTTP_PROTOCOL);
            self.effect(What::RedirectLost, ["redirected", "enabled"], "no longer redirects to HTTPS".into(), edit)
        })
    }

    fn of_class(self, old: Exposure, new: Exposure) -> Option<Effect> {
        let [from, to] = [old, new].map(|it| it.class().text());
        (from != to).then(|| {
            let mut servings = self.new.world.all::<KnativeServing>().peekable();
            let remark = match Plugin::of_class(to) {
                Some(plugin) if servings.peek().is_some() && !servings.any(|it| it.plugins.contains(&plugin)) => {
                    ", whose plugin the KnativeServing leaves off"
                }
                Some(_) => "",
                None => ", which none of Knative's plugins serves",
            };
            let words = format!("changes its ingress class to {}{remark}", OneLine(to));
            let edit = self.edit_of_row(keys::INGRESS_CLASS, network::INGRESS_CLASS);
            self.effect(What::ClassChanges, [from, to], words, edit)
        })
    }
}
