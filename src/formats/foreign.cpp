#include "formats/foreign.hpp"

#include <algorithm>

namespace clconv::core {

bool is_among(std::string_view word, std::string_view words) { return std::ranges::count(split(words, ' '), word) > 0; }

bool is_program(std::string_view word, std::string_view name) {
  if (word.starts_with('@') || word.find('=') != std::string_view::npos) return false;
  const std::string file = replace_all(lowercase(word.substr(word.find_last_of("/\\") + 1)), "\"", "");
  return file.starts_with(name) && (file.size() == name.size() || file.substr(name.size()) == ".exe");
}

int64_t foreign_number(std::string_view option, std::string_view value) {
  const std::optional<int64_t> number = parse_integer(value);
  if (!number || *number != static_cast<int32_t>(*number)) {
    reject_problem(option, " cannot be ", excerpt(value), ": give a whole number under 2^31");
  }
  return *number;
}

void check_brief(std::string_view text) {
  constexpr size_t kMaxBytes = 2048;
  if (text.size() > kMaxBytes) reject_problem(excerpt(text), " is longer than ", kMaxBytes, " bytes: shorten it");
}

void remove_epilogue(Problem& problem) {
  const Problem plain;
  problem.bias = plain.bias;
  problem.bias_type = plain.bias_type;
  problem.scales = plain.scales;
  problem.residual = plain.residual;
  problem.residual_strides = plain.residual_strides;
  problem.act = plain.act;
  problem.act_param = plain.act_param;
}

}  // namespace clconv::core
