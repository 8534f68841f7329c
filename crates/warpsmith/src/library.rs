//! Libraries to link with.

use std::fmt;
use std::sync::Arc;

/// LLVM IR, as bitcode or text, from which a module takes the definitions that it lacks.
///
/// A clone is the same library. A [`Compiler`](crate::Compiler) keeps what it has read of one, until the last clone is
/// dropped.
#[derive(Clone)]
pub struct Library {
    pub(crate) name: Arc<str>,
    pub(crate) input: Arc<Vec<u8>>,
}

impl Library {
    /// `name` stands for it in errors.
    pub fn new(name: &str, input: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), input: Arc::new(input.into()) }
    }

    pub(crate) fn is(&self, index: &warpsmith_llvm::Library) -> bool {
        Arc::ptr_eq(&self.input, index.input())
    }
}

impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.input, &other.input)
    }
}

impl Eq for Library {}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Library").field(&self.name).finish()
    }
}

/// Puts the index of each of `libraries` at the front of `indices`, in order and once. Gives their number.
pub(crate) fn arrange(indices: &mut Vec<warpsmith_llvm::Library>, libraries: &[Library]) -> usize {
    indices.retain(|index| Arc::strong_count(index.input()) > 1);
    let mut count = 0;
    for library in libraries {
        let position = indices.iter().position(|index| library.is(index)).unwrap_or_else(|| {
            indices.push(warpsmith_llvm::Library::new(library.input.clone()));
            indices.len() - 1
        });
        if position >= count {
            indices.swap(count, position);
            count += 1;
        }
    }
    count
}
