// Counters in global memory, through which work-groups wait for each other. OpenCL 1.2 does not promise that this
// works. One work-item acts for its group: a barrier comes before it counts, and after it has looked.
//
//   look_at(counter)        its value. What was written before it got there can then be read
//   count_up(counter)       adds 1, after all that was written so far
//   count_and_look(counter) both at once, and gives the value from before
//
// @param COUNTERS  arch/counters_*.cl

#include COUNTERS
