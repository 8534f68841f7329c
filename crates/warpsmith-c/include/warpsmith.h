// warpsmith, a GPU compiler from LLVM IR to PTX and AMD GPU code.
//
// A function that can fail returns NULL on success, and otherwise a diagnostic for warpsmith_diagnostic_free.
// Strings are UTF-8 and end in a zero byte. Nothing keeps a pointer that it was given.

#ifndef WARPSMITH_H
#define WARPSMITH_H

// Generated from src/ by `UPDATE_HEADER=1 cargo test -p warpsmith-c`.

#include <stddef.h>
#include <stdint.h>

// Where the fault lies.
typedef enum WarpsmithFault {
  // The module or a library is malformed, or has something that is not supported.
  WARPSMITH_FAULT_INPUT = 1,
  // An argument or an option is wrong.
  WARPSMITH_FAULT_USAGE = 2,
  // A bug in warpsmith. The handles can still be used.
  WARPSMITH_FAULT_INTERNAL = 3,
} WarpsmithFault;

// Keeps its buffers from call to call, and what it has read of libraries. One thread may use it at a time.
typedef struct WarpsmithCompiler WarpsmithCompiler;

// A GPU, options and libraries. Any number of threads may compile with it, while none changes it.
typedef struct WarpsmithOptions WarpsmithOptions;

// Why a call failed. A string that does not apply is NULL, and a number 0.
typedef struct WarpsmithDiagnostic {
  enum WarpsmithFault fault;
  // All that follows, as one line to print. Never NULL.
  const char *text;
  // What is wrong, without the place. Never NULL.
  const char *message;
  // The library that the place is in, if it is not in the module.
  const char *library;
  // Counted from 1, in text.
  size_t line;
  // In characters, counted from 1.
  size_t column;
  // In bytes, counted from 0.
  size_t offset;
  // In bitcode, the function or variable at that place.
  const char *symbol;
  // The place in the program's own source, if the IR has one.
  const char *source_path;
  uint32_t source_line;
  uint32_t source_column;
} WarpsmithDiagnostic;

// `size` bytes of code, and then a zero byte, so that text is a string.
typedef struct WarpsmithBuffer {
  uint8_t *data;
  size_t size;
} WarpsmithBuffer;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *warpsmith_version(void);

// Makes the default options for a GPU, such as "sm_90" or "gfx942". On failure `*options` is NULL.
struct WarpsmithDiagnostic *warpsmith_options_new(const char *gpu, struct WarpsmithOptions **options);

// Sets an option by the name of its flag in `warpsmith compile`: "emit" to "obj", or "optimize" to "true".
struct WarpsmithDiagnostic *warpsmith_options_set(struct WarpsmithOptions *options,
                                                  const char *name,
                                                  const char *value);

// Adds a copy of a library of LLVM IR, from which a module takes what it lacks. `name` stands for it in diagnostics.
struct WarpsmithDiagnostic *warpsmith_options_link(struct WarpsmithOptions *options,
                                                   const char *name,
                                                   const void *library,
                                                   size_t size);

// Does nothing with NULL.
void warpsmith_options_free(struct WarpsmithOptions *options);

// Makes a compiler, which takes no time.
struct WarpsmithCompiler *warpsmith_compiler_new(void);

// Does nothing with NULL.
void warpsmith_compiler_free(struct WarpsmithCompiler *compiler);

// Compiles `size` bytes of LLVM IR, as text or bitcode. `*code` is overwritten, and on failure it is empty.
struct WarpsmithDiagnostic *warpsmith_compile(struct WarpsmithCompiler *compiler,
                                              const struct WarpsmithOptions *options,
                                              const void *source,
                                              size_t size,
                                              struct WarpsmithBuffer *code);

// Frees the bytes and leaves the buffer empty. Does nothing with NULL or an empty buffer.
void warpsmith_buffer_free(struct WarpsmithBuffer *buffer);

// Does nothing with NULL.
void warpsmith_diagnostic_free(struct WarpsmithDiagnostic *diagnostic);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WARPSMITH_H */
