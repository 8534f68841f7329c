//! What a search finds in a tree, and how it is listed.

use std::fs;
use std::path::Path;

use warpsmith_refs::{File, Layout, Symbol, search, write_json};

/// The files that name `symbol`, with paths relative to the tree.
fn found(symbol: &str, limit: usize, tree: &[(&str, &str)]) -> Vec<File> {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in tree {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let findings = search(&symbol.parse().unwrap(), &[root.path().into()], limit);
    assert_eq!(findings.errors, [""; 0]);
    let relative = |file: File| File { path: file.path.strip_prefix(root.path()).unwrap().into(), ..file };
    findings.files.into_iter().map(relative).collect()
}

#[test]
fn a_match_is_a_whole_identifier() {
    let find = |symbol: &str, text: &str| symbol.parse::<Symbol>().unwrap().find(text.as_bytes(), 0);
    assert_eq!(find("param", "ld.param.u32"), Some(3..8));
    assert_eq!(find("param", "f_param_0 param0 éparam paramé «param»"), Some(35..40));
    assert_eq!(find("s_load_dword", "s_load_dwordx2"), None);
    assert_eq!(find("cafe", "cafe\u{301}"), None);
    assert_eq!(find("%r1", "%r10,x%r1"), Some(6..9));
    assert!("".parse::<Symbol>().is_err() && "a\nb".parse::<Symbol>().is_err());
}

#[test]
fn ignored_hidden_and_binary_files_are_skipped() {
    let late_binary = format!("x\n{}\0", "filler\n".repeat(100_000));
    let tree =
        [(".gitignore", "*.s\n"), ("a.s", "x"), (".b", "x"), ("c.o", "x\n\0"), ("d.o", &late_binary), ("e", "x")];
    let files = found("x", 1, &tree);
    assert_eq!(files.iter().map(|file| &file.path).collect::<Vec<_>>(), [Path::new("e")]);
}

#[test]
fn a_tree_is_listed_by_folder_and_file() {
    let tree = [("a/z.ll", "\u{feff}x\t 1\r\n x 2\r\nx 3"), ("a/b/c.ll", "y\nx \x1b[2J\n"), ("a/a.ll", "x\nx")];
    let mut listing = Vec::new();
    Layout { symbol: &"x".parse().unwrap(), color: false }.write_tree(&mut listing, &found("x", 2, &tree)).unwrap();
    let expected = "a/\na.ll\n1 x\n2 x\n\nz.ll\n1 x 1\n2 x 2\n[all …]\n\na/b/\nc.ll\n2 x \\u{1b}[2J\n";
    assert_eq!(String::from_utf8(listing).unwrap(), expected);
}

#[test]
fn json_has_an_object_for_each_line() {
    let mut listing = Vec::new();
    write_json(&mut listing, &found("x", usize::MAX, &[("é.ll", "\n\"x\"")])).unwrap();
    assert_eq!(String::from_utf8(listing).unwrap(), "{\"line\":2,\"path\":\"é.ll\",\"text\":\"\\\"x\\\"\"}\n");
}
