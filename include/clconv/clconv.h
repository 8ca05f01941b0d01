/* clconv: convolution for every OpenCL device. This is the C ABI; clconv.hpp wraps it for C++.
 *
 * Describe a layer as a problem, let an engine make a plan for it, and enqueue the plan as often as you like. Or record
 * a whole network as a sequence, and enqueue that.
 *
 * - A function that can fail returns a status, and clconv_last_error() then says why.
 * - Engines, plans and sequences may be used from many threads at once. A problem or a recording may be read by many,
 *   or changed by one.
 * - Handles may be released in any order, and releasing NULL does nothing.
 * - A struct that starts with `size` may grow in later releases: start from its _INIT macro. NULL options mean the
 *   defaults.
 */
#ifndef CLCONV_CLCONV_H
#define CLCONV_CLCONV_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#include <stddef.h>
#include <stdint.h>

#if defined(CLCONV_STATIC)
#define CLCONV_API
#elif !defined(_WIN32)
#define CLCONV_API __attribute__((visibility("default")))
#elif defined(CLCONV_BUILDING)
#define CLCONV_API __declspec(dllexport)
#else
#define CLCONV_API __declspec(dllimport)
#endif

#define CLCONV_VERSION_MAJOR 0
#define CLCONV_VERSION_MINOR 1
#define CLCONV_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status and text ---- */

typedef enum clconv_status {
  CLCONV_SUCCESS = 0,
  CLCONV_INVALID_ARGUMENT = 1, /* a null handle, a short or misaligned buffer, an unknown option */
  CLCONV_INVALID_PROBLEM = 2,
  CLCONV_UNSUPPORTED = 3, /* the forced kernel does not apply, or a bundle is newer or too large */
  CLCONV_BUILD_FAILED = 4,
  CLCONV_DEVICE_ERROR = 5, /* an OpenCL call failed, or there is no OpenCL loader, platform or device */
  CLCONV_OUT_OF_MEMORY = 6,
  CLCONV_FILE_ERROR = 7,
  CLCONV_INTERNAL_ERROR = 8
} clconv_status;

/* The version of the library that is loaded, such as "0.1.0". */
CLCONV_API const char* clconv_version(void);

/* Why this thread's last failing call failed. Valid until its next failing call. */
CLCONV_API const char* clconv_last_error(void);

/* Frees the UTF-8 text that a `char**` parameter received. */
CLCONV_API void clconv_text_release(char* text);

/* ---- Problems ---- */

typedef struct clconv_problem clconv_problem;

