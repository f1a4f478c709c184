//! Bounds the work in progress, and stops work that nobody waits for.
//!
//! Only some requests may take long, so a quick question always finds a place that is soon free.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::Response;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::refusal;

const PLACES: usize = 16;
const SLOW_PLACES: usize = 8;

/// Work that takes longer counts as slow.
const QUICK: Duration = Duration::from_secs(1);

const LONGEST_WAIT: Duration = Duration::from_secs(3);

pub struct Places {
    all: Arc<Semaphore>,
    slow: Arc<Semaphore>,
}

pub struct Place {
    place: OwnedSemaphorePermit,
    slow: Arc<Semaphore>,
}

/// Raises its flag when it is dropped, as a request's future is when its connection closes.
struct RaisedOnDrop(Arc<AtomicBool>);

impl Drop for RaisedOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub fn busy() -> Response {
    refusal(
        StatusCode::SERVICE_UNAVAILABLE,
        "too many long questions are under way; try again soon",
    )
}

impl Default for Places {
    fn default() -> Places {
        let [all, slow] = [PLACES, SLOW_PLACES].map(|count| Arc::new(Semaphore::new(count)));
        Places { all, slow }
    }
}

impl Places {
    pub async fn take(&self) -> Option<Place> {
        let place = timeout(LONGEST_WAIT, self.all.clone().acquire_owned()).await.ok()?.ok()?;
        Some(Place { place, slow: self.slow.clone() })
    }
}

impl Place {
    /// `work` gets a flag that says when it has been abandoned.
    pub async fn run(
        self,
        work: impl FnOnce(Arc<AtomicBool>) -> Response + Send + 'static,
    ) -> Response {
        let (Place { place, slow }, flag) = (self, RaisedOnDrop(Arc::default()));
        let is_abandoned = flag.0.clone();
        let mut task = tokio::task::spawn_blocking(move || {
            // The place is given up when the work ends, which may be after the request has.
            let _place = place;
            work(is_abandoned)
        });
        let ended = match timeout(QUICK, &mut task).await {
            Err(_) => match slow.try_acquire() {
                Ok(_place) => task.await,
                Err(_) => return busy(),
            },
            Ok(ended) => ended,
        };
        ended.unwrap_or_else(|_| {
            refusal(StatusCode::INTERNAL_SERVER_ERROR, "the server failed, which is a bug")
        })
    }
}
