// clconv for C++17: a header-only wrapper over clconv.h, where the details of each call are described.
//
//   clconv::Engine engine(context, device);
//   clconv::Plan plan(engine, clconv::Problem("n=8 c=64 k=64 in=56x56 filter=3x3 pad=1"));
//   plan.enqueue(queue, {x, w, y}, workspace).wait();
//
// Every failure throws clconv::Error. A Problem is a value; copies of an Engine, a Plan or a Sequence share one
// object.
#ifndef CLCONV_CLCONV_HPP
#define CLCONV_CLCONV_HPP

#include "clconv/cxx/engine.hpp"
#include "clconv/cxx/plan.hpp"
#include "clconv/cxx/problem.hpp"
#include "clconv/cxx/sequence.hpp"

#endif  // CLCONV_CLCONV_HPP
