//! Counts the work that judging does, so that the server can move a costly review off the thread that all share.
//!
//! The count uses estimates and no clock, so a busy machine does not make a cheap review look costly.

use std::cell::Cell;

/// Work is counted in nanoseconds of a release build, roughly.
pub const MICROSECOND: usize = 1000;

thread_local! {
    /// `None` while there is no limit.
    static LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// `None` if `work` needed more than `limit`. It may then have been cut short, so it must have no side effects.
pub fn within<T>(limit: usize, work: impl FnOnce() -> T) -> Option<T> {
    struct Restore(Option<usize>);
    impl Drop for Restore {
        fn drop(&mut self) {
            LEFT.set(self.0);
        }
    }
    let _restore = Restore(LEFT.replace(Some(limit)));
    Some(work()).filter(|_| spend(0))
}

pub fn is_limited() -> bool {
    LEFT.get().is_some()
}

/// Says whether there is any left. If not, the caller may stop with any result, as that will be thrown away.
pub fn spend(amount: usize) -> bool {
    let left = LEFT.get().map(|left| left.saturating_sub(amount));
    LEFT.set(left);
    left != Some(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_past_the_limit_has_no_result_and_the_limit_ends_with_it() {
        assert_eq!((within(10, || spend(9)), within(10, || spend(6) && spend(6))), (Some(true), None));
        assert!(std::panic::catch_unwind(|| within(0, || panic!("a bug"))).is_err());
        assert!(spend(usize::MAX) && !is_limited());
    }
}