typedef enum clconv_pass { CLCONV_PASS_FWD, CLCONV_PASS_BWD_DATA, CLCONV_PASS_BWD_WEIGHTS } clconv_pass;
typedef enum clconv_type {
  CLCONV_TYPE_F32,
  CLCONV_TYPE_F16,
  CLCONV_TYPE_BF16,
  CLCONV_TYPE_I8,
  CLCONV_TYPE_I32,
  CLCONV_TYPE_U8
} clconv_type;
typedef enum clconv_layout { CLCONV_LAYOUT_NCHW, CLCONV_LAYOUT_NHWC, CLCONV_LAYOUT_CHWN } clconv_layout;
typedef enum clconv_filter_layout {
  CLCONV_FILTER_KCRS,
  CLCONV_FILTER_KRSC,
  CLCONV_FILTER_CRSK,
  CLCONV_FILTER_RSCK
} clconv_filter_layout;
typedef enum clconv_residual { CLCONV_RESIDUAL_NONE, CLCONV_RESIDUAL_PRE, CLCONV_RESIDUAL_POST } clconv_residual;
typedef enum clconv_activation {
  CLCONV_ACT_NONE,
  CLCONV_ACT_RELU,
  CLCONV_ACT_RELU6,
  CLCONV_ACT_LEAKY_RELU,
  CLCONV_ACT_PRELU,
  CLCONV_ACT_GELU,
  CLCONV_ACT_GELU_TANH,
  CLCONV_ACT_SILU,
  CLCONV_ACT_SIGMOID,
  CLCONV_ACT_TANH,
  CLCONV_ACT_HARDSWISH,
  CLCONV_ACT_HARDSIGMOID,
  CLCONV_ACT_MISH,
  CLCONV_ACT_SOFTPLUS,
  CLCONV_ACT_ELU,
  CLCONV_ACT_CLIP
} clconv_activation;
typedef enum clconv_math { CLCONV_MATH_DEFAULT, CLCONV_MATH_STRICT, CLCONV_MATH_TF32, CLCONV_MATH_BF16X3 } clconv_math;
typedef enum clconv_op { CLCONV_OP_CONV, CLCONV_OP_SHIFT } clconv_op;
typedef enum clconv_edge { CLCONV_EDGE_ZERO, CLCONV_EDGE_KEEP } clconv_edge;
typedef enum clconv_pad_mode {
  CLCONV_PAD_ZEROS,
  CLCONV_PAD_REFLECT,
  CLCONV_PAD_REPLICATE,
  CLCONV_PAD_CIRCULAR
} clconv_pad_mode;
typedef enum clconv_filter_zero {
  CLCONV_FILTER_ZERO_NONE,
  CLCONV_FILTER_ZERO_TENSOR, /* one zero point for all of w */
  CLCONV_FILTER_ZERO_CHANNEL /* one for each of the k channels */
} clconv_filter_zero;

/* The keys of the problem text that hold integers, flags (0 or 1) or one of the enums above. */
typedef enum clconv_field {
  CLCONV_FIELD_N,
  CLCONV_FIELD_C,
  CLCONV_FIELD_K,
  CLCONV_FIELD_GROUPS,
  CLCONV_FIELD_IN,
  CLCONV_FIELD_FILTER,
  CLCONV_FIELD_STRIDE,
  CLCONV_FIELD_DILATION,
  CLCONV_FIELD_UPSAMPLE,
  CLCONV_FIELD_PAD,
  CLCONV_FIELD_PAD_END,
  CLCONV_FIELD_TRANSPOSED,
  CLCONV_FIELD_OUTPUT_PAD,
  CLCONV_FIELD_OP,
  CLCONV_FIELD_EDGE,
  CLCONV_FIELD_PASS,
  CLCONV_FIELD_TYPE,
  CLCONV_FIELD_OUT_TYPE,
  CLCONV_FIELD_LAYOUT,
  CLCONV_FIELD_FILTER_LAYOUT,
  CLCONV_FIELD_X_STRIDES,
  CLCONV_FIELD_W_STRIDES,
  CLCONV_FIELD_Y_STRIDES,
  CLCONV_FIELD_RESIDUAL_STRIDES,
  CLCONV_FIELD_ALIGN,
  CLCONV_FIELD_BIAS,
  CLCONV_FIELD_BIAS_TYPE,
  CLCONV_FIELD_SCALES,
  CLCONV_FIELD_RESIDUAL,
  CLCONV_FIELD_ACT,
  CLCONV_FIELD_MATH,
  CLCONV_FIELD_DETERMINISTIC,
  CLCONV_FIELD_WORKSPACE_LIMIT,
  CLCONV_FIELD_WORK_GROUPS,
  CLCONV_FIELD_DYNAMIC,
  CLCONV_FIELD_CONSTANT_W,
  CLCONV_FIELD_PAD_MODE,
  CLCONV_FIELD_NEAREST,
  CLCONV_FIELD_PIXEL_SHUFFLE,
  CLCONV_FIELD_IN_AFFINE,
  CLCONV_FIELD_IN_ACT,
  CLCONV_FIELD_W_TYPE,
  CLCONV_FIELD_X_ZERO,
  CLCONV_FIELD_W_ZERO,
  CLCONV_FIELD_Y_ZERO
} clconv_field;

