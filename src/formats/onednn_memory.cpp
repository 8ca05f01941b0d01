#include "formats/onednn_memory.hpp"

#include <algorithm>
#include <string>

#include "formats/foreign.hpp"

namespace clconv::core {
namespace {

// A tag lists axes from the slowest to the fastest, by their names or by their places. An x stands for the rest.
constexpr std::string_view kImageNames = "ncdhw";
constexpr std::string_view kFilterNames = "goidhw";
constexpr std::string_view kPlaces = "abcdef";

std::string_view alphabet_of(std::string_view tag) {
  if (contains(tag, "n")) return kImageNames;
  return contains(tag, "o") ? kFilterNames : kPlaces;
}

/// Turns "nhwc" into "acdb".
std::string by_places(std::string_view tag) {
  std::string places(tag);
  char place = 'a';
  for (const char name : alphabet_of(tag)) {
    if (contains(tag, {&name, 1})) places[tag.find(name)] = place++;
  }
  return places;
}

/// The tag for a tensor of these axes, whose spatial ones come after `leading` others.
AxisOrder order_in_rank(std::string_view tag, size_t leading, size_t spatial) {
  const std::string_view axes = kPlaces.substr(0, leading + spatial);
  std::string places = by_places(tag);
  if (!contains(places, "x") && places.size() != axes.size() && places.size() > leading) {
    // A list often keeps one tag for layers of every rank.
    places = replace_all(places, kPlaces.substr(leading, places.size() - leading), axes.substr(leading));
  }
  places = replace_all(places, "x", axes.substr(std::min(places.size() - 1, axes.size())));
  if (!std::ranges::is_permutation(places, axes)) {
    reject_problem("the tag ", excerpt(tag), " does not fit a tensor of ", axes.size(), " axes: give one that does");
  }
  AxisOrder order;
  for (const char place : places) order.push_back(place - 'a');
  return order;
}

/// Where oneDNN's filter has the two channel axes of ours, if its first axis is the groups.
struct GroupedAxes {
  explicit GroupedAxes(const Descriptor& descriptor)
      : groups(descriptor.groups.value_or(1)),
        members((descriptor.transposed ? descriptor.in_channels : descriptor.out_channels) / groups),
        others((descriptor.transposed ? descriptor.out_channels : descriptor.in_channels) / groups),
        member_axis(descriptor.transposed ? 2 : 1),
        other_axis(descriptor.transposed ? 1 : 2) {}

  /// Our first axis runs over the groups and their members, so it needs one stride for both.
  int first_axis(bool members_fill_groups, std::string_view layout) const {
    if (members == 1 && groups > 1) return 0;
    if (groups == 1 || members_fill_groups) return member_axis;
    reject_problem("the filter's layout ", excerpt(layout), " is not supported: it parts the groups from their ",
                   member_axis == 1 ? "output" : "input", " channels");
  }

  int64_t groups, members, others;  // the last two are one group's channels on each axis
  int member_axis, other_axis;
};

bool has_group_axis(std::string_view tag, const Descriptor& descriptor) {
  if (alphabet_of(tag) == kFilterNames) return contains(tag, "g");
  if (contains(tag, "x")) return descriptor.groups.has_value();
  return descriptor.groups > 1 || (descriptor.groups && tag.size() == descriptor.axes.size() + 3);
}

AxisOrder filter_order(std::string_view tag, const Descriptor& descriptor) {
  const bool grouped = has_group_axis(tag, descriptor);
  if (!grouped && descriptor.groups > 1) {
    reject_problem("the filter's tag ", excerpt(tag), " has no axis for the groups: give one with g, such as goihw");
  }
  AxisOrder theirs = order_in_rank(tag, grouped ? 3 : 2, descriptor.axes.size());
  if (!grouped) {
    for (int& axis : theirs) ++axis;
  }
  const GroupedAxes axes(descriptor);
  const auto holds = [&](const AxisOrder& run) { return !std::ranges::search(theirs, run).empty(); };
  const bool members_fill_groups =
      holds({0, axes.member_axis}) || (axes.others == 1 && holds({0, axes.other_axis, axes.member_axis}));
  const int first_axis = axes.first_axis(members_fill_groups, tag);

  AxisOrder ours;
  for (const int axis : theirs) {
    if (axis == first_axis) ours.push_back(0);
    if (axis == axes.other_axis) ours.push_back(1);
    if (axis > 2) ours.push_back(axis - 1);
  }
  return ours;
}

}  // namespace

Type onednn_type(std::string_view option, std::string_view name) {
  return meaning_of<Type>(option, name,
                          {{"f32", Type::f32},
                           {"f16", Type::f16},
                           {"bf16", Type::bf16},
                           {"s8", Type::i8},
                           {"u8", Type::u8},
                           {"s32", Type::i32}});
}

bool is_blocked(std::string_view tag) { return tag.find_first_of("0123456789") != std::string_view::npos; }

void check_tag(std::string_view option, std::string_view tag) {
  if (tag == "any") return;
  const std::string_view alphabet = alphabet_of(tag);
  const auto is_axis = [&](char letter) {
    const bool known = contains(alphabet, {&letter, 1}) || (letter == 'x' && alphabet == kPlaces);
    return known && std::ranges::count(tag, letter) == 1;
  };
  if (tag.size() > 2 && std::ranges::all_of(tag, is_axis)) return;
  reject_problem(option, ' ', excerpt(tag), " is not supported: ", is_blocked(tag) ? "it is a blocked layout; " : "",
                 "use any, or a plain tag such as abx, acdb or hwio");
}

std::optional<AxisOrder> order_of_tag(std::string_view tag, const Descriptor& descriptor, Role role) {
  if (tag == "any") return std::nullopt;
  return role == Role::w ? filter_order(tag, descriptor) : order_in_rank(tag, 2, descriptor.axes.size());
}

std::vector<int64_t> parse_strides(std::string_view text) {
  std::vector<int64_t> strides;
  if (text.empty()) return strides;
  for (const std::string_view piece : split(text, 'x')) {
    const std::optional<int64_t> stride = parse_integer(piece);
    if (!stride) reject_problem("strides cannot be ", excerpt(text), ": give whole numbers joined by x");
    strides.push_back(*stride);
  }
  return strides;
}

std::vector<int64_t> filter_strides(std::vector<int64_t> strides, const Descriptor& descriptor) {
  if (strides.empty()) return strides;
  const std::string text = join(strides, "x");
  const size_t count = descriptor.axes.size() + (descriptor.groups ? 3 : 2);
  if (strides.size() != count) reject_problem("the filter's strides cannot be ", excerpt(text), ": give ", count);
  if (!descriptor.groups) strides.insert(strides.begin(), 0);

  const GroupedAxes axes(descriptor);
  const bool members_fill_groups =
      axes.members > 0 && strides[0] % axes.members == 0 && strides[0] / axes.members == strides[axes.member_axis];
  std::vector<int64_t> ours = {strides[axes.first_axis(members_fill_groups, text)], strides[axes.other_axis]};
  ours.insert(ours.end(), strides.begin() + 3, strides.end());
  return ours;
}

}  // namespace clconv::core
