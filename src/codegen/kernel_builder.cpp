#include "codegen/kernel_builder.hpp"

#include <cstdlib>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace clconv::core {
namespace {

constexpr double kNarrowIndexLimit = 1 << 30;  // leaves room for the sum of two offsets

std::string literal(int64_t value) { return value < 0 ? concat('(', value, ')') : concat(value); }

}  // namespace

KernelBuilder::KernelBuilder(std::string kernel, std::string path)
    : program_{.name = std::move(kernel)}, path_(std::move(path)) {}

void KernelBuilder::define(std::string_view name, int64_t value) {
  define(name, all_vary_ ? expression(name, "", {value}) : literal(value));
}

void KernelBuilder::define(std::string_view name, std::string_view text) {
  if (!values_.emplace(name, text).second) fail(Status::internal_error, "the parameter ", name, " is set twice");
}

void KernelBuilder::define(std::string_view name, Value value) { define(name, expression(name, "", value)); }

void KernelBuilder::define(std::string_view name, const Value4& values) {
  constexpr std::array kSuffixes = {"_x", "_y", "_z", "_w"};
  std::array<std::string, 4> parts;
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = expression(name, kSuffixes[i], values[i]);
  define(name, concat("((index4)(", join(parts, ", "), "))"));
}

std::string KernelBuilder::expression(std::string_view parameter, std::string_view suffix, Value value) {
  cover(product(std::abs(value.value)));
  if (!(value.varies || all_vary_) || sizes_fixed_) return literal(value.value);
  sizes_.push_back({std::string(parameter), concat(lowercase(parameter), suffix), value.value});
  return concat("SIZE(", sizes_.back().member, ')');
}

void KernelBuilder::cover(double offset) { wide_ = wide_ || offset >= kNarrowIndexLimit; }

void KernelBuilder::option(std::string_view compiler_option) {
  program_.options += concat(program_.options.empty() ? "" : " ", compiler_option);
}

void KernelBuilder::launch(Recipe& recipe, int64_t groups, int group_size) {
  define("GROUP_SIZE", literal(group_size));
  define("INDEX_TYPE", wide_ ? "long" : "int");
  define("HAS_ATTRIBUTE", literal(!attribute_.empty()));
  define("KERNEL_ATTRIBUTE", attribute_);
  std::string& members = values_["SIZE_MEMBERS"];  // which only the listing can tell

  const Listing listing(path_, values_);
  SizesArgument sizes, unread;
  for (const Size& size : sizes_) {
    SizesArgument& list = listing.uses(size.parameter) ? sizes : unread;
    list.names.push_back(size.member);
    list.values.push_back(size.value);
  }
  if (sizes.names.empty()) sizes = {{"none"}, {0}};  // a struct needs a member
  members = join(sizes.names, ", ");
  arguments_.emplace_back(std::move(sizes));
  program_.text = listing.text();
  std::string name = program_.name;
  recipe.launches.push_back({recipe.add(std::move(program_)),
                             std::move(name),
                             groups,
                             group_size,
                             std::move(arguments_),
                             {},
                             std::move(unread)});
}

}  // namespace clconv::core