/* The keys that hold a real number. */
typedef enum clconv_real_field {
  CLCONV_REAL_ACT_PARAM,
  CLCONV_REAL_ACT_PARAM2,
  CLCONV_REAL_IN_ACT_PARAM,
  CLCONV_REAL_IN_ACT_PARAM2
} clconv_real_field;

/* What a tensor is to the layer. A gradient takes the role of its tensor: dy is CLCONV_Y, and dw is CLCONV_W. */
typedef enum clconv_role {
  CLCONV_X,
  CLCONV_W,
  CLCONV_Y,
  CLCONV_BIAS,
  CLCONV_SCALES,
  CLCONV_SLOPES, /* of act=prelu: an f32 per channel of the result */
  CLCONV_RESIDUAL,
  CLCONV_IN_SCALES, /* of in_affine=1: N x C of f32, as are the shifts */
  CLCONV_IN_SHIFTS,
  CLCONV_X_ZERO, /* each zero point has its tensor's type */
  CLCONV_W_ZERO,
  CLCONV_Y_ZERO
} clconv_role;

#define CLCONV_MAX_AXES 8

typedef struct clconv_tensor_info {
  size_t size;
  int used;    /* 0 if the problem has no such tensor */
  int written; /* 1 for the result and the bias gradient */
  clconv_type type;
  int axes;
  int64_t sizes[CLCONV_MAX_AXES];   /* N or K, then C, then the spatial axes, whatever the layout */
  int64_t strides[CLCONV_MAX_AXES]; /* in elements */
  size_t bytes;                     /* what the buffer must hold after the tensor's offset */
} clconv_tensor_info;
#define CLCONV_TENSOR_INFO_INIT {sizeof(clconv_tensor_info), 0, 0, CLCONV_TYPE_F32, 0, {0}, {0}, 0}

/* Makes a problem from words such as "n=8 c=64 k=64 in=56x56 filter=3x3 pad=1", or a blank one from NULL. A problem
 * may be incomplete or inconsistent until it is validated or planned. */
CLCONV_API clconv_status clconv_problem_create(const char* words, clconv_problem** problem);
CLCONV_API clconv_status clconv_problem_copy(const clconv_problem* problem, clconv_problem** copy);
CLCONV_API void clconv_problem_release(clconv_problem* problem);

/* Applies further words. If one is wrong, the problem stays as it was. */
CLCONV_API clconv_status clconv_problem_parse(clconv_problem* problem, const char* words);

/* Sets a field to one value, or to one per axis. A count of 0 restores the default. */
CLCONV_API clconv_status clconv_problem_set(clconv_problem* problem, clconv_field field, const int64_t* values,
                                            size_t count);
CLCONV_API clconv_status clconv_problem_set_real(clconv_problem* problem, clconv_real_field field, float value);
CLCONV_API clconv_status clconv_problem_set_act_param(clconv_problem* problem, float value);
CLCONV_API clconv_status clconv_problem_set_name(clconv_problem* problem, const char* name);

/* Reads a field as it was set; the count is 0 for one that is unset and whose default depends on others. */
CLCONV_API clconv_status clconv_problem_get(const clconv_problem* problem, clconv_field field,
                                            int64_t values[CLCONV_MAX_AXES], size_t* count);
CLCONV_API clconv_status clconv_problem_get_name(const clconv_problem* problem, char** name);

/* An unset one reads as its activation's default, which for an end of act=clip is infinite. */
CLCONV_API clconv_status clconv_problem_get_real(const clconv_problem* problem, clconv_real_field field, float* value);
CLCONV_API clconv_status clconv_problem_get_act_param(const clconv_problem* problem, float* value);

/* The problem as words that parse back to it. */
CLCONV_API clconv_status clconv_problem_text(const clconv_problem* problem, char** words);
CLCONV_API clconv_status clconv_problem_validate(const clconv_problem* problem);

/* The type, shape and size of one tensor: this is how to learn the output's shape. Needs no device. */
CLCONV_API clconv_status clconv_problem_tensor(const clconv_problem* problem, clconv_role role,
                                               clconv_tensor_info* info);

