//! Divergent control flow.

use warpsmith::sim::{Arg, CodeObject, Launch};

use crate::{check, check_on};

#[test]
fn lanes_keep_the_values_of_their_own_last_round() {
    let body = "br label %loop
      loop:
        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
        %next = add i32 %i, %seven
        %is_odd = trunc i32 %next to i1
        %again = icmp ult i32 %next, %x
        br i1 %again, label %loop, label %end
      end:
        %y = select i1 %is_odd, i32 %next, i32 %i";
    check("", body, |x| {
        Some(x.max(1).next_multiple_of(7)).map_or(0, |next| if next % 2 == 1 { next } else { next - 7 })
    });
}

#[test]
fn a_cycle_may_have_two_entries() {
    let body = "%is_odd = trunc i32 %x to i1
        br i1 %is_odd, label %triple, label %add
      triple:
        %a = phi i32 [ %x, %entry ], [ %sum, %add ]
        %product = mul i32 %a, 3
        %is_small = icmp ult i32 %product, 500
        br i1 %is_small, label %add, label %end
      add:
        %b = phi i32 [ %x, %entry ], [ %product, %triple ]
        %sum = add i32 %b, %seven
        br label %triple
      end:
        %y = add i32 %product, %a";
    check("", body, |x| {
        let mut values = std::iter::successors(Some(if x % 2 == 1 { x } else { x + 7 }), |a| Some(3 * a + 7));
        4 * values.find(|a| 3 * a >= 500).unwrap()
    });
}

#[test]
fn a_branch_may_pass_more_code_than_it_can_reach() {
    let padding = "s_mov_b32 m0, 1000\\0A".repeat(1 << 14);
    let body = format!(
        "%is_small = icmp ult i32 %x, 3
         br i1 %is_small, label %long, label %end
       long:
         call void asm sideeffect \"{padding}\", \"~{{m0}}\"()
         br label %end
       end:
         %y = phi i32 [ %x, %entry ], [ %seven, %long ]"
    );
    check_on(&["gfx600", "gfx1201"], "", "", &body, |x| if x < 3 { 7 } else { x });
}

/// Past the bounds on exact liveness and uniformity. Each level runs twice for the thread with its number.
#[test]
fn loops_may_nest_deeply() {
    const DEPTH: u32 = 90;
    let heads: String = (1..=DEPTH)
        .map(|n| {
            format!(
                "br label %head{n}
               head{n}:
                 %i{n} = phi i32 [ 0, %head{0} ], [ %next{n}, %latch{n} ]
                 %sum{n} = phi i32 [ %sum{0}, %head{0} ], [ %out{n}, %latch{n} ]\n",
                n - 1
            )
        })
        .collect();
    let latches: String = (1..=DEPTH)
        .rev()
        .map(|n| {
            format!(
                "latch{n}:
                 %out{n} = add i32 %out{1}, %i{n}
                 %next{n} = add i32 %i{n}, %seven
                 %is.own{n} = icmp eq i32 %x, {n}
                 %is.first{n} = icmp eq i32 %i{n}, 0
                 %again{n} = and i1 %is.own{n}, %is.first{n}
                 br i1 %again{n}, label %head{n}, label %latch{0}\n",
                n - 1,
                n + 1
            )
        })
        .collect();
    let body = format!(
        "br label %head0\nhead0:\n%sum0 = add i32 %x, 0\n{heads}
         %out{} = add i32 %sum{DEPTH}, 1000\nbr label %latch{DEPTH}\n{latches}latch0:\n%y = add i32 %out1, 0",
        DEPTH + 1
    );
    check_on(&["gfx942"], "", "", &body, |x| x + if (1..=DEPTH).contains(&x) { 2007 } else { 1000 });
}

#[test]
fn an_optimised_lock_is_released_in_the_round_that_takes_it() {
    let source = "define amdgpu_kernel void @count(ptr addrspace(1) %lock) {
        entry:
          %counter = getelementptr i32, ptr addrspace(1) %lock, i64 1
          br label %try
        try:
          %outcome = cmpxchg ptr addrspace(1) %lock, i32 0, i32 1 acquire monotonic
          %is_taken = extractvalue { i32, i1 } %outcome, 1
          br i1 %is_taken, label %inside, label %join
        inside:
          %old = load volatile i32, ptr addrspace(1) %counter
          %new = add i32 %old, 1
          store volatile i32 %new, ptr addrspace(1) %counter
          store atomic i32 0, ptr addrspace(1) %lock release, align 4
          br label %join
        join:
          %is_done = phi i1 [ true, %inside ], [ false, %try ]
          br i1 %is_done, label %end, label %again
        again:
          br label %try
        end:
          ret void
        }";
    let code = crate::compile(source, "gfx942", |options| options.optimize = true).unwrap();
    let (launch, mut bytes) = (Launch::new("count", [1; 3], [4, 1, 1]), [0; 8]);
    CodeObject::from_bytes(&code).unwrap().run(&launch, &mut [Arg::Buffer(&mut bytes)]).unwrap();
    assert_eq!(bytes, [0, 0, 0, 0, 4, 0, 0, 0]);
}
