//! Barriers, and operations across a warp.

use super::Decoder;
use super::memory::REDUCTIONS;
use crate::arith::exchange::{Exchange, Reduction, Shuffle};
use crate::machine::code::{Barrier, BarrierVote, Control, Op, Reg, Rendezvous, Special, Tally};
use crate::ptx::Parsed;
use crate::ptx::types::{B32, B64, S32, Type, U32};

const SHUFFLES: [(&str, Shuffle); 4] =
    [("up", Shuffle::Up), ("down", Shuffle::Down), ("bfly", Shuffle::Butterfly), ("idx", Shuffle::Index)];
const VOTES: [(&str, Exchange); 4] =
    [("all", Exchange::All), ("any", Exchange::Any), ("uni", Exchange::Uniform), ("ballot", Exchange::Ballot)];
const TALLIES: [(&str, Tally); 3] = [("popc", Tally::Count), ("and", Tally::All), ("or", Tally::Any)];

impl Decoder<'_, '_, '_> {
    pub(super) fn barrier(&mut self) -> Parsed {
        if self.opcode == "bar" && self.flag("warp") {
            let unused = self.code().temporary();
            return self.exchange(Exchange::Meet, [unused; 2], []);
        }
        self.flag("cta");
        let aligned = self.opcode == "bar" || self.flag("aligned");
        let (waits, votes) =
            self.choice(&[("sync", (true, false)), ("arrive", (false, false)), ("red", (true, true))])?;
        let tallied = if votes {
            let tally = self.choice(&TALLIES)?;
            let ty = self.ty(if matches!(tally, Tally::Count) { &[U32] } else { &[Type::Pred] })?;
            Some((tally, self.destination(ty)?))
        } else {
            None
        };
        let id = self.source(U32)?;
        let is_counted = !waits || self.upcoming().len() > usize::from(votes);
        let threads = is_counted.then(|| self.source(U32)).transpose()?;
        let vote =
            tallied.map(|(tally, result)| Ok(BarrierVote { tally, predicate: self.source(Type::Pred)?, result }));
        let vote = vote.transpose()?;
        self.code().control(Control::Barrier(Barrier { id, threads, waits, aligned, vote }));
        Ok(())
    }

    /// Takes the sources and the member mask. Without `.sync`, the members are the lanes that happen to be here.
    fn exchange<const N: usize>(&mut self, exchange: Exchange, [value, flag]: [Reg; 2], types: [Type; N]) -> Parsed {
        let (sources, zero) = (self.sources(types)?, self.code().constant(0));
        let offers = std::array::from_fn(|index| *sources.get(index).unwrap_or(&zero));
        let members = if matches!(self.opcode, "shfl" | "vote") && !self.modifiers.contains(&"sync") {
            self.code().special(Special::ActiveLanes)
        } else {
            self.require("sync").and_then(|()| self.source(B32))?
        };
        self.code().control(Control::Exchange(Rendezvous { exchange, members, offers, value, flag }));
        Ok(())
    }

    fn only_destination(&mut self, ty: Type) -> Parsed<[Reg; 2]> {
        Ok([self.destination(ty)?, self.code().temporary()])
    }

    pub(super) fn shuffle(&mut self) -> Parsed {
        let (mode, ty) = (self.choice(&SHUFFLES)?, self.ty(&[B32])?);
        let results = self.destination_and_flag(ty)?;
        self.exchange(Exchange::Shuffle(mode), results, [ty; 3])
    }

    pub(super) fn vote(&mut self) -> Parsed {
        let exchange = self.choice(&VOTES)?;
        let ty = self.ty(if exchange == Exchange::Ballot { &[B32] } else { &[Type::Pred] })?;
        let results = self.only_destination(ty)?;
        self.exchange(exchange, results, [Type::Pred])
    }

    pub(super) fn match_lanes(&mut self) -> Parsed {
        let (exchange, ty) =
            (self.choice(&[("any", Exchange::MatchAny), ("all", Exchange::MatchAll)])?, self.ty(&[B32, B64])?);
        let results =
            if exchange == Exchange::MatchAll { self.destination_and_flag(B32)? } else { self.only_destination(B32)? };
        self.exchange(exchange, results, [ty])
    }

    pub(super) fn reduce(&mut self) -> Parsed {
        let reduction = self.choice(&REDUCTIONS)?;
        let is_bitwise = matches!(reduction, Reduction::And | Reduction::Or | Reduction::Xor);
        let ty = self.ty(if is_bitwise { &[B32] } else { &[U32, S32] })?;
        let results = self.only_destination(ty)?;
        self.exchange(Exchange::Reduce(reduction, ty.int()), results, [ty])
    }

    pub(super) fn elect(&mut self) -> Parsed {
        let results = self.destination_and_flag(B32)?;
        self.exchange(Exchange::Elect, results, [])
    }

    pub(super) fn active_mask(&mut self) -> Parsed {
        let result = self.ty(&[B32]).and_then(|ty| self.destination(ty))?;
        self.code().push(Op::Special(result, Special::ActiveLanes));
        Ok(())
    }
}
