//! `warpsmith run`, as a user calls it.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const SCALE: &str = ".version 7.0\n.target sm_80\n.address_size 64
.entry scale(.param .u64 data, .param .f32 factor) {
    .reg .b32 %r; .reg .f32 %f<2>; .reg .b64 %rd;
    ld.param.u64 %rd, [data]; ld.param.f32 %f0, [factor]; mov.u32 %r, %tid.x; mad.wide.u32 %rd, %r, 4, %rd;
    ld.global.f32 %f1, [%rd];
    mul.rn.f32 %f1, %f1, %f0; st.global.f32 [%rd], %f1;
}";

/// A version 1 `.npy` file.
fn npy(descr: &str, shape: &str, data: impl IntoIterator<Item = [u8; 4]>) -> Vec<u8> {
    let header = format!("{:<117}\n", format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &data.into_iter().flatten().collect::<Vec<_>>()].concat()
}

fn ramp(factor: f32) -> Vec<u8> {
    npy("<f4", "(3, 4)", (0..12_u8).map(|index| (f32::from(index) * factor).to_le_bytes()))
}

fn in_fortran_order(mut file: Vec<u8>) -> Vec<u8> {
    let at = file.windows(5).position(|word| word == b"False").unwrap();
    file[at..at + 5].copy_from_slice(b"True ");
    file
}

/// A folder that holds `scale.ptx` and `x.npy` to begin with.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Folder(TempDir::new().unwrap()).with("scale.ptx", SCALE).with("x.npy", ramp(1.0))
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.0.path().join(name)).ok()
    }

    /// What the command prints, or what it complains of. Libraries are looked for in the folder first.
    fn run(&self, arguments: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsmith"));
        command.current_dir(self.0.path()).env("LD_LIBRARY_PATH", self.0.path());
        let output = command.arg("run").args(arguments.split(' ')).output().unwrap();
        let [printed, complaint] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        if output.status.success() { Ok(printed) } else { Err(complaint) }
    }

    fn scale(&self, arguments: &str) -> Result<String, String> {
        self.run(&format!("scale.ptx --kernel scale --grid 1 {arguments}"))
    }
}

#[test]
fn buffers_are_written_back_with_their_type_and_shape() {
    let folder = Folder::new();
    assert_eq!(folder.scale("--block 12,1,1 --out results x.npy u8:0,0,0,64"), Ok(String::new()));
    assert_eq!(folder.read("results/arg0.npy"), Some(ramp(2.0)));
    assert_eq!(folder.read("x.npy"), Some(ramp(1.0)));
    assert_eq!(fs::read_dir(folder.0.path().join("results")).unwrap().count(), 1);
}

#[test]
fn without_a_folder_the_changes_are_printed() {
    let folder = Folder::new();
    let changes = "argument 0, x.npy: 10 of 12 f32 changed\n  [1..11] = 0.5, 1.0, 1.5, 2.0, ..., 3.5, 4.0, 4.5, 5.0\n";
    assert_eq!(folder.scale("--block 11 x.npy f32:0.5").unwrap(), changes);
    assert_eq!(folder.scale("--block 11 x.npy f32:1").unwrap(), "no buffer changed\n");
}

#[test]
fn other_spellings_of_files_and_numbers_are_taken() {
    let column = in_fortran_order(npy("<f4", "(1, 1)", [1_f32.to_le_bytes()]));
    let folder = Folder::new().with("SCALE.PTX", SCALE).with("ONE.NPY", column);
    for (factor, product) in [("-inf", "-inf"), ("0x7f800000", "inf"), ("3.4028235e38", "3.4028235e38")] {
        let printed = folder.run(&format!("SCALE.PTX --kernel scale --grid 1 --block 1 ONE.NPY f32:{factor}")).unwrap();
        assert!(printed.ends_with(&format!("= {product}\n")), "{printed}");
    }
}

#[test]
fn statistics_list_instructions_and_bytes() {
    let printed = Folder::new().scale("--block 12 --stats x.npy f32:2").unwrap();
    let rows: Vec<_> = printed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in ["float 12 1", "load 36 3", "total 84 7", "global 48 48", "parameter 144 0"] {
        assert!(rows.iter().any(|printed| printed == row), "no `{row}` in:\n{printed}");
    }
}

#[test]
fn ir_is_interpreted_with_dynamic_shared_memory() {
    let ir = "@dynamic = external addrspace(3) global [0 x i8], align 4
        define ptx_kernel void @k(ptr %out, <2 x i16> %pair) {
          store <2 x i16> %pair, ptr addrspace(3) @dynamic
          %word = load i32, ptr addrspace(3) @dynamic
          store i32 %word, ptr %out
          ret void
        }";
    let folder = Folder::new().with("k.ll", ir).with("n.npy", npy("<i4", "(1,)", [[0; 4]]));
    let run = |shared| folder.run(&format!("k.ll --kernel k --grid 1 --block 1 --shared {shared} n.npy i16:-2,0xffff"));
    assert!(run(4).unwrap().ends_with("[0..1] = -2\n"));
    assert!(run(3).unwrap_err().contains("dynamic shared memory, which has 3 bytes\n  --> k.ll:3:"));
}

