//! Bitcode gives the module that its text gives, and damaged bitcode gives an error.

use std::fmt::Write;
use std::path::Path;

use warpsmith_ir::{Module, Result, SymbolKind, verify};
use warpsmith_llvm::{Options, declared_triple, read};

const SAMPLES: [(&str, &str); 3] = [("old.ll", "old.7.bc"), ("old.ll", "old.14.bc"), ("new.ll", "new.22.bc")];

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)).unwrap()
}

fn module(input: &[u8]) -> Result<Module> {
    let mut module = Module::default();
    read(input, &Options { source_lines: true, ..Options::default() }, &mut module)?;
    module.functions.iter().for_each(|func| verify(&module.decls, func).unwrap());
    Ok(module)
}

/// The printed module, and what the printer leaves out.
fn described(input: &[u8]) -> String {
    let module = module(input).unwrap();
    let (decls, mut text) = (&module.decls, module.to_string());
    _ = writeln!(text, "{} {:?} {}", decls.triple, decls.flags, decls.module_asm.escape_ascii());
    for data in decls.symbols.values() {
        _ = write!(text, "{} {:?} {} {}", data.name, data.linkage, data.address_taken, data.is_retained);
        _ = match &data.kind {
            SymbolKind::Function(it) => {
                let line = decls.lines.place(data.loc);
                writeln!(text, " {:?} {:?} {line:?}", decls.signatures[it.signature], it.attributes.concat())
            }
            SymbolKind::Variable(it) => {
                let addresses = it.initializer.iter().flat_map(|it| &it.addresses);
                let addresses: Vec<_> = addresses.map(|it| (it.offset, it.ty, it.symbol, it.addend)).collect();
                writeln!(text, " {} {:?} {addresses:?}", it.is_constant, it.initializer.as_ref().map(|it| &it.bytes))
            }
        };
    }
    for func in &module.functions {
        let loops: Vec<_> = func.blocks().map(|block| func.unroll(block)).collect();
        let lines: Vec<_> = func.insts().map(|inst| decls.lines.place(func.loc(inst))).collect();
        _ = writeln!(text, "{loops:?} {:?} {lines:?}", func.significant_bits);
    }
    text
}

#[test]
fn bitcode_gives_what_its_text_gives() {
    for (text, bitcode) in SAMPLES {
        let (expected, found) = (described(&sample(text)), described(&sample(bitcode)));
        expected.lines().zip(found.lines()).for_each(|(expected, found)| assert_eq!(found, expected, "in {bitcode}"));
        assert_eq!(found.len(), expected.len());
        assert_eq!(declared_triple(&sample(bitcode)), declared_triple(&sample(text)));
    }
    assert!(described(&sample("new.22.bc")).contains(r#"path: "/include/a.h", line: 90, column: 1"#));
}

#[test]
fn a_wrapper_is_looked_through() {
    let inner = sample("new.22.bc");
    let header = [0x0b17_c0de, 0, 20, inner.len() as u32, 0].map(u32::to_le_bytes);
    assert_eq!(described(&[header.as_flattened(), &inner, b"padding"].concat()), described(&inner));
}

#[test]
fn only_the_bodies_that_are_needed_are_read() {
    let (options, mut module) = (Options { only: Some(vec!["other".into()]), ..Options::default() }, Module::default());
    read(&sample("new.22.bc"), &options, &mut module).unwrap();
    let names: Vec<_> = module.functions.iter().map(|func| &module.decls.symbols[func.symbol].name).collect();
    assert_eq!(names, ["other", "setup", "variadic", "amdgcn.device.init"]);
}

#[test]
fn damage_gives_an_error_inside_the_file_or_a_sound_module() {
    for (_, name) in SAMPLES {
        let whole = sample(name);
        for position in 4..whole.len() {
            let mut damaged = whole.clone();
            damaged[position] ^= 1 << (position % 8);
            assert!(module(&damaged).err().is_none_or(|error| error.loc().0 as usize <= whole.len()));
        }
        assert!(module(&whole[..whole.len() / 2]).err().unwrap().message().contains("may be cut short"));
    }
}
