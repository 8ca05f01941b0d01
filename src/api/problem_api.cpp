#include <span>

#include "api/boundary.hpp"
#include "problem/fields.hpp"
#include "problem/problem_text.hpp"
#include "problem/reals.hpp"
#include "problem/shapes.hpp"

using namespace clconv::core;

static_assert(CLCONV_FIELD_Y_ZERO + 1 == kFieldCount);
static_assert(CLCONV_REAL_IN_ACT_PARAM2 + 1 == kRealKeys.size());
static_assert(CLCONV_Y_ZERO + 1 == kCallerRoleCount);

clconv_status clconv_problem_create(const char* words, clconv_problem** problem) {
  return guarded([&] {
    clconv_problem*& made = cleared(problem, "problem");
    made = new clconv_problem{parse_problem(text_or_empty(words))};
  });
}

clconv_status clconv_problem_copy(const clconv_problem* problem, clconv_problem** copy) {
  return guarded([&] {
    clconv_problem*& made = cleared(copy, "copy");
    made = new clconv_problem(required(problem, "problem"));
  });
}

void clconv_problem_release(clconv_problem* problem) { delete problem; }

clconv_status clconv_problem_parse(clconv_problem* problem, const char* words) {
  return guarded([&] { apply_words(required(problem, "problem").problem, &required(words, "words")); });
}

clconv_status clconv_problem_set(clconv_problem* problem, clconv_field field, const int64_t* values, size_t count) {
  return guarded([&] {
    if (count > 0) required(values, "values");
    set_field(required(problem, "problem").problem, static_cast<Field>(number_of(field)), {values, count});
  });
}

clconv_status clconv_problem_set_real(clconv_problem* problem, clconv_real_field field, float value) {
  return guarded([&] { real_key_at(number_of(field)).set(required(problem, "problem").problem, value); });
}

clconv_status clconv_problem_set_act_param(clconv_problem* problem, float value) {
  return clconv_problem_set_real(problem, CLCONV_REAL_ACT_PARAM, value);
}

clconv_status clconv_problem_set_name(clconv_problem* problem, const char* name) {
  return guarded([&] { required(problem, "problem").problem.name = text_or_empty(name); });
}

clconv_status clconv_problem_get(const clconv_problem* problem, clconv_field field, int64_t values[CLCONV_MAX_AXES],
                                 size_t* count) {
  return guarded([&] {
    const auto found = get_field(required(problem, "problem").problem, static_cast<Field>(number_of(field)));
    std::copy(found.begin(), found.end(), &required(values, "values"));
    required(count, "count") = found.size();
  });
}

clconv_status clconv_problem_get_real(const clconv_problem* problem, clconv_real_field field, float* value) {
  return guarded(
      [&] { required(value, "value") = real_key_at(number_of(field)).get(required(problem, "problem").problem); });
}

clconv_status clconv_problem_get_act_param(const clconv_problem* problem, float* value) {
  return clconv_problem_get_real(problem, CLCONV_REAL_ACT_PARAM, value);
}

clconv_status clconv_problem_get_name(const clconv_problem* problem, char** name) {
  return guarded([&] {
    char*& text = cleared(name, "name");
    text = export_text(required(problem, "problem").problem.name);
  });
}

clconv_status clconv_problem_text(const clconv_problem* problem, char** words) {
  return guarded([&] {
    char*& text = cleared(words, "words");
    text = export_text(text_of(required(problem, "problem").problem));
  });
}

clconv_status clconv_problem_validate(const clconv_problem* problem) {
  return guarded([&] { validate(required(problem, "problem").problem); });
}

clconv_status clconv_problem_tensor(const clconv_problem* problem, clconv_role role, clconv_tensor_info* info) {
  return guarded([&] {
    const int number = number_of(role);
    if (number < 0 || number > CLCONV_Y_ZERO) fail(Status::invalid_argument, number, " is not a clconv_role");
    validate(required(problem, "problem").problem);
    clconv_tensor_info found = CLCONV_TENSOR_INFO_INIT;
    if (const std::optional<TensorShape> shape = shape_of(problem->problem, static_cast<Role>(number))) {
      found.used = 1;
      found.written = shape->written ? 1 : 0;
      found.type = static_cast<clconv_type>(shape->type);
      found.axes = static_cast<int>(shape->sizes.size());
      std::copy(shape->sizes.begin(), shape->sizes.end(), found.sizes);
      std::copy(shape->strides.begin(), shape->strides.end(), found.strides);
      found.bytes = static_cast<size_t>(shape->bytes);
    }
    write_info(info, found);
  });
}
