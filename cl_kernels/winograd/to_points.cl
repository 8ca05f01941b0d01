// Transforms both operands in one launch: the left one in the first LEFT_GROUPS work-groups, the right one in the rest.
//
// @param LEFT_GROUPS  work-groups that transform the left operand

#include "winograd/operand.cl"  // @as left_
#include "winograd/operand.cl"  // @as right_

KERNEL winograd_to_points(BUFFER(const operand_t, left), BUFFER(float, left_points),
#if HAS_IN_AFFINE
                          AFFINE_PARAMETERS,
#endif
                          BUFFER(const operand_t, right), BUFFER(float, right_points), const Sizes sizes) {
  local Patch patches[GROUP_PATCHES];
  local line_t halfway[HALFWAY_VALUES];
  const index_t group = get_group_id(0);
  const bool is_left = group < LEFT_GROUPS;

  if (is_left) left_list_patches(patches, group, sizes);
  if (!is_left) right_list_patches(patches, group - LEFT_GROUPS, sizes);
  barrier(CLK_LOCAL_MEM_FENCE);
#if HAS_PROLOGUE
  if (is_left) left_transform_column(halfway, patches, left + left_offset, (Prologue)PROLOGUE_FROM_PARAMETERS, sizes);
#else
  if (is_left) left_transform_column(halfway, patches, left + left_offset, sizes);
#endif
  if (!is_left) right_transform_column(halfway, patches, right + right_offset, sizes);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (is_left) left_transform_row(left_points + left_points_offset, halfway, patches, sizes);
  if (!is_left) right_transform_row(right_points + right_points_offset, halfway, patches, sizes);
}