/* ---- Devices ---- */

/* The devices of all platforms. Sets `count` to how many there are, and fills in at most `capacity`. To find
 * none is no error, but to lack a usable OpenCL loader is. */
CLCONV_API clconv_status clconv_list_devices(cl_device_id* devices, size_t capacity, size_t* count);

/* `selector` is "gpu", "cpu", an index into that list or part of a name. NULL or "" gives the strongest GPU, or else
 * the CPU. Where there is no device, the status is CLCONV_DEVICE_ERROR, and the message says what is missing. */
CLCONV_API clconv_status clconv_find_device(const char* selector, cl_device_id* device);

/* The name of a card that clconv can choose kernels for in its absence, or NULL past the last one. */
CLCONV_API const char* clconv_target_name(size_t index);

/* ---- Engines ---- */

/* All that clconv knows and keeps about one device in one context. There is no global state besides. */
typedef struct clconv_engine clconv_engine;

typedef enum clconv_log_level { CLCONV_LOG_WARNING, CLCONV_LOG_INFO } clconv_log_level;

/* Called from any thread, until the engine and its last plan are released. It must not call clconv. */
typedef void (*clconv_log_callback)(clconv_log_level level, const char* line, void* user_data);

/* With a quick start, a plan whose kernels are in no cache runs on a general, slow program while they are compiled in
 * the background, and then takes them up. The last bits of its results may change at that moment. */
enum { CLCONV_START_FULL, CLCONV_START_QUICK };

typedef struct clconv_engine_options {
  size_t size;
  const char* cache_dir;      /* NULL: CLCONV_CACHE_DIR, or the platform's cache folder. "": nothing on disk */
  size_t cache_limit_bytes;   /* of compiled programs on disk; 0 for the default */
  const char* dump_dir;       /* every plan is dumped here. NULL: CLCONV_DUMP_DIR */
  const char* disabled_paths; /* vendor paths to avoid, separated by commas, or "all". NULL: CLCONV_DISABLE */
  const char* enabled_paths;  /* paths that are off unless named here, such as "clblast" */
  clconv_log_callback log;    /* NULL: standard error if CLCONV_LOG is set */
  void* log_user_data;
  int64_t start;         /* CLCONV_START_FULL or CLCONV_START_QUICK */
  const char* choose_as; /* for testing: the device runs what would be chosen for this named target. NULL: its own */
} clconv_engine_options;
#define CLCONV_ENGINE_OPTIONS_INIT {sizeof(clconv_engine_options), NULL, 0, NULL, NULL, NULL, NULL, NULL, 0, NULL}

/* The engine retains the context until it and its last plan are released. */
CLCONV_API clconv_status clconv_engine_create(cl_context context, cl_device_id device,
                                              const clconv_engine_options* options, clconv_engine** engine);

/* An engine for an absent card, such as "gfx942". Its plans can be explained and dumped, but not enqueued. */
CLCONV_API clconv_status clconv_engine_create_for_target(const char* target, const clconv_engine_options* options,
                                                         clconv_engine** engine);

/* During a quick start, the last release of the engine or its plans waits for at most one compilation. */
CLCONV_API void clconv_engine_release(clconv_engine* engine);

/* Whether the plans that have been made so far have their final kernels, as they always do after a full start. */
CLCONV_API clconv_status clconv_engine_start_is_over(const clconv_engine* engine, int* over);
CLCONV_API clconv_status clconv_engine_wait_for_start(const clconv_engine* engine);

/* The strings live as long as the engine. */
typedef struct clconv_engine_info {
  size_t size;
  const char* device;
  const char* platform;
  const char* driver;
  const char* architecture; /* such as "sm_90"; "" if the device is not recognised */
  int compute_units;
  size_t path_count;
  uint64_t programs_compiled; /* from source, so far */
  uint64_t programs_loaded;   /* from the disk cache or a bundle, so far */
} clconv_engine_info;
#define CLCONV_ENGINE_INFO_INIT {sizeof(clconv_engine_info), NULL, NULL, NULL, NULL, 0, 0, 0, 0}

