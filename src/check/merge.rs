//! Makes one report of what each environment has found, and mends the files where all of them agree.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use super::fix::{Fix, Fixer};
use super::judge::{Fixing, Remark};
use super::{Found, Mended, Run};
use crate::report::{Diagnostic, locate};
use crate::sources::deployment::Environment;

const NOT_FOR_ALL: &str = "another environment uses this file too, and would not gain by it. Edit it by hand";
const NOT_ALL_SEEN: &str = "an environment that was not built uses this file too. Check them all, or edit it by hand";

impl Run<'_> {
    /// Each list of remarks comes with its environment, if they hold for just that one.
    pub fn merge(&self, judged: Vec<(Option<&Environment>, Vec<Remark>)>) -> BTreeMap<usize, Vec<Remark>> {
        let (mut files, mut known) = (BTreeMap::<_, Vec<Remark>>::new(), HashMap::new());
        let (mut users, mut votes) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
        for (environment, remarks) in judged {
            let used = environment.iter().flat_map(|it| &it.members).map(|at| self.tracer.file_of(&self.inputs[*at]));
            HashSet::<_>::from_iter(used).into_iter().for_each(|file| *users.entry(file).or_default() += 1);
            let proposed = remarks.iter().filter_map(|it| Some((it.place.file, it.fix.clone()?)));
            HashSet::<_>::from_iter(proposed).into_iter().for_each(|fix| *votes.entry(fix).or_default() += 1);
            let mut counts = HashMap::<_, usize>::new();
            for mut remark in remarks {
                let file = files.entry(remark.place.file).or_default();
                let fault = remark.diagnostic.fault(remark.place.span.is_none());
                let fault = (remark.place.clone(), fault, std::mem::take(&mut remark.subject));
                // Within one environment, no two findings are the same.
                let count = *counts.entry(fault.clone()).and_modify(|count| *count += 1).or_default();
                let at = *known.entry((fault, count)).or_insert(file.len());
                file.extend((at == file.len()).then_some(remark));
                let name = environment.map(|it| it.name.clone()).filter(|name| !name.is_empty());
                file[at].diagnostic.environments.extend(name);
            }
        }
        for Remark { place, diagnostic, fix, .. } in files.values_mut().flatten() {
            if fix.take_if(|fix| votes.get(&(place.file, fix.clone())) < users.get(&place.file)).is_some() {
                self.explain_no_fix(diagnostic, NOT_FOR_ALL);
            }
            let file = &self.inputs[place.file].source.entry.real_path;
            if fix.take_if(|_| self.deployment.half_seen.contains(file)).is_some() {
                self.explain_no_fix(diagnostic, NOT_ALL_SEEN);
            }
            diagnostic.fixable = fix.is_some();
        }
        files
    }

    pub fn explain_no_fix(&self, diagnostic: &mut Diagnostic, cause: &str) {
        diagnostic.fixable = false;
        if self.fixing == Fixing::Make {
            diagnostic.note(&format!("Not fixed: {cause}"));
        }
    }

    /// Places one file's findings, and makes or describes their fixes.
    pub fn finish(&self, file: usize, remarks: Vec<Remark>) -> (Vec<Diagnostic>, Option<Mended>) {
        let (input, mut unplaced) = (&self.inputs[file], Vec::new());
        let source = input.source;
        let mut documents = BTreeMap::<Option<usize>, (Found, Vec<(usize, Fix)>)>::new();
        let mut order = Vec::new();
        for Remark { place, diagnostic, fix, .. } in remarks {
            let Some(span) = place.span else {
                unplaced.push(diagnostic.in_file(source.name()));
                continue;
            };
            let (document, fix) = fix.filter(|_| self.fixing != Fixing::Off).unzip();
            let (found, fixes) = documents.entry(document).or_default();
            fixes.extend(fix.map(|fix| (found.len(), fix)));
            found.push((span, diagnostic));
            order.push(document);
        }
        let fixed = documents.par_iter_mut().filter_map(|(document, (found, fixes))| {
            let document = &input.documents[(*document)?];
            fixes.sort_by_key(|(position, _)| found[*position].0.start);
            let fixer = Fixer::new(source, document, fixes);
            if self.fixing == Fixing::Describe {
                fixer.iter().for_each(|fixer| fixer.describe(found));
                return None;
            }
            let fixed = fixer.and_then(|fixer| fixer.fix());
            let explain = |cause: &String| found.iter_mut().for_each(|(_, it)| self.explain_no_fix(it, cause));
            Some((document.span.clone(), fixed.inspect_err(explain).ok()?))
        });
        let (mut text, mut done, mut count, mut remarks) = (String::new(), 0, 0, Vec::new());
        for (span, fixed) in Vec::from_par_iter(fixed) {
            text.extend([&source.text[done..span.start], &fixed.text]);
            (done, count) = (span.end, count + fixed.count);
            remarks.extend(fixed.remarks);
        }
        let mended =
            (count > 0).then(|| Mended { text: text + &source.text[done..], count, remarks: locate(source, remarks) });
        let mut found = BTreeMap::from_iter(documents.into_iter().map(|(document, it)| (document, it.0.into_iter())));
        let found = order.iter().filter_map(|document| found.get_mut(document)?.next()).collect();
        unplaced.extend(locate(source, found));
        (unplaced, mended)
    }
}
