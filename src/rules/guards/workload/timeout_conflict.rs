use crate::knative::config::table::defaults::{RESPONSE_START_TIMEOUT, TIMEOUT};
use crate::rules::guards::prelude::*;

guard! {
    /// One timeout ends a request before the other can apply
    ///
    /// `timeoutSeconds` bounds a whole request, and `responseStartTimeoutSeconds` bounds the wait for its first byte.
    /// Knative fills in the second from config-defaults, where it is 300 unless set. Raising only `timeoutSeconds`
    /// therefore still ends a slow request after 300 seconds. A service that streams its answer can waive this rule.
    id: "timeout-conflict",
    judges: &[Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       timeoutSeconds: 600
+      responseStartTimeoutSeconds: 600
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let (defaults, field) = (&subject.settings().defaults, subject.pod.get("responseStartTimeoutSeconds"));
    let timeout =
        subject.pod.get("timeoutSeconds").as_i64().filter(|seconds| *seconds != 0).unwrap_or(defaults.timeout);
    // By now Knative may have filled it in, so a value that equals the default counts as the default.
    let start = field.as_i64().unwrap_or(defaults.response_start_timeout);
    let is_default = start == defaults.response_start_timeout;
    if let Some(idle) = subject.pod.find("idleTimeoutSeconds")
        && idle.as_i64().is_some_and(|it| it > timeout && it != defaults.idle_timeout && it <= defaults.max_timeout)
    {
        let message = say!(
            "timeoutSeconds is {timeout}, so a request would be ended before these {idle} seconds",
            "Raise timeoutSeconds"
        );
        report.flag(idle, message);
    }
    if is_default && (1..timeout).contains(&start) && timeout <= defaults.max_timeout && timeout != defaults.timeout {
        let own = Some(subject.settings().get(RESPONSE_START_TIMEOUT)).filter(|it| it.is_written());
        let source = own.unwrap_or_else(|| subject.settings().get(TIMEOUT));
        let message = say!(
            "this is {start}, from {source}, so a request that has sent nothing by then would be ended, although timeoutSeconds is {timeout}",
            "Set responseStartTimeoutSeconds to {timeout}"
        );
        report.flag(field, message).about(timeout);
    } else if !is_default && start > timeout {
        let setting = subject.settings().get(TIMEOUT);
        let source = if timeout == defaults.timeout { format!(", from {setting}") } else { String::new() };
        let message = say!(
            "timeoutSeconds is {timeout}{source}, so a request would be ended before these {start} seconds",
            "Raise timeoutSeconds"
        );
        report.flag(field, message);
    }
}
