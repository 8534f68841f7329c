//! Takes an intrinsic's name apart.

/// The words of a name, between its dots.
#[derive(Clone, Copy)]
pub(super) struct Words<'n>(pub &'n str);

impl<'n> Words<'n> {
    pub fn next(&mut self) -> Option<&'n str> {
        let (word, rest) = self.0.split_once('.').unwrap_or((self.0, ""));
        self.0 = rest;
        Some(word).filter(|word| !word.is_empty())
    }

    /// Takes `words`, which may be several, if they come next.
    pub fn take(&mut self, words: &str) -> bool {
        let rest = self
            .0
            .strip_prefix(words)
            .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') });
        rest.inspect(|rest| self.0 = rest).is_some()
    }

    pub fn expect(&mut self, words: &str) -> Option<()> {
        self.take(words).then_some(())
    }

    pub fn one_of(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.take(choice))
    }

    /// What `choices` pairs with the words that come next.
    pub fn lookup<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(words, _)| self.take(words)).map(|&(_, meaning)| meaning)
    }

    /// `qualifier`, dot and all, if it comes next; else nothing.
    pub fn maybe(&mut self, qualifier: &'static str) -> &'static str {
        if self.take(&qualifier[1..]) { qualifier } else { "" }
    }

    /// Whether all is taken, but for the mangled type of a pointer.
    pub fn is_finished(self) -> bool {
        matches!(self.0.as_bytes(), [] | [b'p', b'0'..=b'9', ..])
    }
}
