#include "formats/onednn_attributes.hpp"

#include <algorithm>
#include <string>

#include "formats/foreign.hpp"

namespace clconv::core {
namespace {

/// The versions differ in a prefix, a suffix and the mark between words.
std::string bare_name(std::string_view name) {
  return replace_all(replace_all(replace_all(name, "_", "-"), "attr-", ""), "-mode", "");
}

std::string_view first_field(std::string_view value) { return value.substr(0, value.find(':')); }

/// One tensor's part of an attribute, such as "wei:per_oc" or "src:common:2".
struct PerTensor {
  PerTensor(std::string_view attribute, std::string_view value)
      : kind(attribute), text(value), fields(split(value, ':')) {
    require(is_among(fields[0], "src src0 wei dst") && fields.size() > 1,
            "give src, wei or dst, and a policy after it");
  }

  void require(bool holds, std::string_view reason) const {
    if (!holds) reject_problem("the ", kind, ' ', excerpt(text), " is not supported: ", reason);
  }

  bool is_common() const { return is_among(fields[1], "common 0 host_scalar"); }

  /// The masks are those of a filter without groups and with them, and of an image.
  bool is_per_output_channel() const {
    return fields[0] == "wei" ? is_among(fields[1], "per_oc 1 3")
                              : fields[0] == "dst" && is_among(fields[1], "per_oc per_dim_1 2");
  }

  /// After the policy come a value, which is data to a problem, a type, and the sizes of any blocks.
  bool has_only(std::string_view types) const {
    return std::all_of(fields.begin() + 2, fields.end(), [&](auto field) {
      return parse_real(field) || field == "host_scalar" || is_among(field, types);
    });
  }

  std::string_view kind, text;
  std::vector<std::string_view> fields;
};

/// A factor for each channel of the result can hold the product of those of src and wei.
void take_scale(Attributes& attributes, const PerTensor& scale) {
  scale.require(scale.is_common() || scale.is_per_output_channel(), "scales vary only by output channel");
  scale.require(scale.has_only("f32"), "scales are f32, and not in blocks");
  (scale.fields[0] == "dst" ? attributes.scales_result : attributes.scales) = true;
}

void take_zero_point(Attributes& attributes, const PerTensor& zero) {
  const bool of_filter = zero.fields[0] == "wei";
  zero.require(zero.is_common() || (of_filter && zero.is_per_output_channel()),
               "only that of wei can vary, and by output channel");
  zero.require(zero.has_only("s32 s8 u8"), "a zero point is a byte, and not one for each block");
  if (of_filter) {
    attributes.w_zero = zero.is_common() ? FilterZero::tensor : FilterZero::channel;
  } else {
    (zero.fields[0] == "dst" ? attributes.y_zero : attributes.x_zero) = true;
  }
}

}  // namespace

void Attributes::set(std::string_view name, std::string_view value) {
  const std::string bare = bare_name(name);
  if (value.empty() || is_among(bare, "scratchpad deterministic")) return;
  if (bare == "post-ops") {
    post_ops = parse_post_ops(value);
  } else if (bare == "scales") {
    for (const std::string_view scale : split(value, '+')) take_scale(*this, {"scale", scale});
  } else if (bare == "oscale") {
    scales |= meaning_of<bool>(name, first_field(value), {{"none", false}, {"common 0", true}, {"per_oc 2", true}});
  } else if (bare == "fpmath") {
    // A mode also allows each type that is wider than the one it names.
    allows_tf32 = meaning_of<bool>(name, first_field(value), {{"strict", false}, {"tf32 bf16 f16 any", true}});
  } else if (bare == "acc") {
    meaning_of<bool>(name, value, {{"strict", true}, {"relaxed any", true}, {"f32", true}});
  } else if (bare == "zero-points") {
    const std::string joined =
        replace_all(replace_all(replace_all(value, "_wei", "+wei"), "_dst", "+dst"), "*", "0");  // as in version 2
    for (const std::string_view zero : split(joined, '+')) take_zero_point(*this, {"zero point", zero});
  } else if (bare != "rounding" || contains(value, "stochastic")) {
    reject_problem("the attribute ", excerpt(concat(name, '=', value)), " is not supported: leave it out");
  }
}

void Attributes::set_all(std::string_view text) {
  std::string spaced(text);
  bool in_quotes = false;
  for (char& letter : spaced) {
    if (letter == '\'') in_quotes = !in_quotes;
    if (letter == ';' && !in_quotes) letter = ' ';
  }
  for (const std::string_view attribute : split_words(spaced)) {
    const size_t mark = std::min(attribute.find_first_of(":="), attribute.size());
    set(attribute.substr(0, mark), mark < attribute.size() ? unquoted(attribute.substr(mark + 1)) : "on");
  }
}

}  // namespace clconv::core
