//! A work-group: its warps' turns, and the barriers between them.

use super::code::{Barrier, Control, Tally};
use super::warp::{Path, Warp, join};
use super::{Context, Outcome};
use crate::FaultKind;
use crate::arith::{Lanes, WARP_SIZE};
use crate::launch::position;

const BARRIERS: usize = 16;

/// The warps that have come to one barrier since it last opened.
#[derive(Default)]
struct Gathering {
    arrived: usize,
    /// Those of them that wait, a bit for each.
    waiting: u32,
    /// How many threads it takes to open, if not all.
    quorum: Option<u64>,
    voters: u32,
    ayes: u32,
}

pub(super) struct WorkGroup<'a> {
    warps: Vec<Warp<'a>>,
    gatherings: [Gathering; BARRIERS],
}

impl<'a> WorkGroup<'a> {
    pub fn new(threads: usize) -> Self {
        let warps = (0..threads).step_by(WARP_SIZE).map(|first| Warp::new(first, Lanes::below(threads - first)));
        WorkGroup { warps: warps.collect(), gatherings: Default::default() }
    }

    pub fn run(&mut self, kernel: usize, context: &mut Context<'a>) -> Outcome {
        let Some(body) = &context.functions[kernel].body else { return Ok(()) };
        self.gatherings = Default::default();
        self.warps.iter_mut().for_each(|warp| warp.start(kernel, body));
        while self.warps.iter().any(|warp| !warp.ready.is_empty()) {
            for index in 0..self.warps.len() {
                if !self.warps[index].ready.is_empty() {
                    self.warps[index].take_turn(context)?;
                    self.announce(index)?;
                    self.open_barriers(context)?;
                }
            }
        }
        self.check_nobody_waits(context)
    }

    /// Counts a warp in at a barrier once all its living lanes have come to it.
    fn announce(&mut self, index: usize) -> Outcome {
        let warp = &mut self.warps[index];
        let Some(&first) = warp.waiting.first().filter(|_| warp.ready.is_empty()) else { return Ok(()) };
        let Some(barrier) = warp.barrier(first) else { return Ok(()) };
        let terms = |path: Path, barrier: &Barrier, lane| {
            (warp.read(path, barrier.id, lane), barrier.threads.map(|threads| warp.read(path, threads, lane)))
        };
        let (id, quorum) = terms(first, barrier, first.lanes.first());
        let agrees = |&path: &Path| {
            warp.barrier(path).is_some_and(|other| {
                let same_terms = path.lanes.iter().all(|lane| terms(path, other, lane) == (id, quorum));
                same_terms && other.waits == barrier.waits && barrier.can_meet(other)
            })
        };
        if !warp.waiting.iter().all(agrees) {
            return Ok(());
        }

        let Some(gathering) = self.gatherings.get_mut(id as usize) else {
            return warp.fault(
                first,
                FaultKind::Undefined,
                format!("barrier {id} is not one of the {BARRIERS} there are"),
            );
        };
        if quorum.is_some_and(|threads| threads == 0 || !threads.is_multiple_of(WARP_SIZE as u64)) {
            return warp.fault(
                first,
                FaultKind::Undefined,
                "a barrier's thread count is not a positive multiple of the warp size",
            );
        }
        gathering.arrived += 1;
        gathering.quorum = quorum;
        for &path in &warp.waiting {
            if let Some(vote) = warp.barrier(path).and_then(|barrier| barrier.vote) {
                gathering.voters += path.lanes.len();
                gathering.ayes += path.lanes.filter(|lane| warp.read(path, vote.predicate, lane) != 0).len();
            }
        }
        if barrier.waits {
            gathering.waiting |= 1 << index;
        } else {
            warp.pass_barrier(gathering);
        }
        Ok(())
    }

