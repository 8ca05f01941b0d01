// Puts one kernel's program and launch together. Arguments go in the order of the calls, and `sizes` comes last.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/listing.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

/// A number for a kernel. One that varies with the batch or image size is passed as an argument, not compiled in.
struct Value {
  int64_t value = 0;
  bool varies = false;
};

/// An index4.
using Value4 = std::array<Value, 4>;

class KernelBuilder {
 public:
  /// Sets the parameters of one instance of a file, by the names that they have in the file.
  class Side {
   public:
    Side(KernelBuilder& kernel, std::string_view instance) : kernel_(kernel), instance_(instance) {}

    template <typename T>
    void define(std::string_view name, const T& value) const {
      kernel_.define(name_in_instance(name, instance_), value);
    }

   private:
    KernelBuilder& kernel_;
    std::string_view instance_;
  };

  /// `path` is the file under cl_kernels/ that has the kernel.
  KernelBuilder(std::string kernel, std::string path);

  /// Each parameter is set once. A text may be code, or the path of a file.
  void define(std::string_view name, int64_t value);
  void define(std::string_view name, std::string_view text);
  void define(std::string_view name, Value value);
  void define(std::string_view name, const Value4& values);

  /// A parameter such as "OFFSET(k)", which is `factor` times an expression in its argument.
  void define_multiple(std::string_view name, std::string_view of, Value factor);

  /// Short for a Value that varies.
  void size(std::string_view name, int64_t value) { define(name, Value{value, true}); }

  /// Such as "a_", for the file that is included `@as a_`.
  Side side(std::string_view instance) { return {*this, instance}; }

  /// From here on, sizes are compiled in too.
  void fix_sizes() { sizes_fixed_ = true; }

  /// From here on every number is an argument, so that one program serves many layers.
  void vary_all() { all_vary_ = true; }
  bool varies_all() const { return all_vary_; }

  /// Widens index_t if it could not hold `offset`.
  void cover(double offset);

  /// The kernel's one attribute besides the size of its work-group.
  void attribute(std::string text) { attribute_ = std::move(text); }
  void only_hint_group_size() { requires_group_size_ = false; }
  void option(std::string_view compiler_option);
  void retarget_to_sm90a() { program_.retarget_to_sm90a = true; }

  /// Has a launch that would pass the limits of `device`, which is borrowed, made in parts.
  void keep_limits_of(const DeviceInfo& device) { device_ = &device; }

  /// For a kernel whose work-groups must all be in one launch.
  void keep_whole() { device_ = nullptr; }

  /// The program will serve larger launches too, so it must be ready for parts.
  void expect_any_size() { expects_any_size_ = true; }

  void argument(Argument argument) { arguments_.push_back(std::move(argument)); }

  /// Appends the program and its launch. Throws Status::internal_error if a parameter is unset or undeclared.
  void launch(Recipe& recipe, int64_t groups, int group_size, std::optional<Estimate> estimate = {});

 private:
  /// A member of the `sizes` argument.
  struct Size {
    std::string parameter, member;
    int64_t value;
  };

  struct Written {
    std::string text;
    std::vector<std::string> members;  // of `sizes`: those that the text reads
  };

  Written write();
  int64_t divide(int64_t groups, int group_size, const std::optional<Estimate>& estimate);
  std::string expression(std::string_view parameter, std::string_view suffix, Value value);

  Program program_;
  std::string path_, attribute_;
  bool requires_group_size_ = true;
  ParameterValues values_;
  std::vector<Argument> arguments_;
  std::vector<Size> sizes_;
  bool wide_ = false, sizes_fixed_ = false, all_vary_ = false, expects_any_size_ = false;
  const DeviceInfo* device_ = nullptr;
};

}  // namespace clconv::core
