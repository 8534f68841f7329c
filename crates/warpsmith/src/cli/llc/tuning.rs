//! llc's flags that change no result: they steer or check LLVM's own passes, allow what warpsmith may decline, or
//! concern object files and debuggers that PTX does not have.

/// These stand alone, or take `=true` or `=false`.
#[rustfmt::skip]
pub const SWITCHES: &[&str] = &[
    "addrsig", "asm-show-inst", "asm-verbose", "data-sections", "debug-entry-values", "disable-block-placement",
    "disable-branch-fold", "disable-cgp", "disable-cgp-branch-opts", "disable-constant-hoisting", "disable-copyprop",
    "disable-early-ifcvt", "disable-early-taildup", "disable-lsr", "disable-machine-cse", "disable-machine-dce",
    "disable-machine-licm", "disable-machine-sink", "disable-nvptx-ir-peephole",
    "disable-nvptx-require-structured-cfg", "disable-peephole", "disable-post-ra", "disable-postra-machine-licm",
    "disable-postra-machine-sink", "disable-separate-const-offset-from-gep", "disable-simplify-libcalls",
    "disable-tail-calls", "disable-tail-duplicate", "disable-verify", "early-live-intervals", "emit-call-site-info",
    "enable-approx-func-fp-math", "enable-ipra", "enable-misched", "enable-new-pm", "enable-no-infs-fp-math",
    "enable-no-nans-fp-math", "enable-no-signed-zeros-fp-math", "enable-no-trapping-fp-math", "enable-post-misched",
    "enable-shrink-wrap", "enable-tail-merge", "fast-isel", "force-dwarf-frame-section", "function-sections",
    "global-isel", "join-liveintervals", "misched-cluster", "no-stack-coloring", "no-trap-after-noreturn",
    "nvptx-early-byval-copy", "nvptx-force-min-byval-param-align", "nvptx-mad-wide-opt", "nvptx-no-f32x2",
    "nvptx-rsqrt-approx-opt", "nvptx-sched4reg", "opaque-pointers", "optimize-regalloc", "post-RA-scheduler",
    "preserve-as-comments", "show-mc-encoding", "simplifycfg-require-and-preserve-domtree", "stats", "tailcallopt",
    "time-passes", "trap-unreachable", "unique-section-names", "verify-coalescing", "verify-dom-info", "verify-each",
    "verify-loop-info", "verify-machine-dom-info", "verify-machineinstrs", "verify-misched", "verify-regalloc",
];

#[rustfmt::skip]
pub const WITH_VALUES: &[&str] = &[
    "align-all-blocks", "align-all-functions", "code-model", "debugger-tune", "dwarf-version", "exception-model",
    "fast-isel-abort", "float-abi", "frame-pointer", "global-isel-abort", "inline-threshold", "misched",
    "nvptx-traverse-address-aliasing-limit", "opt-bisect-limit", "pre-RA-sched", "regalloc", "relocation-model",
    "stress-regalloc", "tail-dup-placement-threshold", "tail-dup-size", "thread-model", "unroll-threshold", "x",
];

/// The features of AMD GPUs that only choose among ways to the same result.
#[rustfmt::skip]
pub const AMD_FEATURES: &[&str] = &[
    "back-off-barrier", "enable-ds128", "enable-flat-scratch", "max-private-element-size-16",
    "max-private-element-size-4", "max-private-element-size-8", "promote-alloca",  "safe-smem-prefetch",
    "si-scheduler", "unaligned-ds-access",
    "unaligned-scratch-access", "user-sgpr-init16-bug", "vopd",
];
