//! Gives values their virtual registers, so that few phis and tied operands need a copy.
//!
//! Each phi has an *entry* register, which its predecessors write and its block reads at the top (Sreedhar et al.,
//! 1999, method I). That needs no edge to be split and no copies to be ordered. Then registers are shared where one
//! block's instructions show that it is safe. `ptxas` removes the copies that remain.

use warpsmith_ir::{AsmRole, Block, Declarations, EntityRef, Function, Op, Type, Value};

use super::text::{Class, Operand};

/// The last use of a value that is used outside its own block.
const ELSEWHERE: u32 = u32::MAX;
const UNUSED: u32 = 0;

/// An edge into a block that has phis.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub from: Block,
    pub to: Block,
    /// Which of the phis' operands it carries.
    pub position: u32,
}

pub(super) struct Registers {
    /// For each value, the place in `numbers` of its register. Those of phis' entries follow those of all values.
    homes: Vec<u32>,
    /// Zero until the register is first named, so that the numbers count up through the text.
    numbers: Vec<u32>,
    /// The position of each value's definition, and of its last use.
    defined_at: Vec<u32>,
    last_use: Vec<u32>,
    /// Sorted.
    edges: Vec<Edge>,
    pub counts: [u32; Class::SPELLINGS.len()],
}

impl Registers {
    pub fn assign(decls: &Declarations, func: &Function) -> Self {
        let count = func.value_count();
        let mut registers = Self {
            homes: (0..count as u32).collect(),
            numbers: vec![0; 2 * count],
            defined_at: vec![0; count],
            last_use: vec![UNUSED; count],
            edges: Vec::new(),
            counts: Default::default(),
        };
        let tied = registers.find_uses(func);
        registers.write_entries_directly(func);
        tied.into_iter().rev().for_each(|inst| registers.share_tied(decls, func, inst));
        registers.read_entries_directly(func);
        registers
    }

    /// Returns the inline assembly, in order.
    fn find_uses(&mut self, func: &Function) -> Vec<Value> {
        let (mut asms, mut position) = (Vec::new(), UNUSED);
        for block in func.blocks() {
            if func.first_phi(block).is_some() {
                self.edges.extend((0..).zip(func.preds(block)).map(|(position, &from)| Edge {
                    from,
                    to: block,
                    position,
                }));
            }
            for inst in func.body(block) {
                position += 1;
                self.defined_at[inst.index()] = position;
                func.args(inst).iter().for_each(|&arg| self.note_use(func, arg, block, position));
                if let Op::Asm(_) = func[inst].op {
                    asms.push(inst);
                }
            }
        }
        self.edges.sort_unstable();
        for index in 0..self.edges.len() {
            let Edge { from, to, position } = self.edges[index];
            let end = self.defined_at[func.terminator(from).index()];
            func.phis(to).for_each(|phi| self.note_use(func, func.arg(phi, position as usize), from, end));
        }
        asms
    }

    #[inline]
    fn note_use(&mut self, func: &Function, value: Value, block: Block, position: u32) {
        let is_local = func.block_of(func.definition(value)) == Some(block);
        let last_use = &mut self.last_use[value.index()];
        *last_use = if is_local { position.max(*last_use) } else { ELSEWHERE };
    }

    fn entry_home(&self, phi: Value) -> u32 {
        (self.homes.len() + phi.index()) as u32
    }

    /// Whether an instruction other than a phi defines the value, for its own block alone, in a register of its own.
    fn is_free_to_move(&self, func: &Function, value: Value) -> bool {
        self.last_use[value.index()] != ELSEWHERE
            && func[value].op != Op::Phi
            && self.homes[value.index()] == value.index() as u32
    }

