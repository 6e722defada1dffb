//! Keeps a loop that retries from logging one failure again and again.

#[derive(Default)]
pub struct LastComplaint(Option<String>);

impl LastComplaint {
    /// Takes each round's cause of failure, or `None` after a success. Gives the cause back if it is news.
    pub fn news(&mut self, cause: Option<String>) -> Option<&str> {
        let earlier = std::mem::replace(&mut self.0, cause);
        self.0.as_deref().filter(|_| self.0 != earlier)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_news_again_after_a_success() {
        let mut last = LastComplaint::default();
        let rounds = [Some("a"), Some("a"), Some("b"), None, Some("b")];
        assert_eq!(rounds.map(|it| last.news(it.map(String::from)).is_some()), [true, false, true, false, true]);
    }
}
