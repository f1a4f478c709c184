//! The loop of an engine that looks for a law in small steps, any of which may be cut short and repeated.

use grundy_base::budget::{Meter, Ticks};
use grundy_base::stop::{Fallible, Stop, decline};

#[derive(Default)]
pub(super) struct Progress {
    pub(super) spent: Ticks,
    given_up: Option<String>,
}

pub(super) trait Stepwise {
    fn progress(&mut self) -> &mut Progress;

    fn has_law(&self) -> bool;

    /// Declines once there is nothing left to try.
    fn step(&mut self, meter: &Meter) -> Fallible<()>;

    fn find_law(&mut self, meter: &Meter) -> Fallible<()> {
        while !self.has_law() {
            self.progress().given_up.clone().map_or(Ok(()), decline)?;
            let before = meter.spent();
            let stepped = self.step(meter);
            self.progress().spent += meter.spent() - before;
            match stepped.map_err(|stop| *stop) {
                // An analysis that ran out of time may decline for that reason alone.
                Err(Stop::Declined(reason)) => {
                    self.progress().given_up = meter.check().map(|()| Some(reason))?
                }
                stepped => stepped?,
            }
        }
        Ok(())
    }
}
