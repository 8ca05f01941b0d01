#include "codegen/kernel_builder.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/once_cache.hpp"
#include "recipe/parts.hpp"

namespace clconv::core {
namespace {

constexpr double kNarrowIndexLimit = 1 << 30;  // leaves room for the sum of two offsets
constexpr size_t kRecentPrograms = 256;        // more than a large network has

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

void KernelBuilder::define_multiple(std::string_view name, std::string_view of, Value factor) {
  define(name, concat('(', of, " * ", expression(name.substr(0, name.find('(')), "", factor), ')'));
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

KernelBuilder::Written KernelBuilder::write() {
  std::string& members_text = values_["SIZE_MEMBERS"];  // which only the listing can tell
  const Listing listing(path_, values_);
  std::vector<std::string> members;
  for (const Size& size : sizes_) {
    if (listing.uses(size.parameter)) members.push_back(size.member);
  }
  if (members.empty()) members.emplace_back("none");  // a struct needs one
  members_text = join(members, ", ");
  return {listing.text(), std::move(members)};
}

/// Sets the parameters of common/parts.cl, and returns Launch::part_groups.
int64_t KernelBuilder::divide(int64_t groups, int group_size, const std::optional<Estimate>& estimate) {
  constexpr LaunchLimits kNone = {LaunchLimits::kAnyItems, LaunchLimits::kAnySeconds};
  const int64_t part_groups = device_ != nullptr ? part_groups_for(groups, group_size, estimate, *device_) : 0;
  const bool has_parts =
      part_groups > 0 || (expects_any_size_ && device_ != nullptr && device_->launch_limits != kNone);
  define("HAS_PARTS", literal(has_parts));
  if (!has_parts) return 0;
  sizes_fixed_ = false;
  size("FIRST_GROUP", 0);
  size("ALL_GROUPS", groups);
  return part_groups;
}

void KernelBuilder::launch(Recipe& recipe, int64_t groups, int group_size, std::optional<Estimate> estimate) {
  const int64_t part_groups = divide(groups, group_size, estimate);
  define("GROUP_SIZE", literal(group_size));
  define("INDEX_TYPE", wide_ ? "long" : "int");
  define("SIZE_ATTRIBUTE", requires_group_size_ ? "reqd_work_group_size" : "work_group_size_hint");
  define("HAS_ATTRIBUTE", literal(!attribute_.empty()));
  define("KERNEL_ATTRIBUTE", attribute_);

  // A plan that is resized asks for the same program again, and a listing takes ten times as long as all the rest.
  static OnceCache<Written> recent(kRecentPrograms);
  std::string key = path_;
  for (const auto& [name, value] : values_) key.append(1, '\n').append(name).append(1, ' ').append(value);
  const std::shared_ptr<const Written> written =
      recent.get(key, [&] { return std::make_shared<const Written>(write()); });

  SizesArgument sizes{written->members, std::vector<int64_t>(written->members.size())}, unread;
  for (const Size& size : sizes_) {
    const auto member = std::ranges::find(sizes.names, size.member);
    if (member != sizes.names.end()) {
      sizes.values[member - sizes.names.begin()] = size.value;
    } else {
      unread.names.push_back(size.member);
      unread.values.push_back(size.value);
    }
  }
  arguments_.emplace_back(std::move(sizes));
  program_.text = written->text;
  std::string name = program_.name;
  recipe.launches.push_back({.program = recipe.add(std::move(program_)),
                             .kernel = std::move(name),
                             .groups = groups,
                             .group_size = group_size,
                             .arguments = std::move(arguments_),
                             .unread_sizes = std::move(unread),
                             .estimate = estimate,
                             .part_groups = part_groups});
}

}  // namespace clconv::core
