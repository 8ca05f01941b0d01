#include "api/boundary.hpp"

#include <array>
#include <new>

namespace clconv::core {
namespace {

// Plain bytes: with no destructor, it outlasts static objects and does not keep the library from unloading.
thread_local std::array<char, 8192> last_error{};

clconv_status keep(clconv_status status, std::string_view message) {
  size_t length = std::min(message.size(), last_error.size() - 1);
  const auto splits_letter = [&] { return (static_cast<unsigned char>(message[length]) & 0xC0U) == 0x80U; };
  while (length > 0 && length < message.size() && splits_letter()) --length;
  last_error[message.copy(last_error.data(), length)] = '\0';
  return status;
}

size_t size_tag(const void* tagged) {
  size_t size = 0;
  std::memcpy(&size, tagged, sizeof size);
  return size;
}

}  // namespace

clconv_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return keep(static_cast<clconv_status>(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return keep(CLCONV_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return keep(CLCONV_INTERNAL_ERROR, error.what());
  } catch (...) {
    return keep(CLCONV_INTERNAL_ERROR, "a callback or the driver threw an unknown exception");
  }
}

char* export_text(std::string_view text) {
  char* copy = new char[text.size() + 1];
  copy[text.copy(copy, text.size())] = '\0';
  return copy;
}

size_t common_size(const void* tagged, size_t known, std::string_view name) {
  constexpr size_t kLargest = 4096;
  const size_t size = size_tag(tagged);
  if (size < sizeof(size_t) || size > kLargest || size % alignof(size_t) != 0) {
    fail(Status::invalid_argument, name, ".size is ", size, ": start the struct from its _INIT macro");
  }
  return std::min(size, known);
}

void refuse_unknown_options(const void* tagged, size_t known) {
  const std::string_view bytes(static_cast<const char*>(tagged), size_tag(tagged));
  if (bytes.find_first_not_of('\0', known) != std::string_view::npos) {
    fail(Status::invalid_argument, "an option is set that clconv ", clconv_version(), " lacks: use a newer library");
  }
}

}  // namespace clconv::core

#define SPELL(number) #number
#define VERSION_TEXT(major, minor, patch) SPELL(major) "." SPELL(minor) "." SPELL(patch)

const char* clconv_version(void) {
  return VERSION_TEXT(CLCONV_VERSION_MAJOR, CLCONV_VERSION_MINOR, CLCONV_VERSION_PATCH);
}

const char* clconv_last_error(void) { return clconv::core::last_error.data(); }

void clconv_text_release(char* text) { delete[] text; }  // NOLINT(readability-non-const-parameter)