CLCONV_API clconv_status clconv_engine_get_info(const clconv_engine* engine, clconv_engine_info* info);

/* A path is something beyond portable OpenCL that kernels may use, such as "nvidia-mma". The strings live as long as
 * the engine. */
typedef struct clconv_path_info {
  size_t size;
  const char* name;
  int present;        /* the device has it */
  int usable;         /* and it is switched on, and has failed no probe */
  const char* reason; /* why not, or "" */
} clconv_path_info;
#define CLCONV_PATH_INFO_INIT {sizeof(clconv_path_info), NULL, 0, 0, NULL}

CLCONV_API clconv_status clconv_engine_get_path(const clconv_engine* engine, size_t index, clconv_path_info* info);

/* Runs every path that the device has against the reference, and writes a report fit to attach to a bug. */
CLCONV_API clconv_status clconv_engine_selftest(clconv_engine* engine, int* passed, char** report);

/* ---- Plans ---- */

/* A problem with its kernels chosen and compiled. */
typedef struct clconv_plan clconv_plan;

typedef struct clconv_plan_options {
  size_t size;
  const char* kernel;    /* forces a kernel id, or the best id that begins so, such as "igemm" or "igemm/mma" */
  const int32_t* shifts; /* of op=shift: dh and dw for each channel, copied. NULL: each position in turn */
  size_t shift_count;    /* 2 * c */
  const char* from_dump; /* a folder that clconv_plan_dump wrote: its sources and launches run, edited or not */
} clconv_plan_options;
#define CLCONV_PLAN_OPTIONS_INIT {sizeof(clconv_plan_options), NULL, NULL, 0, NULL}

CLCONV_API clconv_status clconv_plan_create(clconv_engine* engine, const clconv_problem* problem,
                                            const clconv_plan_options* options, clconv_plan** plan);

/* The same layer at another batch and image size. With dynamic=1 this never compiles, and fails for no valid size.
 * A prepared filter is kept if it suits the new size, as it always does with dynamic=1. */
CLCONV_API clconv_status clconv_plan_resized(const clconv_plan* plan, int64_t n, const int64_t* in, size_t rank,
                                             clconv_plan** resized);

/* For constant_w=1. Enqueues the work that writes the filter to `buffer` in the form that the kernels read, and gives a
 * plan that retains `buffer` and is enqueued without w. Once that work has ended, w is not read again, and `buffer`
 * must not change. `w_offset` is in elements, and `offset` in bytes, a multiple of CLCONV_WORKSPACE_ALIGNMENT. The
 * events are as in clconv_plan_enqueue: on another queue, or one that is out of order, the first call must wait for
 * `event`. */
CLCONV_API clconv_status clconv_plan_prepared(const clconv_plan* plan, cl_command_queue queue, cl_mem w,
                                              size_t w_offset, cl_mem buffer, size_t offset, cl_uint wait_count,
                                              const cl_event* wait_list, cl_event* event, clconv_plan** prepared);

/* Work that was enqueued goes on. */
CLCONV_API void clconv_plan_release(clconv_plan* plan);

typedef enum clconv_origin { CLCONV_ORIGIN_MODELLED, CLCONV_ORIGIN_TUNED, CLCONV_ORIGIN_FORCED } clconv_origin;

/* The pointers live as long as the plan. */
typedef struct clconv_plan_info {
  size_t size;
  const clconv_problem* problem;
  const char* kernel;
  clconv_origin origin;
  size_t workspace_bytes;
  size_t launches;
  int is_prepared;
  size_t prepared_w_bytes; /* that clconv_plan_prepared writes; 0 without constant_w=1 */
} clconv_plan_info;
#define CLCONV_PLAN_INFO_INIT {sizeof(clconv_plan_info), NULL, NULL, CLCONV_ORIGIN_MODELLED, 0, 0, 0, 0}

