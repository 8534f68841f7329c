//! Lanes of one warp that wait for each other.

use super::Outcome;
use super::code::{Control, Op, Rendezvous};
use super::warp::{Path, Warp, join};
use crate::FaultKind;
use crate::arith::{Lanes, WARP_SIZE};

impl<'a> Warp<'a> {
    /// The operation that a waiting path stands at.
    pub fn awaited(&self, path: Path) -> Option<&'a Control> {
        let body = self.frames[path.frame].body;
        if let Op::Control(control) = &body.code[path.pc].op { Some(control) } else { None }
    }

    fn rendezvous(&self, path: Path) -> Option<&'a Rendezvous> {
        if let Control::Exchange(rendezvous) = self.awaited(path)? { Some(rendezvous) } else { None }
    }

    fn members(&self, path: Path, rendezvous: &Rendezvous, lane: usize) -> Lanes {
        Lanes(self.read(path, rendezvous.members, lane) as u32)
    }

    pub fn arrive(&mut self, control: &Control, path: Path) -> Outcome {
        join(&mut self.waiting, path);
        if let Control::Exchange(rendezvous) = control {
            let strangers = path.lanes.filter(|lane| !self.members(path, rendezvous, lane).contains(lane));
            if !strangers.is_empty() {
                let (lane, mask) = (strangers.first(), self.members(path, rendezvous, strangers.first()).0);
                let message = format!("lane {lane} takes part in an operation with the member mask {mask:#010x}");
                return self.fault(path.with(strangers), FaultKind::Undefined, message);
            }
            self.complete_exchanges();
        } else if self.waiting[0].lanes == Lanes::ALL {
            self.waiting.clear();
            self.ready.push(path.with(Lanes::ALL).next());
        }
        Ok(())
    }

    /// Carries out the exchanges whose living members are all there, whichever instructions they came by.
    pub fn complete_exchanges(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let (mut present, mut wishes, mut offers) = (Lanes::NONE, [None; WARP_SIZE], [[0; 3]; WARP_SIZE]);
        for &path in &self.waiting {
            let Some(rendezvous) = self.rendezvous(path) else { continue };
            present |= path.lanes;
            for lane in path.lanes.iter() {
                wishes[lane] = Some((rendezvous.exchange, self.members(path, rendezvous, lane) & self.alive));
                offers[lane] = rendezvous.offers.map(|offer| self.read(path, offer, lane));
            }
        }
        let complete =
            present.split_by(|lane| wishes[lane]).filter(|(wish, lanes)| wish.is_some_and(|wish| wish.1 == *lanes));
        let complete = complete.fold(Lanes::NONE, |all, (_, lanes)| all | lanes);

        for index in 0..self.waiting.len() {
            let path = self.waiting[index].with(self.waiting[index].lanes & complete);
            let Some(rendezvous) = self.rendezvous(path) else { continue };
            for lane in path.lanes.iter() {
                let members = self.members(path, rendezvous, lane) & self.alive;
                let (value, flag) = rendezvous.exchange.outcome(lane, members, &offers);
                let rows = &mut self.frames[path.frame].rows;
                rows[rendezvous.value.index()][lane] = value;
                rows[rendezvous.flag.index()][lane] = flag.into();
            }
            self.waiting[index].lanes -= complete;
            join(&mut self.ready, path.next());
        }
        self.waiting.retain(|path| !path.lanes.is_empty());
    }

    /// The lanes that a waiting path needs from its own warp, and has not got.
    pub fn missing(&self, path: Path) -> Lanes {
        let needed = match self.awaited(path) {
            Some(Control::Exchange(rendezvous)) => self.members(path, rendezvous, path.lanes.first()) & self.alive,
            Some(Control::Converge) => Lanes::ALL,
            _ => self.alive,
        };
        needed - path.lanes
    }
}
