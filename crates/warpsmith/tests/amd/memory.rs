//! Address spaces and layouts.

use crate::check;

#[test]
fn shared_variables_are_seen_by_callees_and_other_waves() {
    let definitions = "@cells = addrspace(3) global [100 x i32] poison
      @own = addrspace(3) global i32 poison
      define void @put(i32 %index) {
        %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %index
        store i32 %index, ptr addrspace(3) %cell
        ret void
      }";
    let body = r#"store i32 %seven, ptr addrspace(3) @own
        call void @put(i32 %x)
        fence syncscope("workgroup") release
        call void @llvm.amdgcn.s.barrier()
        fence syncscope("workgroup") acquire
        %other = sub i32 99, %x
        %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %other
        %a = load i32, ptr addrspace(3) %cell
        %b = load i32, ptr addrspace(3) @own
        %y = add i32 %a, %b"#;
    check(definitions, body, |x| 99 - x + 7);
}

#[test]
fn wide_integers_are_aligned_to_eight_bytes() {
    let body = "%field = getelementptr { i8, i128 }, ptr addrspace(1) null, i32 %x, i32 1
        %y = ptrtoint ptr addrspace(1) %field to i32";
    check("", body, |x| 24 * x + 8);
}

#[test]
fn a_generic_pointer_reaches_another_memory_in_each_lane() {
    let definitions = "@shared = addrspace(3) global [100 x i64] poison, align 8
      @global = addrspace(1) global [100 x i64] zeroinitializer, align 8";
    let body = "%private = alloca i64, align 8, addrspace(5)
        %in.shared = getelementptr i64, ptr addrspace(3) @shared, i32 %x
        %in.global = getelementptr i64, ptr addrspace(1) @global, i32 %x
        %a = addrspacecast ptr addrspace(5) %private to ptr
        %b = addrspacecast ptr addrspace(3) %in.shared to ptr
        %c = addrspacecast ptr addrspace(1) %in.global to ptr
        store i64 1000, ptr %a
        store i64 2000, ptr %b
        store i64 3000, ptr %c
        %which = urem i32 %x, 3
        %is.a = icmp eq i32 %which, 0
        %is.b = icmp eq i32 %which, 1
        %b.or.c = select i1 %is.b, ptr %b, ptr %c
        %any = select i1 %is.a, ptr %a, ptr %b.or.c
        %wide = zext i32 %x to i64
        %old = atomicrmw add ptr %any, i64 %wide monotonic
        %y = load i32, ptr %any";
    check(definitions, body, |x| 1000 * (x % 3 + 1) + x);
}

#[test]
fn lanes_may_differ_in_a_buffer_resource() {
    let definitions =
        "@numbers = addrspace(1) global [8 x i32] [i32 1, i32 2, i32 3, i32 5, i32 8, i32 13, i32 21, i32 34]";
    let body = "%skip = urem i32 %x, %seven
        %base = getelementptr i32, ptr addrspace(1) @numbers, i32 %skip
        %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 8, i32 u0x31027000)
        %odd = and i32 %x, 1
        %offset = shl i32 %odd, 2
        %number = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %resource, i32 0, i32 %offset, i32 0)
        %y = add i32 %number, %x";
    check(definitions, body, |x| [1, 2, 3, 5, 8, 13, 21, 34][(x % 7 + x % 2) as usize] + x);
}

#[test]
fn a_buffer_resource_may_be_stored_and_passed() {
    let definitions = "define internal i32 @word(ptr addrspace(8) %resource) {
        %bits = ptrtoint ptr addrspace(8) %resource to i128
        %top = lshr i128 %bits, 96
        %word = trunc i128 %top to i32
        ret i32 %word
      }";
    let body = "%cell = alloca ptr addrspace(8), addrspace(5)
        %made = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 8, i32 %x)
        store volatile ptr addrspace(8) %made, ptr addrspace(5) %cell
        %loaded = load volatile ptr addrspace(8), ptr addrspace(5) %cell
        %is_odd = trunc i32 %x to i1
        %chosen = select i1 %is_odd, ptr addrspace(8) %loaded, ptr addrspace(8) null
        %y = call i32 @word(ptr addrspace(8) %chosen)";
    check(definitions, body, |x| x % 2 * x);
}

#[test]
fn narrow_values_at_odd_addresses_are_cut_and_joined() {
    let byte = |index: u32| (index * 37 + 11) as u8;
    let bytes: String = (0..128).map(|index| format!("\\{:02X}", byte(index))).collect();
    let definitions = format!("@bytes = addrspace(1) global [128 x i8] c\"{bytes}\"");
    let body = "%at = getelementptr i8, ptr addrspace(1) @bytes, i32 %x
        %seven.bytes = load <7 x i8>, ptr addrspace(1) %at, align 1
        %some = shufflevector <7 x i8> %seven.bytes, <7 x i8> poison, <2 x i32> <i32 6, i32 1>
        %halves = sext <2 x i8> %some to <2 x i16>
        %squares = mul <2 x i16> %halves, %halves
        %sums = add <2 x i16> %squares, %halves
        %y = bitcast <2 x i16> %sums to i32";
    let signed = |index| i32::from(byte(index) as i8);
    let half = |index| (signed(index) * signed(index) + signed(index)) as u32;
    check(&definitions, body, |x| half(x + 6) | half(x + 1) << 16);
}
