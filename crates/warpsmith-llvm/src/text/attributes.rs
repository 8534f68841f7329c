//! Attributes of parameters and functions, and calling conventions.

use warpsmith_ir::{Align, Result, Sign, ensure};

use super::Parser;
use crate::lower::ArgumentType;

pub type Attributes = Vec<(String, String)>;

/// The function attributes without quotes that a pass or a back end may ask for.
const KEPT: [&str; 4] = ["alwaysinline", "noinline", "noreturn", "optnone"];

#[rustfmt::skip]
fn is_function_attribute(word: &[u8]) -> bool {
    matches!(word,
        b"alignstack" | b"allockind" | b"allocsize" | b"alwaysinline" | b"argmemonly" | b"builtin" | b"cold"
        | b"convergent" | b"disable_sanitizer_instrumentation" | b"hot" | b"inaccessiblemem_or_argmemonly"
        | b"inaccessiblememonly" | b"inlinehint" | b"memory" | b"minsize" | b"mustprogress" | b"naked" | b"nobuiltin"
        | b"nocallback" | b"nocreateundeforpoison" | b"nodivergencesource" | b"noduplicate" | b"nofree"
        | b"noimplicitfloat" | b"noinline" | b"nomerge" | b"nonlazybind" | b"noprofile" | b"norecurse" | b"noredzone"
        | b"noreturn" | b"nosync" | b"nounwind" | b"null_pointer_is_valid" | b"optdebug" | b"optnone" | b"optsize"
        | b"readnone" | b"readonly" | b"returns_twice" | b"speculatable" | b"ssp" | b"sspreq" | b"sspstrong"
        | b"strictfp" | b"uwtable" | b"vscale_range" | b"willreturn" | b"writeonly")
}

/// Promises and hints that code generation does without.
#[rustfmt::skip]
fn is_ignored_on_parameter(word: &[u8]) -> bool {
    matches!(word,
        b"allocalign" | b"allocptr" | b"captures" | b"dead_on_return" | b"dead_on_unwind"
        | b"dereferenceable" | b"dereferenceable_or_null" | b"elementtype" | b"immarg" | b"initializes"
        | b"nest" | b"nocapture" | b"noext" | b"nofpclass" | b"nofree" | b"nonnull" | b"noundef" | b"range"
        | b"returned" | b"sret" | b"swiftasync" | b"swiftself" | b"writable" | b"writeonly")
}

impl Parser<'_, '_> {
    /// The number behind `align`.
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let loc = self.cursor.loc();
        let bytes = if self.cursor.peek() == b'(' { self.cursor.argument()? } else { self.cursor.unsigned()? };
        ensure!(Align::of(bytes).bytes() == bytes, loc, "an alignment is a power of two, up to 2^32");
        Ok(Align::of(bytes))
    }

    /// Adds the attributes here to those of a parameter or result.
    #[inline]
    pub(super) fn parameter_attributes(&mut self, param: &mut ArgumentType) -> Result<()> {
        while matches!(self.cursor.peek(), b'a'..=b'z' | b'"') && self.parameter_attribute(param)? {}
        Ok(())
    }

    fn parameter_attribute(&mut self, param: &mut ArgumentType) -> Result<bool> {
        let before = self.cursor;
        match self.cursor.word() {
            b"align" => param.align = Some(self.alignment()?),
            b"alignstack" => param.stack_align = Some(self.alignment()?),
            b"signext" => param.attributes.extension = Some(Sign::Signed),
            b"zeroext" => param.attributes.extension = Some(Sign::Unsigned),
            b"noalias" => param.attributes.no_alias = true,
            b"readonly" | b"readnone" => param.attributes.read_only = true,
            b"inreg" => param.attributes.in_register = true,
            word @ (b"byval" | b"byref") => {
                self.cursor.expect(b'(')?;
                *if word == b"byval" { &mut param.by_value } else { &mut param.by_reference } = Some(self.ty()?);
                self.cursor.expect(b')')?;
            }
            b"" => param.attributes.grid_constant |= self.string_attribute()?.0 == "nvvm.grid_constant",
            word if is_ignored_on_parameter(word) => self.skip_attribute_arguments()?,
            _ => {
                self.cursor = before;
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn skip_attribute_arguments(&mut self) -> Result<()> {
        if self.cursor.peek() == b'(' { self.cursor.skip_group() } else { Ok(()) }
    }

    fn string_attribute(&mut self) -> Result<(String, String)> {
        let key = self.cursor.text_string()?;
        Ok((key, if self.cursor.eat(b'=') { self.cursor.text_string()? } else { String::new() }))
    }

    /// The attributes behind a parameter or argument list. References to groups go to `group`.
    pub(super) fn function_attributes(
        &mut self,
        attributes: &mut Attributes,
        mut group: impl FnMut(u64),
    ) -> Result<()> {
        loop {
            match self.cursor.peek() {
                b'#' if self.cursor.peek_at(1).is_ascii_digit() => {
                    self.cursor.advance(1);
                    group(self.cursor.unsigned()?);
                }
                b'"' => attributes.push(self.string_attribute()?),
                b'a'..=b'z' if is_function_attribute(self.cursor.peek_word()) => self.word_attribute(attributes)?,
                _ => return Ok(()),
            }
        }
    }

    fn word_attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let word = self.cursor.word();
        attributes.extend(KEPT.iter().filter(|kept| kept.as_bytes() == word).map(|&kept| (kept.into(), String::new())));
        if self.cursor.eat(b'=') {
            self.cursor.unsigned()?;
        }
        self.skip_attribute_arguments()
    }

    /// What follows `attributes`.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.cursor.expect(b'#')?;
        let id = self.cursor.unsigned()?;
        self.cursor.expect(b'=')?;
        self.cursor.expect(b'{')?;
        let mut attributes = Attributes::new();
        while !self.cursor.eat(b'}') {
            match self.cursor.peek() {
                b'"' => attributes.push(self.string_attribute()?),
                b'a'..=b'z' => self.word_attribute(&mut attributes)?,
                _ => return Err(self.cursor.expected("an attribute")),
            }
        }
        self.attribute_groups.entry(id).or_default().push(attributes.into());
        Ok(())
    }

    /// Whether the calling convention here, if any, is a kernel's. All others are one to a GPU.
    pub(super) fn calling_convention(&mut self) -> Result<bool> {
        const PTX_KERNEL: u64 = 71;
        if self.cursor.eat_word("cc") {
            return Ok(self.cursor.unsigned()? == PTX_KERNEL);
        }
        let is_kernel = self.cursor.keyword(|word| match word {
            b"ptx_kernel" | b"amdgpu_kernel" | b"spir_kernel" => Some(true),
            b"ccc" | b"fastcc" | b"coldcc" | b"ptx_device" | b"spir_func" => Some(false),
            _ => None,
        });
        Ok(is_kernel == Some(true))
    }
}
