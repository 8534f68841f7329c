//! Kernels with more live values than registers.

use std::fmt::Write;

use crate::{check_on, compile};

const GPUS: [&str; 3] = ["gfx803", "gfx942", "gfx1100"];

/// Makes `count` numbers, and then folds them into one in each of the given orders.
fn crowded(count: u32, orders: &[fn(u32) -> u32]) -> (String, impl Fn(u32) -> u32) {
    let mut body = String::from("%sum0 = add i32 %x, 0\n");
    for index in 0..count {
        writeln!(body, "%a{index} = xor i32 %x, {index}\n%v{index} = mul i32 %a{index}, %a{index}").unwrap();
    }
    let taken: Vec<u32> = orders.iter().flat_map(|order| (0..count).map(move |index| order(index) % count)).collect();
    for (step, index) in taken.iter().enumerate() {
        writeln!(body, "%t{step} = mul i32 %sum{step}, 31\n%sum{} = add i32 %t{step}, %v{index}", step + 1).unwrap();
    }
    writeln!(body, "%y = add i32 %sum{}, 0", taken.len()).unwrap();
    (body, move |x| taken.iter().fold(x, |sum: u32, index| sum.wrapping_mul(31).wrapping_add((x ^ index).pow(2))))
}

fn spills(body: &str, gpu: &str) -> bool {
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
           %x = call i32 @llvm.amdgcn.workitem.id.x()
           {body}
           store i32 %y, ptr addrspace(1) %out
           ret void
         }}"
    );
    let text = compile(&source, gpu, |options| options.emit = warpsmith::Emit::Assembly).unwrap();
    !String::from_utf8(text).unwrap().contains(".vgpr_spill_count: 0")
}

#[test]
fn values_that_are_needed_once_are_made_when_they_are_needed() {
    let (body, expected) = crowded(601, &[|index| 7 * index]);
    check_on(&GPUS, "", "", &body, expected);
    assert!(!GPUS.iter().any(|gpu| spills(&body, gpu)));
}

#[test]
fn spills_come_back_whether_they_are_reloaded_early_or_kept() {
    let (body, expected) = crowded(331, &[|index| index, |index| index / 2, |index| 7 * index]);
    check_on(&GPUS, "", "", &body, expected);
    assert!(GPUS.iter().all(|gpu| spills(&body, gpu)));
}
