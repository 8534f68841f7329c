//! Turns self-contained assembly text into code.

use crate::{Gpu, ParseError, Statement, encode, encode_dual, parse};

/// Encodes `text`, and resolves its branches to its own labels. `1f` and `1b` name the next and the last `1:`.
pub fn assemble(gpu: Gpu, text: &str) -> Result<Vec<u8>, ParseError> {
    let (mut code, mut labels, mut branches) = (Vec::new(), Vec::new(), Vec::new());
    for (line, statement) in parse(gpu, text)? {
        let encoded = match statement {
            Statement::Label(name) => {
                labels.push((name, code.len()));
                Ok(())
            }
            Statement::Inst(inst) => encode(gpu, &inst, &mut code),
            Statement::Dual(x, y) => encode_dual(gpu, &x, &y, &mut code),
            Statement::Branch(inst, label) => {
                branches.push((line, label, code.len()));
                encode(gpu, &inst, &mut code)
            }
        };
        encoded.map_err(|error| ParseError { line, column: 1, message: error.to_string() })?;
    }
    labels.sort_unstable();
    for (line, label, at) in branches {
        let error = |problem: &str| ParseError { line, column: 1, message: format!("the label `{label}` {problem}") };
        let target = resolve(&labels, label, at).ok_or_else(|| error("is not defined exactly once"))?;
        let dwords = i16::try_from((target as i64 - at as i64) / 4 - 1).map_err(|_| error("is too far away"))?;
        code[at..at + 2].copy_from_slice(&dwords.to_le_bytes());
    }
    Ok(code)
}

/// The offset of the label that a branch at `at` names. `labels` is sorted.
fn resolve(labels: &[(&str, usize)], label: &str, at: usize) -> Option<usize> {
    let local = label.strip_suffix(['f', 'b']).filter(|digits| digits.parse::<u32>().is_ok());
    let name = local.unwrap_or(label);
    let named =
        &labels[labels.partition_point(|other| other.0 < name)..labels.partition_point(|other| other.0 <= name)];
    let (before, after) = named.split_at(named.partition_point(|other| other.1 <= at));
    let found = match local {
        Some(_) if label.ends_with('f') => after.first(),
        Some(_) => before.last(),
        None => named.first().filter(|_| named.len() == 1),
    };
    found.map(|label| label.1)
}