#[test]
fn a_fault_leaves_no_output() {
    let folder = Folder::new();
    let complaint =
        "error: out-of-bounds read of 4 bytes in global memory at offset 48 of argument 0, which has 48 bytes
  --> scale.ptx:7:5
   | ld.global.f32 %f1, [%rd];
   = kernel `scale`, work-group 0,0,0, thread 12,0,0\n";
    assert_eq!(folder.scale("--block 13 --out results x.npy f32:2").unwrap_err(), complaint);
    assert_eq!(folder.read("results/arg0.npy"), None);
}

#[test]
fn wrong_arguments_are_refused() {
    let folder = Folder::new()
        .with("short.npy", npy("<f4", "(5,)", [[0; 4]]))
        .with("vast.npy", npy("<f4", "(4294967296, 4294967296)", []))
        .with("big.npy", npy(">f4", "(1,)", [[0; 4]]))
        .with("columns.npy", in_fortran_order(ramp(1.0)))
        .with("nested.npy", npy("<f4", &"[".repeat(50), []))
        .with("text.npy", "1, 2, 3");
    let rows = [
        ("x.npy", "`scale` takes 2 arguments, not 1"),
        ("x.npy i32:2", "argument 1 is an integer of 4 bytes, and `scale` takes a float of 4 bytes there"),
        ("x.npy f64:2", "argument 1 is a float of 8 bytes"),
        ("x.npy 2", "argument 1: `2` is not of the form"),
        ("x.npy u8:0,0,0,256", "`256` is no u8"),
        ("x.npy f32:two", "`two` is no f32"),
        ("x.npy f32:1e39", "`1e39` is no f32"),
        ("x.npy f16:1,-65520", "`-65520` is no f16"),
        ("columns.npy f32:2", "Fortran's order"),
        ("nested.npy f32:2", "nested too deep"),
        ("absent.npy f32:2", "argument 0: cannot read absent.npy"),
        ("short.npy f32:2", "promises 20 bytes, and 4 follow"),
        ("vast.npy f32:2", "cannot read vast.npy"),
        ("big.npy f32:2", "big-endian"),
        ("text.npy f32:2", "not a NumPy array"),
        ("--pointer 0+44=0 x.npy f32:2", "offset 44, beyond argument 0"),
        ("--max-steps 3 x.npy f32:2", "limit of 3 steps"),
        ("--device cuda x.npy", "`scale` takes 2 arguments, not 1"),
    ];
    for (arguments, wanted) in rows {
        let complaint = folder.scale(&format!("--block 1 {arguments}")).unwrap_err();
        assert!(complaint.starts_with("error: ") && complaint.lines().next().unwrap().contains(wanted), "{complaint}");
    }
}

#[cfg(target_os = "linux")]
mod cuda {
    use super::{Folder, npy};

    fn report(parameter: &str, body: &str) -> String {
        let parameters = format!(".param .u64 out, .param .u64 .ptr {parameter} scratch, .param .u32 value");
        format!(".version 8.0\n.target sm_90a\n.address_size 64\n.entry report({parameters}) {{ {body} }}")
    }

    #[test]
    fn a_driver_that_cannot_be_loaded_is_reported() {
        let complaint =
            Folder::new().with("libcuda.so.1", "").scale("--block 1 --device cuda x.npy f32:2").unwrap_err();
        assert!(complaint.starts_with("error: no CUDA driver"), "{complaint}");
    }

    #[test]
    fn a_launch_reaches_the_driver() {
        let folder = Folder::new()
            .with("hopper.ptx", report(".shared", "wgmma.fence.sync.aligned;"))
            .with("wrong.ptx", report(".shared", "frob;"))
            .with("constant.ptx", report(".const", ""))
            .with("n.npy", npy("<u4", "(6,)", [[1, 0, 0, 0]; 6]));
        let mut rustc = std::process::Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.args(["--edition=2021", "--crate-type=cdylib", "tests/run/fake_driver.rs", "-o"]);
        assert!(rustc.arg(folder.0.path().join("libcuda.so.1")).status().unwrap().success());
        let run = |file, scratch| {
            let options = "--kernel report --device cuda --grid 1,2 --block 1,1,3 --shared 200 --rounds 4 --stats";
            folder.run(&format!("{file} {options} n.npy {scratch} u32:9"))
        };

        // Each round adds to the same ones, and the last has a module of its own. The argument lies clear of 1024
        // reserved, 20 static and 200 dynamic bytes.
        let printed = run("hopper.ptx", "shared:64").unwrap();
        assert!(printed.ends_with("[0..6] = 3, 4, 429, 1409, 10, 2\nkernel time: 0.2500 ms\n"), "{printed}");
        let complaint = run("wrong.ptx", "shared:64").unwrap_err();
        assert!(complaint.contains("JIT compilation failed") && complaint.contains("line 4: unknown"), "{complaint}");
        assert!(run("constant.ptx", "n.npy").unwrap_err().contains("takes a `.const` pointer as argument 1"));
    }
}