    /// A value that a block makes for a phi goes straight into the entry register.
    fn write_entries_directly(&mut self, func: &Function) {
        for edge in &self.edges {
            for phi in func.phis(edge.to) {
                let value = func.arg(phi, edge.position as usize);
                if self.is_free_to_move(func, value) {
                    self.homes[value.index()] = self.entry_home(phi);
                    self.defined_at[phi.index()] = self.first_write(func, edge, phi, value);
                }
            }
        }
    }

    /// For a block that is its own predecessor, where in it the phi's entry is first written. Kept as the phi's position.
    fn first_write(&self, func: &Function, edge: &Edge, phi: Value, value: Value) -> u32 {
        self.defined_at[if edge.from == edge.to { func.definition(value) } else { phi }.index()]
    }

    /// An input that dies in the assembly is made in the register of the output that it is tied to.
    fn share_tied(&mut self, decls: &Declarations, func: &Function, inst: Value) {
        let Op::Asm(id) = func[inst].op else { return };
        let (operands, here) = (&decls.asms[id].operands, self.defined_at[inst.index()]);
        if operands.len() != func.results(inst).len() + func.args(inst).len() {
            return;
        }
        let inputs = || operands[func.results(inst).len()..].iter().zip(func.args(inst));
        // Writing the output must not disturb another operand.
        let mut sorted = func.copy_args(inst);
        sorted.sort_unstable();
        let is_unique = |input: Value| sorted.get(sorted.partition_point(|&it| it < input) + 1) != Some(&input);
        for (operand, &input) in inputs() {
            let AsmRole::Tied(output) = operand.role else { continue };
            let output = func.results(inst).get(output as usize);
            let home = self.homes[output.index()];
            if self.last_use[input.index()] != here || func.ty(input) != func.ty(output) || !is_unique(input) {
                continue;
            }
            let entered = home.checked_sub(self.homes.len() as u32).map(|phi| Value::new(phi as usize));
            if entered == Some(input) {
                self.homes[input.index()] = home;
            } else if self.is_free_to_move(func, input) {
                self.homes[input.index()] = home;
                if let Some(phi) = entered.filter(|&phi| func.block_of(phi) == func.block_of(inst)) {
                    self.defined_at[phi.index()] = self.defined_at[func.definition(input).index()];
                }
            }
        }
    }

    /// A phi stays in its entry register, if that is not written again while the phi is needed.
    fn read_entries_directly(&mut self, func: &Function) {
        let end = |this: &Self, block| this.defined_at[func.terminator(block).index()];
        for block in func.blocks() {
            let is_header = func.preds(block).iter().any(|&pred| end(self, pred) >= end(self, block));
            for phi in func.phis(block) {
                let first_write = Some(self.defined_at[phi.index()]).filter(|&it| it != 0).unwrap_or(end(self, block));
                if !is_header || self.last_use[phi.index()] < first_write {
                    self.homes[phi.index()] = self.entry_home(phi);
                }
            }
        }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.last_use[value.index()] != UNUSED
    }

    pub fn edges_from(&self, block: Block) -> impl Iterator<Item = Edge> {
        self.edges[self.edges.partition_point(|edge| edge.from < block)..]
            .iter()
            .copied()
            .take_while(move |edge| edge.from == block)
    }

    #[inline]
    fn named(&mut self, home: u32, ty: Type) -> Operand {
        let class = Class::of(ty);
        let number = &mut self.numbers[home as usize];
        if *number == 0 {
            self.counts[class as usize] += 1;
            *number = self.counts[class as usize];
        }
        Operand::Register(class, *number)
    }

    #[inline]
    pub fn of(&mut self, func: &Function, value: Value) -> Operand {
        self.named(self.homes[value.index()], func.ty(value))
    }

    pub fn entry_of(&mut self, func: &Function, phi: Value) -> Operand {
        self.named(self.entry_home(phi), func.ty(phi))
    }

    pub fn temporary(&mut self, ty: Type) -> Operand {
        let class = Class::of(ty);
        self.counts[class as usize] += 1;
        Operand::Register(class, self.counts[class as usize])
    }
}
