//! The variables that `-D` defines.

use crate::cursor::{Cursor, Fault};
use crate::numeric::Block;
use crate::source::Source;
use crate::variables::{self, Declarations, Values};
use crate::{Error, Options};

/// Errors point into a listing of the definitions, where a numeric one also appears as the block that it stands for.
pub fn evaluate(options: &Options, declarations: &mut Declarations) -> Result<Values, Error> {
    let (mut listing, mut stretches) = (String::new(), Vec::new());
    for (index, define) in options.defines.iter().enumerate() {
        listing += &format!("Global define #{}: ", index + 1);
        let (text, closer) = if define.starts_with('#') {
            listing += &format!("{define} (parsed as: [[");
            (define.replacen('=', ":", 1), "]])\n")
        } else {
            (define.clone(), "\n")
        };
        stretches.push(listing.len()..listing.len() + text.len());
        listing.extend([&text, closer]);
    }
    let (source, mut values) = (Source::new("Global defines", listing.into_bytes()), Values::default());
    let mut report = Vec::new();
    for stretch in stretches {
        let mut text = Cursor::new(&source.text, stretch);
        let define = if text.eat("#") { define_number } else { define_string };
        if let Err(fault) = define(text, declarations, &mut values) {
            report.extend(source.error(options.color, fault).report);
        }
    }
    if report.is_empty() { Ok(values) } else { Err(Error { report, exit_status: Error::INVALID }) }
}

fn define_string(mut text: Cursor, declarations: &mut Declarations, values: &mut Values) -> Result<(), Fault> {
    let whole_name = text.take_through("=").ok_or_else(|| text.fault("missing equal sign in global definition"))?;
    let mut rest = whole_name;
    let name = variables::name(&mut rest)?;
    if name.starts_with('@') || !rest.is_empty() {
        return Err(whole_name.fault(format!("invalid name in string variable definition '{}'", whole_name.lossy())));
    }
    declarations.define_string(&name, whole_name.at)?;
    // FileCheck keeps the first of two values.
    values.strings.entry(name).or_insert_with(|| text.rest().to_vec());
    Ok(())
}

fn define_number(text: Cursor, declarations: &mut Declarations, values: &mut Values) -> Result<(), Fault> {
    let Block { defines: Some(name), expression: Some(expression), .. } = Block::parse(text, None, declarations)?
    else {
        return Err(text.fault("a numeric definition needs a name, an equal sign and an expression"));
    };
    let value = expression.evaluate(values).map_err(|mut faults| faults.swap_remove(0))?;
    values.numbers.insert(name, value);
    Ok(())
}
