// OpenCL C: local and constant memory, a barrier and vectors. Thread t leaves 4 * (31 - t) + 10 in out[t].
// It uses clang's built-ins where libclc would supply get_local_id and barrier.

#ifdef __AMDGPU__
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BARRIER                                                                                                        \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),                                 \
      __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
#else
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#define BARRIER __syncthreads()
#endif

constant int4 steps[2] = {(int4)(1, 2, 3, 4), (int4)(4, 3, 2, 1)};

kernel __attribute__((reqd_work_group_size(32, 1, 1))) void reverse(global int *out) {
  local int4 rows[32];
  int t = THREAD;
  rows[t] = t + steps[t & 1];
  BARRIER;
  int4 row = rows[31 - t];
  int2 halves = row.lo + row.hi;
  out[t] = halves.x + halves.y;
}
