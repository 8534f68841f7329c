//! Control flow: counted loops, and regions whose blocks branch anywhere, which gives every other shape.

use crate::types::{I32, Simple};
use crate::writer::{HASH, Writer, effect, value};

/// How many backward branches one visit to a region may take.
const FUEL: u32 = 3;

/// What a loop's latch may ask for.
const HINTS: [&str; 5] = ["", "", ", !llvm.loop !0", ", !llvm.loop !1", ", !llvm.loop !2"];
pub const HINT_METADATA: &str = r#"
!0 = distinct !{!0, !3}
!1 = distinct !{!1, !4}
!2 = distinct !{!2, !5}
!3 = !{!"llvm.loop.unroll.disable"}
!4 = !{!"llvm.loop.unroll.count", i32 2}
!5 = !{!"llvm.loop.unroll.count", i32 3}
"#;

/// The end of an edge: the block that it leaves, the fuel there, and the values of the variables that have phis.
struct Departure {
    block: String,
    fuel: String,
    values: Vec<String>,
}

impl Writer<'_> {
    /// Narrows the writable variables for `write`, which is given those of them that need phis.
    fn nested(&mut self, is_uniform: bool, write: impl FnOnce(&mut Self, &[usize])) {
        let outer = (self.writable.clone(), self.is_uniform);
        self.writable.retain(|&variable| variable == HASH || self.rng.u8(..3) > 0);
        (self.is_uniform, self.depth) = (self.is_uniform && is_uniform, self.depth + 1);
        let carried: Vec<usize> =
            self.writable.iter().copied().filter(|&it| !self.variables[it].is_in_memory).collect();
        write(self, &carried);
        ((self.writable, self.is_uniform), self.depth) = (outer, self.depth - 1);
    }

    fn depart(&self, carried: &[usize], fuel: String) -> Departure {
        Departure {
            block: self.block.clone(),
            fuel,
            values: carried.iter().map(|&it| self.variables[it].name.clone()).collect(),
        }
    }

    /// Starts a block whose phis are named after it.
    fn arrive(&mut self, label: &str, carried: &[usize]) -> String {
        self.block = label.into();
        carried.iter().for_each(|&variable| self.variables[variable].name = format!("%{label}.{variable}"));
        format!("%{label}.fuel")
    }

    fn head(&self, label: &str, carried: &[usize], arrivals: &[&Departure]) -> String {
        let incoming = |value: &dyn Fn(&Departure) -> &String| {
            arrivals.iter().map(|from| format!("[ {}, %{} ]", value(from), from.block)).collect::<Vec<_>>().join(", ")
        };
        let phis = carried.iter().enumerate().map(|(index, &variable)| {
            format!(
                "  %{label}.{variable} = phi {} {}\n",
                self.variables[variable].ty,
                incoming(&|from| &from.values[index])
            )
        });
        format!("{label}:\n  %{label}.fuel = phi i32 {}\n{}", incoming(&|from| &from.fuel), phis.collect::<String>())
    }

    pub fn counted_loop(&mut self) {
        let is_uniform = self.rng.bool();
        let last = if is_uniform { self.rng.u32(..3).to_string() } else { self.below(4) };
        self.nested(is_uniform, |this, carried| {
            let (header, exit) = (this.fresh("loop"), this.fresh("done"));
            let entering = this.depart(carried, "0".into());
            effect!(this, "br label %{header}");
            let (before, counter) = (std::mem::take(&mut this.text), this.arrive(&header, carried));
            // These go by the label, which is as good as chance.
            let (tests_first, hint) = (this.names.is_multiple_of(3), HINTS[this.names as usize % HINTS.len()]);
            if tests_first {
                let (goes_on, body) = (value!(this, "icmp ule i32 {counter}, {last}"), this.fresh("round"));
                effect!(this, "br i1 {goes_on}, label %{body}, label %{exit}\n{body}:");
                this.block = body;
            }
            let count = this.rng.u32(1..5);
            this.statements(count);
            let next = value!(this, "add nuw nsw i32 {counter}, 1");
            let is_last = if this.rng.bool() {
                value!(this, "icmp eq i32 {counter}, {last}")
            } else {
                value!(this, "icmp ugt i32 {next}, {last}")
            };
            if tests_first {
                effect!(this, "br label %{header}{hint}");
            } else {
                effect!(this, "br i1 {is_last}, label %{exit}, label %{header}{hint}");
            }
            let head = this.head(&header, carried, &[&entering, &this.depart(carried, next)]);
            this.text = format!("{before}{head}{}{exit}:\n", this.text);
            if tests_first {
                this.arrive(&header, carried);
            }
            this.block = exit;
        });
    }

    pub fn region(&mut self) {
        self.nested(false, |this, carried| {
            let labels: Vec<String> = (0..this.rng.u8(2..6)).map(|_| this.fresh("block")).collect();
            let (exit, mut bodies) = (labels.len() - 1, Vec::new());
            let entering = this.depart(carried, FUEL.to_string());
            let mut edges = vec![(this.branch(&labels, 0, None), entering)];
            let before = std::mem::take(&mut this.text);
            for (index, label) in labels[..exit].iter().enumerate() {
                let (fuel, count) = (this.arrive(label, carried), this.rng.u32(..3));
                this.statements(count);
                let left = value!(this, "add i32 {fuel}, -1");
                edges.push((this.branch(&labels, index + 1, Some(&fuel)), this.depart(carried, left)));
                bodies.push(std::mem::take(&mut this.text));
            }
            bodies.push(String::new());
            let mut blocks: Vec<String> = (0..labels.len())
                .map(|index| {
                    let arrivals = edges
                        .iter()
                        .flat_map(|(targets, from)| targets.iter().filter(|&&it| it == index).map(move |_| from));
                    this.head(&labels[index], carried, &arrivals.collect::<Vec<_>>()) + &bodies[index]
                })
                .collect();
            this.rng.shuffle(&mut blocks[..exit]);
            this.text = before + &blocks.concat();
            this.arrive(&labels[exit], carried);
        });
    }

    /// Ends a block with an edge to `next` among others, and returns the targets. Going back takes fuel.
    fn branch(&mut self, labels: &[String], next: usize, fuel: Option<&str>) -> Vec<usize> {
        let other = self.rng.usize(..labels.len());
        let targets = match self.rng.u8(..6) {
            0 => vec![next],
            1 => [next].into_iter().chain((0..self.rng.u8(1..7)).map(|_| self.rng.usize(next..labels.len()))).collect(),
            _ => vec![other, next],
        };
        match targets[..] {
            [only] => effect!(self, "br label %{}", labels[only]),
            [first, second] if second == next => {
                let mut condition = self.condition();
                if let Some(fuel) = fuel.filter(|_| first < next) {
                    let has_fuel = value!(self, "icmp sgt i32 {fuel}, 0");
                    condition = value!(self, "and i1 {condition}, {has_fuel}");
                }
                effect!(self, "br i1 {condition}, label %{}, label %{}", labels[first], labels[second]);
            }
            _ => self.switch(labels, &targets),
        }
        targets
    }

    fn switch(&mut self, labels: &[String], targets: &[usize]) {
        let ty = Simple::int(self.pick(&[3, 8, 16, 32, 32, 64, 100]));
        let selector = value!(self, "add i32 {}, -4", self.below(8));
        let selector = self.resize(I32, &selector, ty, true);
        let cases = (-4..).zip(&targets[1..]).map(|(case, &target)| format!(" {ty} {case}, label %{}", labels[target]));
        effect!(self, "switch {ty} {selector}, label %{} [{} ]", labels[targets[0]], cases.collect::<String>());
    }
}
