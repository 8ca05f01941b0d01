// Copies to local memory that go on while a work-item computes. A kernel keeps its `Copies`, which start as {0}:
//
//   start_copy(copies, to, from, bytes, exists)  of 4, 8 or 16 aligned bytes; or of zeros, and then nothing is read
//   end_batch(copies)                            closes a batch of the copies that were started
//   AWAIT_BATCHES(copies, left)                  until all but the newest `left` batches have landed
//   await_copies(copies)                         until all have landed
//
// Other work-items see a copy only after a barrier that follows its wait.
//
// @param ASYNC_COPIES  arch/copies_*.cl

#include ASYNC_COPIES
