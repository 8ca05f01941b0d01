#include "problem/problem_text.hpp"

#include "fuzz.hpp"
#include "problem/shapes.hpp"

namespace clconv::core {

void fuzz(std::string_view input) {
  Problem problem;
  if (!accepts([&] { apply_words(problem, input); })) return;
  require(parse_problem(text_of(problem)) == problem);
  if (!accepts([&] { validate(problem); })) return;

  const Conv conv = lower(problem);
  for (const Tensor& tensor : {conv.x, conv.w, conv.y}) {
    require(tensor.bytes() == shape_of(problem, tensor.role).value_or(TensorShape()).bytes);
  }
  const Problem canonical = parse_problem(key_of(problem));
  require(key_of(canonical) == key_of(problem));
  require(lower(canonical).result().bytes() == conv.result().bytes());
}

}  // namespace clconv::core
