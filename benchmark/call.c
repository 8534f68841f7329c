// Prints the CPU time of one warpsmith_compile, in microseconds. Usage: call GPU IR CALLS

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <warpsmith.h>

int main(int count, char **arguments) {
    WarpsmithOptions *options;
    if (count != 4 || warpsmith_options_new(arguments[1], &options)) {
        return EXIT_FAILURE;
    }
    WarpsmithCompiler *compiler = warpsmith_compiler_new();
    size_t size = strlen(arguments[2]);
    int calls = atoi(arguments[3]);
    clock_t start = clock();
    for (int call = 0; call < calls; call++) {
        WarpsmithBuffer code;
        if (warpsmith_compile(compiler, options, arguments[2], size, &code)) {
            return EXIT_FAILURE;
        }
        warpsmith_buffer_free(&code);
    }
    printf("%f\n", 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / calls);
    return EXIT_SUCCESS;
}