    fn open_barriers(&mut self, context: &Context) -> Outcome {
        let living = self.warps.iter().filter(|warp| !warp.alive.is_empty()).count();
        for gathering in self.gatherings.iter_mut().filter(|gathering| gathering.arrived > 0) {
            if gathering.arrived < gathering.quorum.map_or(living, |threads| threads as usize / WARP_SIZE) {
                continue;
            }
            let gathering = std::mem::take(gathering);
            if gathering.quorum.is_none() && !context.launch.allow_early_exit {
                check_all_came(&self.warps, context)?;
            }
            for (_, warp) in self.warps.iter_mut().enumerate().filter(|(index, _)| gathering.waiting >> index & 1 != 0)
            {
                warp.pass_barrier(&gathering);
            }
        }
        Ok(())
    }

    /// With no lane able to run, any that waits does so for ever.
    fn check_nobody_waits(&self, context: &Context) -> Outcome {
        let stuck = || self.warps.iter().filter_map(|warp| Some((warp, *warp.waiting.first()?)));
        let divided = stuck().find(|(warp, path)| !warp.missing(*path).is_empty());
        let Some((warp, path)) = divided.or_else(|| stuck().next()) else { return Ok(()) };
        let what = if warp.barrier(path).is_some() { "barrier" } else { "operation across the warp" };
        let elsewhere =
            stuck().find(|(_, other)| other.pc != path.pc).map(|(warp, path)| warp.first_thread + path.lanes.first());
        let absent = divided.map(|_| warp.first_thread + warp.missing(path).first()).or(elsewhere);
        let message =
            match absent.filter(|&thread| self.warps[thread / WARP_SIZE].launched.contains(thread % WARP_SIZE)) {
                Some(thread) => format!("{} never reaches this {what}", named(thread, context)),
                None => format!("too few threads ever reach this {what} together"),
            };
        warp.fault(path, FaultKind::Barrier, message)
    }
}

/// The hardware opens a barrier for the whole group once every living warp waits at one with its number. It does not
/// check that no thread has exited, nor that an aligned barrier is one and the same instruction for all.
fn check_all_came(warps: &[Warp], context: &Context) -> Outcome {
    let mut waiting = warps.iter().filter_map(|warp| {
        let path = *warp.waiting.first()?;
        Some((warp, path, warp.barrier(path)?))
    });
    let Some((first, path, barrier)) = waiting.next() else { return Ok(()) };
    let exited = warps.iter().find_map(|warp| Some((warp.first_thread + warp.last_exit?, "has exited")));
    let astray = waiting.find(|(.., other)| !barrier.can_meet(other));
    let astray = astray.map(|(warp, path, _)| (warp.first_thread + path.lanes.first(), "waits at another barrier"));
    let Some((thread, reason)) = exited.or(astray) else { return Ok(()) };
    first.fault(path, FaultKind::Barrier, format!("{} {reason} and never reaches this barrier", named(thread, context)))
}

impl Barrier {
    fn can_meet(&self, other: &Barrier) -> bool {
        std::ptr::eq(self, other) || !(self.aligned || other.aligned)
    }
}

fn named(thread: usize, context: &Context) -> String {
    let [x, y, z] = position(thread as u64, context.launch.block);
    format!("thread {x},{y},{z}")
}

impl<'a> Warp<'a> {
    fn barrier(&self, path: Path) -> Option<&'a Barrier> {
        if let Control::Barrier(barrier) = self.awaited(path)? { Some(barrier) } else { None }
    }

    fn pass_barrier(&mut self, gathering: &Gathering) {
        while let Some(path) = self.waiting.pop() {
            if let Some(vote) = self.barrier(path).and_then(|barrier| barrier.vote) {
                let outcome = match vote.tally {
                    Tally::Count => gathering.ayes.into(),
                    Tally::All => (gathering.ayes == gathering.voters).into(),
                    Tally::Any => (gathering.ayes > 0).into(),
                };
                path.lanes.iter().for_each(|lane| self.frames[path.frame].rows[vote.result.index()][lane] = outcome);
            }
            join(&mut self.ready, path.next());
        }
    }
}
