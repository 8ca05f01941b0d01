// A configuration's text is described once, by a function that both prints and reads it:
//
//   void spell(IdCodec& id, Config& config) {
//     id.numbers("tile-#x#", {&config.height, &config.width});
//     id.flag("-halo", config.halo);
//     id.unless_one("-split#", config.splits);
//   }
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace clconv::core {

/// Goes through a configuration from left to right. In a pattern, each '#' stands for the next of the numbers, which
/// is positive. Reading throws Status::unsupported at text that does not fit.
class IdCodec {
 public:
  using Numbers = std::initializer_list<int*>;

  /// For printing.
  IdCodec() = default;

  /// For reading.
  explicit IdCodec(std::string_view text) : reading_(true), text_(text) {}

  void word(std::string_view text) { numbers(text, {}); }
  void numbers(std::string_view pattern, Numbers values);

  /// A part that is printed if `present`. Returns whether it is there.
  bool optional(std::string_view pattern, bool present, Numbers values = {});

  void flag(std::string_view text, bool& value) { value = optional(text, value); }
  void unless_one(std::string_view pattern, int& value) { optional(pattern, value > 1, {&value}); }

  /// The first of `words` that fits.
  void one_of(std::span<const std::string_view> words, std::string_view& value);

  /// All that is left, such as the configuration of another algorithm.
  void rest(std::string& value);

  /// The printed text. After reading, refuses any that is left over.
  std::string finish();

 private:
  std::string_view unread() const { return std::string_view(text_).substr(read_); }
  void print(std::string_view pattern, Numbers values);
  bool read(std::string_view pattern, Numbers values);

  bool reading_ = false;
  std::string text_;
  size_t read_ = 0;
};

template <typename Config>
std::string print_id(Config config) {
  IdCodec id;
  spell(id, config);
  return id.finish();
}

/// `config` has the values of the parts that the text may leave out.
template <typename Config>
Config read_id(std::string_view text, Config config = {}) {
  IdCodec id(text);
  spell(id, config);
  id.finish();
  return config;
}

}  // namespace clconv::core
