#include "cli/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <istream>
#include <limits>
#include <optional>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "cli/console.hpp"
#include "formats/input_file.hpp"
#include "reference/convert.hpp"

namespace clconv::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLongestHeader = size_t{1} << 16U;
constexpr size_t kMostAxes = 64;  // as in NumPy
constexpr char kHostOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr char kForeignOrder = kHostOrder == '<' ? '>' : '<';

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... reason) {
  core::fail(core::Status::file_error, reason...);
}

/// Takes tokens from the header, which is a Python dictionary of strings, booleans and tuples of integers.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged(token);
  }

  /// Calls `read_item` for each item up to `close`. A comma may follow the last.
  template <typename ReadItem>
  void sequence(std::string_view open, std::string_view close, ReadItem read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (accept(",")) continue;
      expect(close);
      break;
    }
  }

  std::string_view string() {
    if (!accept("'") && !accept("\"")) damaged("a string");
    const std::string_view text = take(rest_.find_first_of("'\""));
    take(1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  int64_t size() {
    skip_space();
    const std::optional<int64_t> value = core::parse_integer(take(rest_.find_first_not_of("0123456789")));
    if (!value) damaged("a size from 0 to 2^63");
    accept("L");  // as Python 2 wrote them
    return *value;
  }

  [[noreturn]] void damaged(std::string_view wanted) const {
    refuse("the header is damaged: expected ", wanted, " before \"", printable(rest_.substr(0, 16)),
           "\"; save the array again with numpy.save");
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  void skip_space() { take(rest_.find_first_not_of(" \t\r\n")); }

  std::string_view rest_;
};

struct Header {
  std::optional<std::string> descr;
  std::optional<bool> fortran_order;
  std::optional<std::vector<int64_t>> shape;
};

Header parse_header(std::string_view text) {
  Header header;
  HeaderReader reader(text);
  reader.sequence("{", "}", [&] {
    const std::string_view key = reader.string();
    reader.expect(":");
    if (key == "descr") {
      if (reader.accept("[")) refuse("the array holds records; save one field of it");
      header.descr = reader.string();
    } else if (key == "fortran_order") {
      header.fortran_order = reader.boolean();
    } else if (key == "shape") {
      std::vector<int64_t>& shape = header.shape.emplace();
      reader.sequence("(", ")", [&] { shape.push_back(reader.size()); });
    } else {
      reader.damaged("descr, fortran_order or shape");
    }
  });
  return header;
}

std::string read_exactly(std::istream& stream, size_t count, std::string_view part) {
  // Where the stream can tell its length, a short one is refused unread.
  size_t available = count;
  if (const std::streampos here = stream.tellg(); here >= 0 && stream.seekg(0, std::ios::end)) {
    available = static_cast<size_t>(stream.tellg() - here);
    stream.seekg(here);
  }
  std::string bytes;
  if (available >= count) {
    bytes = core::read_up_to(stream, count);
    available = bytes.size();
  }
  if (available < count) {
    refuse("the file is truncated: its ", part, " needs ", count, " bytes and has ", available,
           "; save or copy it again");
  }
  return bytes;
}

std::string read_header_text(std::istream& stream) {
  const std::string magic = core::read_up_to(stream, kMagic.size());
  if (magic.starts_with("PK")) refuse("this is an .npz or zip archive; save each array by itself with numpy.save");
  if (magic != kMagic) refuse("this is not a .npy file; save the array with numpy.save");
  const int version = static_cast<unsigned char>(read_exactly(stream, 2, "version")[0]);
  if (version < 1 || version > 3) refuse("the file has version ", version, " of the format; save it as version 1 to 3");

  const std::string little_endian = read_exactly(stream, version == 1 ? 2 : 4, "header length");
  size_t length = 0;
  for (size_t i = 0; i < little_endian.size(); ++i) {
    length |= size_t{static_cast<unsigned char>(little_endian[i])} << (8 * i);
  }
  if (length > kLongestHeader) refuse("the header claims ", length, " bytes, and the limit is ", kLongestHeader);
  return read_exactly(stream, length, "header");
}

void set_dtype(NpyArray& array, std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const std::string long_double = core::concat('f', sizeof(long double));
  const std::vector<std::string_view> known = core::split("b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8", ' ');
  if (code != long_double && std::ranges::find(known, code) == known.end()) {
    refuse("the dtype '", printable(descr.substr(0, 32)), "' is not a real number; convert with astype(numpy.float32)");
  }
  array.kind = code[0];
  array.item_bytes = static_cast<size_t>(core::parse_integer(code.substr(1)).value_or(0));
}

size_t data_bytes(const NpyArray& array) {
  if (array.shape.size() > kMostAxes) refuse("the shape has ", array.shape.size(), " axes; the limit is ", kMostAxes);
  // Empty axes count as 1 here, so that no stride can overflow either.
  auto bytes = static_cast<int64_t>(array.item_bytes);
  for (const int64_t size : array.shape) {
    if (size > std::numeric_limits<ptrdiff_t>::max() / bytes) {
      refuse("the shape ", shape_text(array.shape), " overflows; the header is damaged");
    }
    bytes *= std::max<int64_t>(size, 1);
  }
  return std::ranges::count(array.shape, 0) > 0 ? 0 : static_cast<size_t>(bytes);
}

template <typename T>
T load(const char* item) {
  T value;
  std::memcpy(&value, item, sizeof(T));
  return value;
}

template <typename Signed>
double load_integer(char kind, const char* item) {
  return kind == 'i' ? static_cast<double>(load<Signed>(item))
                     : static_cast<double>(load<std::make_unsigned_t<Signed>>(item));
}

char kind_of(core::Type type) {
  if (type == core::Type::u8) return 'u';
  return core::is_integer(type) ? 'i' : 'f';
}

}  // namespace

core::Type NpyArray::stored_type(core::Type type) { return type == core::Type::bf16 ? core::Type::f32 : type; }

NpyArray NpyArray::zeros(core::Type type, std::vector<int64_t> shape) {
  NpyArray array;
  array.kind = kind_of(type);
  array.item_bytes = static_cast<size_t>(core::bytes_of(stored_type(type)));
  array.shape = std::move(shape);
  array.data.resize(data_bytes(array));
  return array;
}

bool NpyArray::holds(core::Type type) const {
  return type == stored_type(type) && kind == kind_of(type) && item_bytes == static_cast<size_t>(core::bytes_of(type));
}

std::vector<int64_t> NpyArray::strides() const {
  std::vector<int64_t> all(shape.size());
  int64_t stride = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = fortran_order ? i : shape.size() - 1 - i;
    all[axis] = stride;
    stride *= shape[axis];
  }
  return all;
}