CLCONV_API clconv_status clconv_plan_get_info(const clconv_plan* plan, clconv_plan_info* info);

/* Writes the plan's sources, build logs, binaries and manifest to a subfolder of `dir`, and gives its path in
 * `folder` unless that is NULL. If files of an earlier dump there were edited, it writes nothing and fails. */
CLCONV_API clconv_status clconv_plan_dump(const clconv_plan* plan, const char* dir, char** folder);

/* The same, but it overwrites edits. */
CLCONV_API clconv_status clconv_plan_force_dump(const clconv_plan* plan, const char* dir, char** folder);

typedef struct clconv_tensor {
  clconv_role role;
  cl_mem buffer; /* may be NULL for a tensor with no elements */
  size_t offset; /* in elements */
} clconv_tensor;

/* result = act(alpha * scale * sum + bias + pre residual) + post residual + beta * result */
typedef struct clconv_enqueue_options {
  size_t size;
  float alpha;
  float beta;              /* with 0, the result is not read */
  size_t workspace_offset; /* in bytes, a multiple of CLCONV_WORKSPACE_ALIGNMENT */
} clconv_enqueue_options;
#define CLCONV_ENQUEUE_OPTIONS_INIT {sizeof(clconv_enqueue_options), 1.0f, 0.0f, 0}
#define CLCONV_WORKSPACE_ALIGNMENT 128

/* Starts the work after the events in `wait_list`; `event`, unless NULL, receives one that covers all of it. This
 * never compiles, allocates device memory or waits for the device. Calls that may overlap need a workspace each,
 * which may be NULL where the plan asks for 0 bytes. */
CLCONV_API clconv_status clconv_plan_enqueue(const clconv_plan* plan, cl_command_queue queue,
                                             const clconv_tensor* tensors, size_t tensor_count, cl_mem workspace,
                                             const clconv_enqueue_options* options, cl_uint wait_count,
                                             const cl_event* wait_list, cl_event* event);

/* clWaitForEvents and clReleaseEvent, for a program that does not link OpenCL. Both do nothing with NULL. */
CLCONV_API clconv_status clconv_event_wait(cl_event event);
CLCONV_API void clconv_event_release(cl_event event);

/* ---- Sequences ---- */

/* A list of calls, such as the layers of a network, from which sequences are made. One thread may add to it at a
 * time. */
typedef struct clconv_recording clconv_recording;

CLCONV_API clconv_status clconv_recording_create(clconv_engine* engine, clconv_recording** recording);
CLCONV_API void clconv_recording_release(clconv_recording* recording);

typedef struct clconv_call_options {
  size_t size;
  float alpha; /* as in clconv_enqueue_options */
  float beta;
  const clconv_plan_options* plan; /* its kernel may also be "chain", or the id of a link */
} clconv_call_options;
#define CLCONV_CALL_OPTIONS_INIT {sizeof(clconv_call_options), 1.0f, 0.0f, NULL}

/* Appends a call; they are numbered from 0. The problem and the tensors are checked here, and the buffers retained. A
 * call that fails is not added. One with no tensors gets them later, from clconv_sequence_rebound. */
CLCONV_API clconv_status clconv_recording_add(clconv_recording* recording, const clconv_problem* problem,
                                              const clconv_tensor* tensors, size_t tensor_count,
                                              const clconv_call_options* options);

/* Recorded calls with their kernels chosen and compiled. Its result is that of the calls in order, and where the device
 * allows it, small ones share a launch. It never changes, and retains its buffers. */
typedef struct clconv_sequence clconv_sequence;

typedef struct clconv_sequence_options {
  size_t size;
  const char* from_dump; /* a folder that clconv_sequence_dump wrote for the same calls: its sources run */
} clconv_sequence_options;
#define CLCONV_SEQUENCE_OPTIONS_INIT {sizeof(clconv_sequence_options), NULL}

