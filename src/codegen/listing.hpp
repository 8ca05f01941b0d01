// From one file and the values of its parameters to the text of a program, with nothing in it that the kernel does not
// use.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "codegen/source_file.hpp"

namespace clconv::core {

/// By name.
using ParameterValues = std::map<std::string, std::string, std::less<>>;

class Listing {
 public:
  using FindFile = std::function<const SourceFile&(std::string_view path, std::string_view instance)>;

  /// Follows the includes and decides each #if. Throws Status::internal_error unless the files that it reaches declare
  /// exactly the parameters in `values`, which must outlive it.
  Listing(std::string_view path, const ParameterValues& values, FindFile find_file = embedded_file);

  /// Whether the text needs a parameter.
  bool uses(std::string_view name) const;

  /// The contents, the parameters by file with their meanings, and the code.
  std::string text() const;

 private:
  struct Entry {
    const SourceFile* file;
    const Passage* passage;
    bool after_blank = false;  // which may stand before a directive above it
  };

  void paste(const SourceFile& file);
  void declare(const SourceFile& file, const Passage& parameter);
  const std::string& value_of(const SourceFile& file, const Passage& passage) const;
  bool is_true(const SourceFile& file, const Passage& condition) const;
  void find_uses();
  bool keeps(const Entry& entry) const;
  std::string contents() const;
  std::string defines() const;
  std::string code() const;

  const ParameterValues& values_;
  FindFile find_file_;
  std::set<const SourceFile*> pasted_;
  std::vector<Entry> parameters_, code_;
  std::unordered_set<std::string_view> declared_, optional_, used_;  // `optional_` stand in branches not taken
};

}  // namespace clconv::core