double NpyArray::at(int64_t offset) const {
  const char* item = &data[static_cast<size_t>(offset) * item_bytes];
  const bool is_real = kind == 'f';
  switch (item_bytes) {
    case 1: return load_integer<int8_t>(kind, item);
    case 2: return is_real ? core::from_f16(load<uint16_t>(item)) : load_integer<int16_t>(kind, item);
    case 4: return is_real ? load<float>(item) : load_integer<int32_t>(kind, item);
    case 8: return is_real ? load<double>(item) : load_integer<int64_t>(kind, item);
    default: return static_cast<double>(load<long double>(item));
  }
}

NpyArray read_npy(std::istream& stream) {
  const Header header = parse_header(read_header_text(stream));
  if (!header.descr || !header.fortran_order || !header.shape) {
    refuse("the header lacks descr, fortran_order or shape; save the array again with numpy.save");
  }
  NpyArray array;
  set_dtype(array, *header.descr);
  array.fortran_order = *header.fortran_order;
  array.shape = *header.shape;
  array.data = read_exactly(stream, data_bytes(array), "shape " + shape_text(array.shape));
  if (stream.peek() != std::istream::traits_type::eof()) {
    refuse("more follows the ", array.data.size(), " bytes of shape ", shape_text(array.shape), " and dtype '",
           *header.descr, "': the header is wrong, or the file holds several arrays");
  }
  if (header.descr->starts_with(kForeignOrder)) {
    for (size_t start = 0; start < array.data.size(); start += array.item_bytes) {
      std::ranges::reverse(std::span(array.data).subspan(start, array.item_bytes));
    }
  }
  return array;
}

std::string npy_bytes(const NpyArray& array) {
  constexpr int64_t kPreamble = kMagic.size() + 4;
  constexpr int64_t kDataAlignment = 64;
  std::string header = core::concat("{'descr': '", array.item_bytes == 1 ? '|' : kHostOrder, array.kind,
                                    array.item_bytes, "', 'fortran_order': ", array.fortran_order ? "True" : "False",
                                    ", 'shape': ", shape_text(array.shape), ", }");
  const int64_t length = core::round_up(kPreamble + std::ssize(header) + 1, kDataAlignment) - kPreamble;
  header.resize(static_cast<size_t>(length - 1), ' ');
  return core::concat(kMagic, '\1', '\0', static_cast<char>(length % 256), static_cast<char>(length / 256), header,
                      '\n', array.data);
}

std::string shape_text(std::span<const int64_t> shape) {
  return core::concat('(', core::join(shape, ", "), shape.size() == 1 ? ",)" : ")");
}

}  // namespace clconv::cli
