//! Numeric blocks: `[[#%FORMAT,NAME: == EXPRESSION]]`, of which every part is optional.

mod expression;
mod format;

pub use expression::Expression;
pub use format::Format;

use crate::cursor::{Cursor, Fault};
use crate::variables::Declarations;

pub struct Block {
    pub format: Format,
    pub defines: Option<String>,
    pub expression: Option<Expression>,
}

impl Block {
    /// `text` lies between the `#` and the `]]`. `line` is the check file's, which a flag's pattern does not have.
    pub fn parse(mut text: Cursor, line: Option<usize>, declarations: &mut Declarations) -> Result<Self, Fault> {
        // A comma after a parenthesis separates a call's arguments.
        let has_format = text.rest().iter().find(|byte| b",(".contains(byte)) == Some(&b',');
        let specifier = if has_format { text.take_through(",") } else { None };
        let (explicit, fallback) = specifier.map_or(Ok((None, Format::default())), Format::parse)?;
        let target = text.take_through(":");
        let is_constrained = text.skip_blanks().eat("==");
        let expression = if text.skip_blanks().is_empty() {
            text.require(!is_constrained, "empty numeric expression should not have a constraint")?;
            None
        } else {
            Some(Expression::parse(text, is_constrained, line, declarations)?)
        };
        let format = match (explicit, &expression) {
            (None, Some(expression)) => expression.implied_format(text)?,
            _ => explicit,
        };
        let format = format.unwrap_or(fallback);
        let defines = target.map(|target| declarations.define_number(target, format, line)).transpose()?;
        Ok(Self { format, defines, expression })
    }
}
