// Compiles a kernel in this process and prints its PTX, and then shows what a diagnostic holds.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <warpsmith.h>

static const char KERNEL[] = "define ptx_kernel void @clear(ptr %out) {\n"
                             "  store i32 0, ptr %out\n"
                             "  ret void\n"
                             "}\n";

static const char MISTAKE[] = "define void @f() {\n"
                              "  ret i32 0\n"
                              "}\n";

static void require(WarpsmithDiagnostic *failure) {
    if (failure) {
        fprintf(stderr, "error: %s\n", failure->text);
        warpsmith_diagnostic_free(failure);
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    WarpsmithOptions *options;
    require(warpsmith_options_new("sm_90", &options));
    require(warpsmith_options_set(options, "optimize", "true"));
    WarpsmithCompiler *compiler = warpsmith_compiler_new();

    WarpsmithBuffer code;
    require(warpsmith_compile(compiler, options, KERNEL, strlen(KERNEL), &code));
    fwrite(code.data, 1, code.size, stdout);
    warpsmith_buffer_free(&code);
    // CHECK: .target sm_90
    // CHECK: .entry clear(
    // CHECK: st.global.u32

    WarpsmithDiagnostic *failure = warpsmith_compile(compiler, options, MISTAKE, strlen(MISTAKE), &code);
    if (failure && failure->fault == WARPSMITH_FAULT_INPUT) {
        printf("line %zu, column %zu: %s\n", failure->line, failure->column, failure->message);
    }
    warpsmith_diagnostic_free(failure);
    // CHECK: line 2, column 3: expected `void`, found `i32`

    warpsmith_compiler_free(compiler);
    warpsmith_options_free(options);
    return EXIT_SUCCESS;
}