CLCONV_API clconv_status clconv_sequence_create(const clconv_recording* recording,
                                                const clconv_sequence_options* options, clconv_sequence** sequence);

typedef struct clconv_rebinding {
  size_t call;
  clconv_tensor tensor; /* in place of that call's tensor of the same role */
} clconv_rebinding;

/* The same sequence on other buffers or offsets. This never plans or compiles. */
CLCONV_API clconv_status clconv_sequence_rebound(const clconv_sequence* sequence, const clconv_rebinding* changes,
                                                 size_t change_count, clconv_sequence** rebound);

/* As clconv_plan_prepared, for the filters of all calls with constant_w=1, which share `buffer`. Those calls must have
 * their tensors. The new sequence does not retain their w, and cannot be given another. */
CLCONV_API clconv_status clconv_sequence_prepared(const clconv_sequence* sequence, cl_command_queue queue,
                                                  cl_mem buffer, size_t offset, cl_uint wait_count,
                                                  const cl_event* wait_list, cl_event* event,
                                                  clconv_sequence** prepared);

/* Work that was enqueued goes on. */
CLCONV_API void clconv_sequence_release(clconv_sequence* sequence);

typedef struct clconv_sequence_info {
  size_t size;
  size_t calls;
  size_t launches;
  size_t workspace_bytes;
  size_t prepared_w_bytes; /* that clconv_sequence_prepared writes; 0 if no call has constant_w=1 */
} clconv_sequence_info;
#define CLCONV_SEQUENCE_INFO_INIT {sizeof(clconv_sequence_info), 0, 0, 0, 0}

CLCONV_API clconv_status clconv_sequence_get_info(const clconv_sequence* sequence, clconv_sequence_info* info);

/* The strings live as long as the sequence. */
typedef struct clconv_call_info {
  size_t size;
  const char* kernel;
  size_t first_launch; /* counted from 0; the calls of a chain have the same one */
  size_t launches;
  int chained;
  const char* chain_refusal; /* why no chain can take the call, or "" */
  double modelled_us;
  size_t reused_copies; /* repacked operands that an earlier call has left for it; modelled_us still counts them */
} clconv_call_info;
#define CLCONV_CALL_INFO_INIT {sizeof(clconv_call_info), NULL, 0, 0, 0, NULL, 0, 0}

CLCONV_API clconv_status clconv_sequence_get_call(const clconv_sequence* sequence, size_t index,
                                                  clconv_call_info* info);

/* As clconv_plan_dump. Its subfolder holds one for each plan, the programs of the chains, and a list of the launches.
 */
CLCONV_API clconv_status clconv_sequence_dump(const clconv_sequence* sequence, const char* dir, char** folder);

/* The same, but it overwrites edits. */
CLCONV_API clconv_status clconv_sequence_force_dump(const clconv_sequence* sequence, const char* dir, char** folder);

/* As clconv_plan_enqueue, for all the calls. Runs that may overlap need a workspace each. */
CLCONV_API clconv_status clconv_sequence_enqueue(const clconv_sequence* sequence, cl_command_queue queue,
                                                 cl_mem workspace, size_t workspace_offset, cl_uint wait_count,
                                                 const cl_event* wait_list, cl_event* event);

/* ---- Why a kernel is chosen ---- */

typedef struct clconv_explanation clconv_explanation;

/* Its pointers, and those of its candidates, live as long as the explanation. */
typedef struct clconv_explanation_info {
  size_t size;
  clconv_origin origin;   /* of the first candidate, which is the one that a plan takes */
  size_t candidate_count; /* best first */
  size_t refusal_count;
  const char* const* refusals; /* each "algorithm: reason" */
  double flops;                /* two for each product of the plain sums */
  double bytes;                /* of one pass over the tensors */
  double roofline_us;          /* the longer of the two at the device's nominal rates */
} clconv_explanation_info;
#define CLCONV_EXPLANATION_INFO_INIT {sizeof(clconv_explanation_info), CLCONV_ORIGIN_MODELLED, 0, 0, NULL, 0, 0, 0}

