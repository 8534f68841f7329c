//! One warp: its call frames, the paths that its lanes have taken, and which of them runs next.

use std::cmp::Reverse;

use super::access::{Progress, Thread};
use super::code::{Body, Call, Control, Inst, Op, Prototype, Reg, Special};
use super::runtime::Service;
use super::{Context, Incident, Outcome, register_limit};
use crate::FaultKind;
use crate::arith::{Lanes, Row, WARP_SIZE, low_bits};
use crate::error::Problem;
use crate::launch::position;
use crate::memory::function_at;

/// For how many steps a warp keeps the others waiting, or a looping path the rest of its warp.
const TURN: u64 = 1 << 18;
/// What a look at memory that changes nothing takes from a turn, so that a spin lock soon gives way.
const POLL: u64 = TURN / 32;
const MAX_CALL_DEPTH: u32 = 4096;
/// How many frames keep their registers' memory for the next call. Each grows to the largest function that it has held.
const KEPT_FRAMES: usize = 16;

/// Lanes that stand at the same instruction of the same call.
#[derive(Debug, Clone, Copy)]
pub(super) struct Path {
    pub lanes: Lanes,
    pub frame: usize,
    pub pc: usize,
    /// Has had its turn, and runs again only when no other path can.
    deferred: bool,
}

impl Path {
    pub fn with(self, lanes: Lanes) -> Self {
        Path { lanes, ..self }
    }

    pub fn next(self) -> Self {
        Path { pc: self.pc + 1, ..self }
    }
}

/// One call, made by some lanes together.
pub(super) struct Frame<'a> {
    function: usize,
    pub body: &'a Body,
    pub rows: Vec<Row>,
    /// The lanes that have not returned yet. A frame without any is free.
    lanes: Lanes,
    /// Where the call was made.
    caller: Option<(Path, &'a Call)>,
    depth: u32,
    stack_tops: Row,
}

pub(super) struct Warp<'a> {
    pub first_thread: usize,
    /// The lanes that have a thread, and those of them that have not exited.
    pub launched: Lanes,
    pub alive: Lanes,
    pub frames: Vec<Frame<'a>>,
    pub ready: Vec<Path>,
    /// At a barrier or an exchange.
    pub waiting: Vec<Path>,
    /// For how long some ready paths have been passed over.
    spent_apart: u64,
    threads: [Thread; WARP_SIZE],
    /// The lane that exited last, in case a barrier misses it.
    pub last_exit: Option<usize>,
}

/// Adds a path to a list, merged with one that is in the same place.
pub(super) fn join(paths: &mut Vec<Path>, path: Path) {
    match paths.iter_mut().find(|other| (other.frame, other.pc) == (path.frame, path.pc)) {
        Some(other) => other.lanes |= path.lanes,
        None if path.lanes.is_empty() => {}
        None => paths.push(path),
    }
}

impl<'a> Warp<'a> {
    pub fn new(first_thread: usize, launched: Lanes) -> Self {
        let (alive, frames, ready, waiting, spent_apart, threads, last_exit) = Default::default();
        Warp { first_thread, launched, alive, frames, ready, waiting, spent_apart, threads, last_exit }
    }

    /// Starts the kernel anew, after the last work-group has ended.
    pub fn start(&mut self, kernel: usize, body: &'a Body) {
        (self.alive, self.last_exit) = (self.launched, None);
        self.threads.iter_mut().for_each(Thread::reset);
        let path = self.open_frame(kernel, body, self.launched, None);
        self.ready.push(path);
    }

    pub fn incident(&self, path: Path, lane: usize, problem: Box<Problem>) -> Incident {
        let frame = &self.frames[path.frame];
        let position = frame.body.code[path.pc].position;
        Incident { problem, thread: self.first_thread + lane, function: frame.function, position }
    }

    /// A fault of a path's first lane.
    pub fn fault<T>(&self, path: Path, kind: FaultKind, message: impl Into<String>) -> Outcome<T> {
        Err(self.incident(path, path.lanes.first(), Problem::new(kind, message)))
    }

    pub fn read(&self, path: Path, register: Reg, lane: usize) -> u64 {
        self.frames[path.frame].rows[register.index()][lane]
    }

    /// Runs until no lane can, or the turn is over.
    pub fn take_turn(&mut self, context: &mut Context<'a>) -> Outcome {
        let mut spent = 0;
        while let Some(mut path) = self.most_urgent() {
            let before = spent;
            let (control, lanes) = self.run_straight(&mut path, context, &mut spent)?;
            if context.steps > context.launch.step_limit {
                let limit = context.launch.step_limit;
                return self.fault(
                    path,
                    FaultKind::StepLimit,
                    format!("the work-group ran past its limit of {limit} steps"),
                );
            }
            // Lanes that loop for long may be waiting for the very lanes that they keep from running.
            self.spent_apart = if self.ready.is_empty() { 0 } else { self.spent_apart + spent - before };
            let gives_way = self.spent_apart >= TURN && !lanes.is_empty() && loops(control, path.pc);
            if gives_way {
                self.spent_apart = 0;
            }
            join(&mut self.ready, path.with(path.lanes - lanes).next());
            if !lanes.is_empty() {
                self.transfer(control, Path { lanes, deferred: gives_way, ..path }, context)?;
            }
            if spent >= TURN {
                break;
            }
        }
        Ok(())
    }

