
#include "formats/benchdnn.hpp"
#include "problem/problem_text.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kKeys = "g mb ic oc id ih iw od oh ow kd kh kw sd sh sw pd ph pw dd dh dw";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";

using Numbers = std::map<std::string, int64_t, std::less<>>;

std::optional<int64_t> number_at(const Numbers& numbers, std::string_view key) {
  const auto found = numbers.find(key);
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

/// Removes the characters of `set` from the front of the text, and returns them.
std::string_view take(std::string_view& text, std::string_view set) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(taken.size());
  return taken;
}

/// Takes keys and numbers from the front of the text, up to the name.
Numbers take_numbers(std::string_view& text) {
  Numbers numbers;
  while (!text.empty() && text.front() != 'n') {
    const std::string_view rest = text;
    const std::string key(take(text, kLetters));
    if (!is_among(key, kKeys)) {
      reject_problem("the descriptor has no key at ", excerpt(rest), ": its keys are ", kKeys, ", and n for the name");
    }
    numbers[key] = foreign_number(key, take(text, "-0123456789"));
    if (text.starts_with('_')) text.remove_prefix(1);
  }
  return numbers;
}

/// One axis as the descriptor gives it.
struct Sizes {
  Sizes(const Numbers& numbers, char axis_letter)
      : letter(axis_letter),
        in(number_at(numbers, concat('i', letter)).value_or(0)),
        out(number_at(numbers, concat('o', letter)).value_or(0)),
        filter(number_at(numbers, concat('k', letter)).value_or(0)),
        stride(number_at(numbers, concat('s', letter)).value_or(1)),
        gaps(number_at(numbers, concat('d', letter)).value_or(0)),
        pad(number_at(numbers, concat('p', letter))) {}

  bool in_use() const { return in != 0 || out != 0 || filter != 0 || gaps != 0 || stride != 1 || pad.value_or(0) >= 1; }

  char letter;
  int64_t in, out, filter, stride;
  int64_t gaps;  // between taps, so 0 is dense
  std::optional<int64_t> pad;
};

std::vector<Sizes> axes_in_use(const Numbers& numbers) {
  const Sizes depth(numbers, 'd');
  const Sizes height(numbers, 'h');
  const Sizes width(numbers, 'w');
  if (depth.in_use() && !height.in_use() && !width.in_use()) return {depth, depth, depth};
  const Sizes& last = height.in_use() && !width.in_use() ? height : width;
  if (depth.in_use()) return {depth, height, last};
  if (height.in_use()) return {height, last};
  return {width};
}

void add_axis(Problem& problem, const Sizes& sizes) {
  const auto require = [&](char key, int64_t value, int64_t least) {
    if (value >= least) return;
    reject_problem("the descriptor needs ", key, sizes.letter, " of at least ", least,
                   value == 0 ? "; an axis copies another's values only if it has none of its own" : "");
  };
  require('i', sizes.in, 1);
  require('k', sizes.filter, 1);
  require('s', sizes.stride, 1);
  require('o', sizes.out, 0);
  require('d', sizes.gaps, 0);

  const int64_t reach = (sizes.filter - 1) * (sizes.gaps + 1) + 1;
  int64_t padding = 2 * sizes.pad.value_or(0);  // of both ends
  if (problem.transposed) {
    if (sizes.out != 0) padding = (sizes.in - 1) * sizes.stride + reach - sizes.out;
  } else {
    const int64_t out = sizes.out != 0 ? sizes.out : (sizes.in + padding - reach) / sizes.stride + 1;
    padding = (out - 1) * sizes.stride + reach - sizes.in;
  }
  const int64_t pad = sizes.pad.value_or(sizes.out != 0 ? padding / 2 : 0);
  problem.in.push_back(sizes.in);
  problem.filter.push_back(sizes.filter);
  problem.stride.push_back(sizes.stride);
  problem.dilation.push_back(sizes.gaps + 1);
  problem.pad.push_back(pad);
  problem.pad_end.push_back(padding - pad);
}

}  // namespace

bool is_benchdnn_descriptor(std::string_view word) {
  const size_t digit = word.find_first_of("0123456789");
  return digit != std::string_view::npos && is_among(lowercase(word.substr(0, digit)), kKeys);
}

Problem parse_benchdnn_descriptor(std::string_view descriptor, bool transposed) {
  const std::string lower = lowercase(descriptor);
  std::string_view rest = lower;
  const Numbers numbers = take_numbers(rest);

  Problem problem;
  if (!rest.empty()) problem.name = replace_all(descriptor.substr(descriptor.size() - rest.size() + 1), "\"", "");
  problem.n = number_at(numbers, "mb").value_or(2);
  problem.groups = number_at(numbers, "g").value_or(1);
  problem.c = number_at(numbers, "ic");
  problem.k = number_at(numbers, "oc");
  if (!problem.c || !problem.k) reject_problem("the descriptor ", excerpt(descriptor), " needs both ic and oc");
  problem.transposed = transposed;
  for (const Sizes& sizes : axes_in_use(numbers)) add_axis(problem, sizes);
  shorten_axes(problem);
  return problem;
}

}  // namespace clconv::core
