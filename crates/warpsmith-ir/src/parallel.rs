//! Shares independent jobs among threads, with the outcome that one thread would have.

use std::sync::{Mutex, PoisonError};
use std::thread;

/// As much as the main thread has on Linux.
const STACK_BYTES: usize = 8 << 20;

/// Gives the results in the order of the jobs, or the first error. The calling thread is one of the `threads`.
pub fn in_parallel<T, R: Send, E: Send>(
    threads: usize,
    jobs: impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Send,
    work: impl Fn(T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    in_parallel_with(threads, jobs, |(), job| work(job))
}

/// The same, with a state that each thread keeps from one job to the next.
pub fn in_parallel_with<S: Default, T, R: Send, E: Send>(
    threads: usize,
    jobs: impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Send,
    work: impl Fn(&mut S, T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let (threads, jobs) = (threads.min(jobs.len()), Mutex::new(Some(jobs.enumerate())));
    let left = || jobs.lock().unwrap_or_else(PoisonError::into_inner);
    // The caller works from the front and the others from the back, so that from one phase to the next a function tends
    // to stay with the thread whose heap it is on.
    let take_turns = |is_caller: bool| {
        let claim = || if is_caller { left().as_mut()?.next() } else { left().as_mut()?.next_back() };
        let (mut state, mut results) = (S::default(), Vec::new());
        while let Some((index, job)) = claim() {
            let (_, result) = results.push_mut((index, work(&mut state, job)));
            // Only from the front is a failure known to be the first.
            if is_caller && result.is_err() {
                *left() = None;
            }
        }
        results
    };
    let mut results = if threads <= 1 { take_turns(true) } else { on_threads(threads, take_turns) };
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

fn on_threads<R: Send>(threads: usize, work: impl Fn(bool) -> Vec<R> + Sync) -> Vec<R> {
    thread::scope(|scope| {
        // If a thread cannot be had, the others do its share.
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || work(false)).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut results = work(true);
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}