typedef struct clconv_candidate_info {
  size_t size;
  const char* kernel;
  double modelled_us;
  size_t workspace_bytes;
} clconv_candidate_info;
#define CLCONV_CANDIDATE_INFO_INIT {sizeof(clconv_candidate_info), NULL, 0, 0}

/* With a `kernel` in the options, only the candidates that it names are listed. */
CLCONV_API clconv_status clconv_explain(clconv_engine* engine, const clconv_problem* problem,
                                        const clconv_plan_options* options, clconv_explanation** explanation);
CLCONV_API clconv_status clconv_explanation_get_info(const clconv_explanation* explanation,
                                                     clconv_explanation_info* info);
CLCONV_API clconv_status clconv_explanation_get_candidate(const clconv_explanation* explanation, size_t index,
                                                          clconv_candidate_info* info);
CLCONV_API void clconv_explanation_release(clconv_explanation* explanation);

/* ---- Tuning ---- */

/* Valid during the callback. */
typedef struct clconv_tune_progress {
  size_t size;
  const char* kernel;  /* the candidate that was just tried */
  double measured_us;  /* 0 if it failed */
  const char* failure; /* why, or "" */
  const char* best_kernel;
  double best_us;
  size_t tried; /* in this call and earlier ones */
  size_t candidates;
} clconv_tune_progress;

/* Return 0 to go on, or anything else to stop and keep what has been found. */
typedef int (*clconv_tune_callback)(const clconv_tune_progress* progress, void* user_data);

typedef struct clconv_tune_options {
  size_t size;
  clconv_tune_callback progress;
  void* progress_user_data;
  size_t top; /* only so many of the cost model's first candidates; 0 for all */
  double seconds;
} clconv_tune_options;
#define CLCONV_TUNE_OPTIONS_INIT {sizeof(clconv_tune_options), NULL, NULL, 0, 2.0}

/* Measures candidates on a queue and buffers of its own, and stores the fastest correct one for later plans. A second
 * call goes on where the first stopped. */
CLCONV_API clconv_status clconv_tune(clconv_engine* engine, const clconv_problem* problem,
                                     const clconv_tune_options* options);

/* The tuning store as text that an application can ship, and the way back in. `imported` may be NULL. Here and in
 * clconv_tune, results that cannot be written to the cache folder give CLCONV_FILE_ERROR, but serve this engine. */
CLCONV_API clconv_status clconv_tuning_export(const clconv_engine* engine, char** text);
CLCONV_API clconv_status clconv_tuning_import(clconv_engine* engine, const char* text, size_t* imported);

/* A bundle is an engine's compiled programs, the verdicts of its probes and its tuning, as one block of bytes. Bundles
 * of several devices may be joined end to end. The export waits for the end of a quick start. */
CLCONV_API clconv_status clconv_bundle_export(const clconv_engine* engine, void** bytes, size_t* size);
CLCONV_API void clconv_bundle_release(void* bytes);

typedef struct clconv_bundle_info {
  size_t size;
  size_t programs; /* that were taken, as are the next two */
  size_t verdicts;
  size_t tuned_problems;
  size_t passed_over; /* of all three kinds: for another device, driver or release of clconv */
} clconv_bundle_info;
#define CLCONV_BUNDLE_INFO_INIT {sizeof(clconv_bundle_info), 0, 0, 0, 0}

/* Copies what is for this engine into its memory, for later plans. A bundle is code: take it only from a trusted place.
 * One that is damaged or cut is CLCONV_INVALID_ARGUMENT, one that is newer or too large is CLCONV_UNSUPPORTED, and
 * neither changes anything. `info` may be NULL. */
CLCONV_API clconv_status clconv_bundle_import(clconv_engine* engine, const void* bytes, size_t size,
                                              clconv_bundle_info* info);

#ifdef __cplusplus
}
#endif

#endif /* CLCONV_CLCONV_H */
