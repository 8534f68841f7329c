//! Turns `table/*.txt` into static arrays, so that the library has no start-up work. See `table/README.md`.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const TABLES: &str =
    "scalar scalar_float scalar_memory vector_integer vector_float narrow_floats compare packed matrix lds buffer flat";
/// Each instruction set, and the one whose encodings it inherits.
const SETS: [(&str, &str); 14] = [
    ("gfx6", ""),
    ("gfx7", "gfx6"),
    ("gfx8", "gfx7"),
    ("gfx9", "gfx8"),
    ("gfx904", "gfx9"),
    ("gfx906", "gfx904"),
    ("gfx908", "gfx906"),
    ("gfx90a", "gfx908"),
    ("gfx94", "gfx90a"),
    ("gfx950", "gfx94"),
    ("gfx10", "gfx7"),
    ("gfx11", "gfx10"),
    ("gfx115", "gfx11"),
    ("gfx12", "gfx115"),
];

struct Row<'a> {
    format: &'a str,
    name: &'a str,
    operands: &'a str,
    facts: &'a str,
    changes: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Encoding<'a> {
    format: &'a str,
    number: u16,
    mnemonic: &'a str,
}

fn main() {
    println!("cargo::rerun-if-changed=table");
    let read = |name| fs::read_to_string(format!("table/{name}.txt")).expect("a table file");
    let texts: Vec<String> = TABLES.split(' ').map(read).collect();
    let rows: Vec<Row> = texts.iter().flat_map(|text| rows(text)).collect();
    let mut constants = String::new();
    for (index, row) in rows.iter().enumerate() {
        let (name, operands, constant) = (row.name, row.operands, row.name.to_uppercase());
        writeln!(constants, "/// `{name}`: `{operands}`\npub const {constant}: Opcode = Opcode({index});").unwrap();
    }
    let infos: String = rows.iter().map(info).collect();
    let mut out = format!("impl Opcode {{\n{constants}}}\n/// The constants of [`Opcode`], to import all at once.\n");
    writeln!(out, "pub mod opcodes {{\nuse super::Opcode;\n{constants}}}").unwrap();
    writeln!(out, "const COUNT: usize = {};\nstatic INFOS: [Info; COUNT] = [{infos}];", rows.len()).unwrap();
    let variants = SETS.map(|(set, _)| camel_case(set)).join(",");
    writeln!(out, "#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub(crate) enum InstructionSet {{ {variants} }}")
        .unwrap();
    let mut distinct: Vec<_> = SETS.iter().flat_map(|set| rows.iter().map(|row| encoding(row, set.0))).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let spelled = |&Encoding { format, number, mnemonic }| {
        format!(
            "Some(Encoding {{ format: Format::{}, number: {number}, mnemonic: {mnemonic:?} }}),\n",
            camel_case(format)
        )
    };
    let encodings: String = distinct.iter().flatten().map(spelled).collect();
    writeln!(out, "static ENCODINGS: [Option<Encoding>; {}] = [None, {encodings}];", distinct.len()).unwrap();
    let tables = SETS.map(|(set, _)| set_table(&rows, set, &distinct)).concat();
    writeln!(out, "static SETS: [SetTable; {}] = [{tables}];", SETS.len()).unwrap();
    fs::write(Path::new(&env::var("OUT_DIR").expect("cargo sets OUT_DIR")).join("table.rs"), out).unwrap();
}

fn rows(text: &str) -> Vec<Row<'_>> {
    let (mut rows, mut format) = (Vec::new(), "");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
            [header] => format = header.trim_matches(['[', ']']),
            [name, operands, facts, changes] => rows.push(Row { format, name, operands, facts, changes }),
            _ => panic!("a row has four columns: {line}"),
        }
    }
    rows
}

fn camel_case(word: &str) -> String {
    word.split('_').map(|part| part[..1].to_uppercase() + &part[1..]).collect()
}

