// Where Intel's compiler has the choice of 16 or 32 lanes, it takes 32 even if half the registers then spill.

#undef KERNEL
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1), intel_reqd_sub_group_size(16))) void
