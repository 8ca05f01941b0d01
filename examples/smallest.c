/* The smallest clconv program: sums each 3x3 window of a 4x4 image, and prints "54 63 90 99". */
#include <clconv/clconv.h>
#include <stdio.h>
#include <stdlib.h>

static void check(clconv_status status) {
  if (status == CLCONV_SUCCESS) return;
  fprintf(stderr, "%s\n", clconv_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  float x[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  float w[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
  float y[4];

  /* The context, the queue and the buffers are yours. clconv refuses any that could not be made. */
  cl_device_id device;
  check(clconv_find_device(NULL, &device));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  const clconv_tensor tensors[3] = {
      {CLCONV_X, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL), 0},
      {CLCONV_W, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof w, w, NULL), 0},
      {CLCONV_Y, clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof y, NULL, NULL), 0},
  };

  clconv_engine* engine;
  clconv_problem* problem;
  clconv_plan* plan;
  check(clconv_engine_create(context, device, NULL, &engine));
  check(clconv_problem_create("c=1 k=1 in=4x4 filter=3x3 workspace_limit=0", &problem));
  check(clconv_plan_create(engine, problem, NULL, &plan));
  check(clconv_plan_enqueue(plan, queue, tensors, 3, NULL, NULL, 0, NULL, NULL));

  const cl_int code = clEnqueueReadBuffer(queue, tensors[2].buffer, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL);
  if (code == CL_SUCCESS) printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);

  clconv_plan_release(plan);
  clconv_problem_release(problem);
  clconv_engine_release(engine);
  for (int i = 0; i < 3; ++i) clReleaseMemObject(tensors[i].buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return code == CL_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
