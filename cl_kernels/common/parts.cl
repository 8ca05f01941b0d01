// A launch that is enqueued in parts. Its work-groups keep the numbers that they have in the whole.
//
// @param FIRST_GROUP  of this part
// @param ALL_GROUPS   of all parts

#define get_group_id(axis) ((size_t)(unsigned_index_t)(get_group_id(axis) + FIRST_GROUP))
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_num_groups(axis) ((size_t)ALL_GROUPS)
