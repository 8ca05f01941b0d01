// Counters in global memory, through which work-groups wait for each other. OpenCL 1.2 does not promise that this
// works. One work-item acts for its group: a barrier comes before it counts, and after it has looked.
//
//   glance_at(counter)       its value, with no promise about other memory
//   look_at(counter)         the same, and what was written before it got there can then be read
//   take_number(counter)     adds 1 and gives the value from before, with no such promise either
//   count_up(counter)        adds 1, after all that was written so far
//   count_and_look(counter)  both at once, and gives the value from before
//
// A mark is a number of 64 bits, for which glance_at_mark(), look_at_mark(), leave_mark(), swap_mark() and
// count_on_mark() do the like. replace_mark() writes only over the value that it expects.
//
// @param COUNTERS  arch/counters_*.cl

#include COUNTERS