    /// Takes the path that the others may be waiting to join: the deepest in calls, then the earliest in the code.
    fn most_urgent(&mut self) -> Option<Path> {
        if self.ready.iter().all(|path| path.deferred) {
            self.ready.iter_mut().for_each(|path| path.deferred = false);
        }
        let urgency = |path: &Path| (path.deferred, Reverse(self.frames[path.frame].depth), path.pc);
        let index = (0..self.ready.len()).min_by_key(|&index| urgency(&self.ready[index]))?;
        Some(self.ready.swap_remove(index))
    }

    /// Runs a path up to a control operation. Returns that, and the lanes that its guard lets through.
    fn run_straight(
        &mut self,
        path: &mut Path,
        context: &mut Context,
        spent: &mut u64,
    ) -> Outcome<(&'a Control, Lanes)> {
        let frame = &mut self.frames[path.frame];
        let (code, rows) = (&frame.body.code[..], &mut frame.rows[..]);
        let (start, width) = (path.pc, path.lanes.len());
        loop {
            let Inst { op, guard, counted_as, .. } = &code[path.pc];
            if let Some(kind) = *counted_as {
                context.stats.count(kind, width);
            }
            let lanes = guard.map_or(path.lanes, |guard| {
                let set = Lanes::where_true(&rows[guard.predicate.index()]);
                if guard.expected { path.lanes & set } else { path.lanes - set }
            });
            match op {
                Op::Compute(computation) => computation(rows, lanes),
                &Op::Special(result, special) => {
                    for lane in lanes.iter() {
                        rows[result.index()][lane] = special.value(self.first_thread + lane, lanes, context);
                    }
                }
                Op::Memory(op) => match op.execute(rows, lanes, &mut self.threads, &mut context.memory) {
                    Ok(Progress::Made) => {}
                    Ok(Progress::Polled) => *spent += POLL,
                    Err((lane, problem)) => return Err(self.incident(*path, lane, problem)),
                },
                Op::Pause => *spent += POLL,
                Op::Control(control) => {
                    let steps = (path.pc + 1 - start) as u64;
                    context.steps += steps;
                    *spent += steps;
                    return Ok((control, lanes));
                }
            }
            path.pc += 1;
        }
    }

    fn transfer(&mut self, control: &'a Control, path: Path, context: &mut Context<'a>) -> Outcome {
        match control {
            Control::Jump(target) => join(&mut self.ready, Path { pc: target.0 as usize, ..path }),
            Control::Switch { index, targets } => {
                let indices = self.frames[path.frame].rows[index.index()];
                for (index, lanes) in path.lanes.split_by(|lane| indices[lane]) {
                    let Some(target) = targets.get(index as usize) else {
                        let message = format!("a branch takes target {index} of a list of {}", targets.len());
                        return self.fault(path.with(lanes), FaultKind::Undefined, message);
                    };
                    join(&mut self.ready, Path { pc: target.0 as usize, lanes, ..path });
                }
            }
            Control::Call(call) => {
                let callees = self.frames[path.frame].rows[call.callee.index()];
                for (address, lanes) in path.lanes.split_by(|lane| callees[lane]) {
                    self.call(call, address, path.with(lanes), context)?;
                }
            }
            Control::Return(values) => self.leave(values, path),
            Control::Exit => self.exit(path),
            &Control::Fault(kind, message) => return self.fault(path, kind, message),
            Control::Barrier(_) => join(&mut self.waiting, path),
            Control::Exchange(_) | Control::Converge => self.arrive(control, path)?,
        }
        Ok(())
    }

