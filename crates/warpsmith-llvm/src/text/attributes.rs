//! Attributes of parameters and functions, and calling conventions.

use warpsmith_ir::{Align, Result, Sign, ensure};

use super::Parser;
use crate::lower::{ArgumentType, Attributes, Convention, KEPT_ATTRIBUTES};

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
        | b"strictfp" | b"uwtable" | b"vscale_range" | b"willreturn" | b"writeonly"
        | b"denormal_fpenv" | b"flatten" | b"jumptable" | b"nocf_check" | b"noipa" | b"nooutline" | b"optforfuzzing"
        | b"safestack" | b"shadowcallstack" | b"skipprofile" | b"speculative_load_hardening")
        || word.starts_with(b"sanitize_") || word.starts_with(b"nosanitize_")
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
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let loc = self.cursor.loc();
        let bytes = if self.cursor.peek() == b'(' { self.cursor.argument()? } else { self.cursor.unsigned()? };
        ensure!(Align::of(bytes).bytes() == bytes, loc, "an alignment is a power of two, up to 2^32");
        Ok(Align::of(bytes))
    }

    /// Adds the attributes here to those of a parameter or result.
    #[inline(always)]
    pub(super) fn parameter_attributes(&mut self, param: &mut ArgumentType) -> Result<()> {
        while (self.cursor.may_be_at_keyword() || self.cursor.peek() == b'"') && self.parameter_attribute(param)? {}
        Ok(())
    }

    #[inline(never)]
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
            // Before LLVM 9, the pointer's type says it all.
            b"byval" if self.cursor.peek() != b'(' => param.by_value = Some(self.erased.pointee),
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
        if word == b"denormal_fpenv" {
            return self.denormal_modes(attributes);
        }
        if let Some(&(name, _)) = KEPT_ATTRIBUTES.iter().find(|(name, _)| name.as_bytes() == word) {
            attributes.push((name.into(), String::new()));
        }
        if self.cursor.eat(b'=') {
            self.cursor.unsigned()?;
        }
        self.skip_attribute_arguments()
    }

    /// LLVM 23's `(output|input, float: output|input)`, as the attributes that came before it.
    fn denormal_modes(&mut self, attributes: &mut Attributes) -> Result<()> {
        let mode = |this: &mut Self| {
            let mode = this.cursor.keyword(|word| match word {
                b"ieee" => Some("ieee"),
                b"preservesign" => Some("preserve-sign"),
                b"positivezero" => Some("positive-zero"),
                b"dynamic" => Some("dynamic"),
                _ => None,
            });
            mode.ok_or_else(|| this.cursor.expected("a mode for denormals"))
        };
        self.cursor.expect(b'(')?;
        self.list(b')', |this| {
            let is_float = this.cursor.eat_word("float") && this.cursor.eat(b':');
            let output = mode(this)?;
            let input = if this.cursor.eat(b'|') { mode(this)? } else { output };
            let key = if is_float { "denormal-fp-math-f32" } else { "denormal-fp-math" };
            attributes.push((key.into(), format!("{output},{input}")));
            Ok(())
        })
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

    pub(super) fn calling_convention(&mut self) -> Result<Convention> {
        if !self.cursor.may_be_at_keyword() {
            return Ok(Convention::Plain);
        }
        if self.cursor.eat_word("cc") {
            return self.cursor.unsigned().map(Convention::numbered);
        }
        let convention = self.cursor.keyword(|word| match word {
            b"ptx_kernel" | b"amdgpu_kernel" | b"spir_kernel" => Some(Convention::Kernel),
            b"ptx_device" | b"spir_func" | [.., b'c', b'c'] => Some(Convention::Plain),
            [b'c', b'c', digits @ ..] => str::from_utf8(digits).ok()?.parse().ok().map(Convention::numbered),
            _ => word.starts_with(b"amdgpu_").then_some(Convention::Graphics),
        });
        Ok(convention.unwrap_or(Convention::Plain))
    }
}
