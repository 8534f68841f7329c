//! Libraries to link with.

use std::fmt;
use std::sync::{Arc, Weak};

/// LLVM IR, as bitcode or text, from which a module takes the definitions that it lacks.
///
/// A clone is the same library. A [`Compiler`](crate::Compiler) keeps what it has read of one, until the last clone is
/// dropped.
///
/// ```
/// use warpsmith::{Compiler, Library, Options};
///
/// let mut options = Options::default();
/// options.libraries = vec![Library::new("answers", "define i32 @answer() { ret i32 42 }")];
/// options.optimize = true;
/// let ir = b"declare i32 @answer()
///            define ptx_kernel void @ask(ptr %out) {
///              %answer = call i32 @answer()
///              store i32 %answer, ptr %out
///              ret void
///            }";
/// let output = Compiler::new().compile(ir, &"sm_90".parse()?, &options)?;
/// assert!(output.text().contains("42") && !output.text().contains("call"));
/// # Ok::<(), warpsmith::Error>(())
/// ```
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

    fn is(&self, index: &warpsmith_llvm::Library) -> bool {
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

/// What one compiler has read of libraries.
#[derive(Default)]
pub(crate) struct Shelf {
    indices: Vec<warpsmith_llvm::Library>,
    /// For each index. Other compilers hold the input too, so only the name tells whether the library still lives.
    names: Vec<Weak<str>>,
}

impl Shelf {
    /// The index of each of `libraries`, in order and once.
    pub fn arrange(&mut self, libraries: &[Library]) -> &mut [warpsmith_llvm::Library] {
        while let Some(dropped) = self.names.iter().position(|name| name.strong_count() == 0) {
            self.names.swap_remove(dropped);
            self.indices.swap_remove(dropped);
        }
        let mut count = 0;
        for library in libraries {
            let position = self.indices.iter().position(|index| library.is(index)).unwrap_or_else(|| {
                self.indices.push(warpsmith_llvm::Library::new(library.input.clone()));
                self.names.push(Arc::downgrade(&library.name));
                self.indices.len() - 1
            });
            if position >= count {
                self.indices.swap(count, position);
                self.names.swap(count, position);
                count += 1;
            }
        }
        &mut self.indices[..count]
    }

    pub fn index_of(&self, library: &Library) -> Option<&warpsmith_llvm::Library> {
        self.indices.iter().find(|index| library.is(index))
    }
}

#[test]
fn a_dropped_library_leaves_every_shelf() {
    let (library, mut shelves) = (Library::new("library", ""), [Shelf::default(), Shelf::default()]);
    let input = Arc::downgrade(&library.input);
    shelves.iter_mut().for_each(|shelf| _ = shelf.arrange(std::slice::from_ref(&library)));
    drop(library);
    shelves.iter_mut().for_each(|shelf| _ = shelf.arrange(&[]));
    assert_eq!(input.strong_count(), 0);
}