    fn call(&mut self, call: &'a Call, address: u64, path: Path, context: &mut Context<'a>) -> Outcome {
        let Some(index) = function_at(address).filter(|&index| index < context.functions.len()) else {
            return self.fault(path, FaultKind::BadCall, format!("a call to {address:#x}, which is no function"));
        };
        let index = context.functions[index].alias_of.unwrap_or(index);
        let callee = &context.functions[index];
        let Some(body) = &callee.body else {
            if let Some(service) = Service::of(&callee.name, &call.prototype, context.pointer_bytes as u32) {
                return self.serve(service, call, path, context);
            }
            let message = format!("a call to `{}`, which the program does not define", callee.name);
            return self.fault(path, FaultKind::BadCall, message);
        };
        if callee.prototype != call.prototype {
            let sizes = |Prototype { parameters, results }: &Prototype| format!("{parameters:?} -> {results:?}");
            let (name, given, wanted) = (&callee.name, sizes(&call.prototype), sizes(&callee.prototype));
            let message = format!("a call with values of {given} bytes to `{name}`, which has {wanted}");
            return self.fault(path, FaultKind::BadCall, message);
        }
        let depth = self.frames[path.frame].depth;
        let in_use: usize =
            self.frames.iter().filter(|frame| !frame.lanes.is_empty()).map(|frame| frame.rows.len()).sum();
        if depth == MAX_CALL_DEPTH || in_use + body.initial.len() > register_limit(context.launch) {
            let message = format!("stack overflow: calls are nested {depth} deep");
            return self.fault(path, FaultKind::StackOverflow, message);
        }
        let entry = self.open_frame(index, body, path.lanes, Some((path, call)));
        for (argument, parameter) in call.arguments.iter().zip(&body.parameters) {
            self.frames[entry.frame].rows[parameter.index()] = self.frames[path.frame].rows[argument.index()];
        }
        self.ready.push(entry);
        Ok(())
    }

    fn serve(&mut self, service: Service, call: &Call, path: Path, context: &mut Context) -> Outcome {
        for lane in path.lanes.iter() {
            let sized = call.arguments.iter().zip(&call.prototype.parameters);
            let arguments: Vec<u64> =
                sized.map(|(&word, &size)| self.read(path, word, lane) & low_bits(8 * size.min(8))).collect();
            let result = service.call(&arguments, &mut self.threads[lane].stack, context);
            let result = result.map_err(|problem| self.incident(path, lane, problem))?;
            call.results.iter().for_each(|register| self.frames[path.frame].rows[register.index()][lane] = result);
        }
        join(&mut self.ready, path.next());
        Ok(())
    }

    fn open_frame(&mut self, function: usize, body: &'a Body, lanes: Lanes, caller: Option<(Path, &'a Call)>) -> Path {
        let depth = caller.map_or(0, |(path, _)| self.frames[path.frame].depth + 1);
        let stack_tops = std::array::from_fn(|lane| self.threads[lane].stack.top());
        let mut frame = Frame { function, body, rows: Vec::new(), lanes, caller, depth, stack_tops };
        let index = self.frames.iter().position(|frame| frame.lanes.is_empty()).unwrap_or(self.frames.len());
        if let Some(free) = self.frames.get_mut(index) {
            std::mem::swap(free, &mut frame);
            free.rows = frame.rows;
            free.rows.clear();
        } else {
            self.frames.push(frame);
        }
        self.frames[index].rows.extend(body.initial.iter().map(|&value| [value; WARP_SIZE]));
        Path { lanes, frame: index, pc: 0, deferred: false }
    }

    fn leave(&mut self, values: &[Reg], path: Path) {
        let Some((site, call)) = self.frames[path.frame].caller else { return self.exit(path) };
        for lane in path.lanes.iter() {
            self.threads[lane].stack.release(self.frames[path.frame].stack_tops[lane]);
            for (&value, result) in values.iter().zip(&call.results) {
                self.frames[site.frame].rows[result.index()][lane] = self.read(path, value, lane);
            }
        }
        let frame = &mut self.frames[path.frame];
        frame.lanes -= path.lanes;
        if frame.lanes.is_empty() && path.frame >= KEPT_FRAMES {
            frame.rows = Vec::new();
        }
        join(&mut self.ready, site.with(path.lanes).next());
    }

    fn exit(&mut self, path: Path) {
        self.alive -= path.lanes;
        self.last_exit = Some(path.lanes.first());
        self.frames.iter_mut().for_each(|frame| frame.lanes -= path.lanes);
        self.complete_exchanges();
    }
}

fn loops(control: &Control, pc: usize) -> bool {
    match control {
        Control::Jump(target) => target.0 as usize <= pc,
        Control::Switch { targets, .. } => targets.iter().any(|target| target.0 as usize <= pc),
        _ => false,
    }
}

impl Special {
    fn value(self, thread: usize, active: Lanes, context: &Context) -> u64 {
        let launch = context.launch;
        match self {
            Special::Thread(axis) => position(thread as u64, launch.block)[axis].into(),
            Special::BlockSize(axis) => launch.block[axis].into(),
            Special::Group(axis) => context.group[axis].into(),
            Special::GridSize(axis) => launch.grid[axis].into(),
            Special::Lane => (thread % WARP_SIZE) as u64,
            Special::Warp => (thread / WARP_SIZE) as u64,
            Special::ActiveLanes => active.0.into(),
            Special::DynamicSharedBytes => launch.shared_bytes.into(),
            Special::Clock => context.steps,
        }
    }
}