fn info(row: &Row) -> String {
    let (results, sources) = row.operands.split_once('=').expect("`=` between results and sources");
    let (unit, result_class, source_class) = match row.format {
        "smem" => ("ScalarMemory", "s", "s"),
        "ds" => ("Lds", "av", "av"),
        "mubuf" | "mtbuf" | "flat" | "global" | "scratch" => ("VectorMemory", "av", "av"),
        format if format.starts_with('v') => ("Vector", "v", "any"),
        _ => ("Scalar", "s", "c"),
    };
    let (dst, src) = (operands(results, result_class), operands(sources, source_class));
    let (mut flags, mut fields) = (String::from("Flags::empty()"), String::new());
    for fact in row.facts.split_whitespace() {
        let (key, value) = fact.split_once(':').unwrap_or((fact, ""));
        if matches!(key, "load" | "store") || value.is_empty() {
            flags += &format!(".union(Flags::{})", key.to_uppercase());
        }
        fields += &match key {
            _ if value.is_empty() => continue,
            "load" | "store" => format!("bytes: {value},"),
            "passes" => format!("passes: {value},"),
            "dual" => format!("dual: Some({value}),"),
            "twin" => format!("twin: Some(Opcode::{}),", value.to_uppercase()),
            "test" => format!("test: Some(Test::{}),", camel_case(value)),
            "atomic" => format!("atomic: Some(Atomic::{}),", camel_case(value)),
            "imm" => format!("immediate: Some(Immediate::{}),", camel_case(value)),
            _ => panic!("{}: unknown fact `{fact}`", row.name),
        };
    }
    let name = row.name;
    format!(
        "Info {{ name: {name:?}, unit: Unit::{unit}, dst: &[{dst}], src: &[{src}], flags: {flags}, {fields} ..BLANK }},\n"
    )
}

fn operands(list: &str, usual_class: &str) -> String {
    let operand = |word: &str| {
        let (class, ty) = word.split_once(':').unwrap_or(match word {
            "-" => ("-", "unused"),
            "mask" if usual_class == "any" => ("i", word),
            "mask" => ("s", word),
            "address" => ("v", word),
            _ => (usual_class, word),
        });
        let class = match class {
            "-" => "NOTHING",
            "s" => "SGPR",
            "c" => "SCALAR",
            "i" => "SGPR.union(Class::INLINE)",
            "v" => "VGPR",
            "a" => "AGPR",
            "av" => "VECTOR",
            "vc" => "VGPR.union(Class::INLINE)",
            "avc" => "VECTOR.union(Class::INLINE)",
            "k" => "LITERAL",
            "n" => "INLINE",
            "any" => "ANY",
            _ => panic!("unknown operand class in `{word}`"),
        };
        format!("Param {{ ty: Type::{}, class: Class::{class} }},", camel_case(ty))
    };
    list.split_whitespace().map(operand).collect()
}

fn inherits(set: &str, ancestor: &str) -> bool {
    set == ancestor || SETS.iter().any(|&(name, parent)| name == set && inherits(parent, ancestor))
}

/// The row's encoding once the changes of `set` and its ancestors apply.
fn encoding<'a>(row: &Row<'a>, set: &str) -> Option<Encoding<'a>> {
    let (mut format, mut mnemonic, mut number) = (row.format, row.name, None);
    for change in row.changes.split_whitespace() {
        let (since, change) = change.split_once(':').expect("`set:number`");
        assert!(SETS.iter().any(|known| known.0 == since), "{}: unknown instruction set", row.name);
        if !inherits(set, since) {
            continue;
        }
        let code;
        (code, mnemonic) = change.split_once('=').unwrap_or((change, mnemonic));
        let digits;
        (format, digits) = code.split_once('.').unwrap_or((format, code));
        number = (digits != "-").then(|| digits.parse().expect("an opcode number"));
    }
    Some(Encoding { format, number: number?, mnemonic })
}

/// `distinct` is sorted, and starts with the `None` of an opcode that the set lacks.
fn set_table(rows: &[Row], set: &str, distinct: &[Option<Encoding>]) -> String {
    let found: Vec<_> = rows.iter().map(|row| encoding(row, set)).collect();
    let encodings: Vec<_> = found.iter().map(|encoding| distinct.binary_search(encoding).unwrap()).collect();
    let mut present: Vec<_> =
        found.into_iter().enumerate().filter_map(|(index, found)| Some((index, found?))).collect();
    let list = |sorted: &[(usize, Encoding)]| sorted.iter().map(|(index, _)| format!("Opcode({index}),")).collect();
    present.sort_by_key(|(_, encoding)| encoding.mnemonic);
    let by_mnemonic: String = list(&present);
    // `Format` lists its variants in alphabetical order, so this is also the order of `(Format, u16)`.
    present.sort_by_key(|(_, encoding)| (encoding.format, encoding.number));
    let by_number: String = list(&present);
    format!("SetTable {{ encodings: {encodings:?}, by_mnemonic: &[{by_mnemonic}], by_number: &[{by_number}] }},")
}
