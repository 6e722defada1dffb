//! Spaces out the calls that reviews cause, so that a flood of reviews does not come back at the API server.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

pub struct Pace {
    spacing: Duration,
    next_turn: Mutex<Instant>,
}

impl Pace {
    pub fn new(spacing: Duration) -> Self {
        Self { spacing, next_turn: Mutex::new(Instant::now()) }
    }

    /// When the call may start. `None` if that would be after `latest`.
    pub fn take_turn(&self, latest: Instant) -> Option<Instant> {
        let mut next_turn = self.next_turn.lock();
        let turn = Some(Instant::now().max(*next_turn)).filter(|turn| *turn <= latest)?;
        *next_turn = turn + self.spacing;
        Some(turn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_that_would_come_too_late_is_not_taken() {
        let hours = Duration::from_hours;
        let (pace, now) = (Pace::new(hours(2)), Instant::now());
        assert_eq!([3, 3, 3, 5].map(|it| pace.take_turn(now + hours(it)).is_some()), [true, true, false, true]);
    }
}
