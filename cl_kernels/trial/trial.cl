// Makes and examines tensors that are too large to copy through the host. One program serves every element type, so
// elements are plain bits here, and `bytes` is their size.
//
// @param LANES          work-items that take neighbouring elements
// @param ITEM_ELEMENTS  elements of a work-item

// The counterparts of those in src/reference/pattern.hpp.
ulong scramble(ulong value) {
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9UL;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EBUL;
  return value ^ (value >> 31);
}

ulong random_bits(ulong seed, ulong counter) { return scramble(seed + (counter + 1) * 0x9E3779B97F4A7C15UL); }

// The counterpart of Pattern::at. `pattern` holds its fields from `largest` on.
float pattern_at(ulong seed, uint8 pattern, ulong offset) {
  if (pattern.s6) return as_float(pattern.s3 | pattern.s2 << 23);
  const ulong bits = random_bits(seed, offset);
  const uint low = (uint)bits;
  const uint high = (uint)(bits >> 32);
  if (pattern.s0 == 0) return as_float((low & (0x80000000U | pattern.s3)) | (pattern.s2 - (high & 3)) << 23);
  if ((high & 0xFFFF) >= pattern.s1) return (int)pattern.s4;
  const bool negative = !pattern.s5 && low >> 31;
  const uint choices = pattern.s0 + (negative && pattern.s0 == 127);
  const float size = 1 + ((high >> 16) * choices >> 16);
  return (int)pattern.s4 + (negative ? -size : size);
}

// A work-item takes ITEM_ELEMENTS elements, LANES apart, so that neighbours touch neighbouring addresses.
ulong element_of_item(int step) {
  const ulong item = get_global_id(0);
  return (item / LANES * ITEM_ELEMENTS + step) * LANES + item % LANES;
}

// `sizes` and `strides` go from the fastest dimension to the slowest. A dense tensor comes as one long dimension.
ulong offset_at(ulong position, ulong8 sizes, ulong8 strides) {
  if (position < sizes.s0) return position * strides.s0;
  const ulong size[5] = {sizes.s0, sizes.s1, sizes.s2, sizes.s3, sizes.s4};
  const ulong stride[5] = {strides.s0, strides.s1, strides.s2, strides.s3, strides.s4};
  ulong offset = 0;
  for (int dim = 0; dim < 5; ++dim) {
    offset += position % size[dim] * stride[dim];
    position /= size[dim];
  }
  return offset;
}

uint load_bits(global const uchar* buffer, int bytes, ulong index) {
  if (bytes == 1) return buffer[index];
  return bytes == 2 ? ((global const ushort*)buffer)[index] : ((global const uint*)buffer)[index];
}

// The values are exact in their type, and `type` is a clconv_type.
kernel void fill(global uchar* buffer, ulong start, int type, ulong elements, ulong8 sizes, ulong8 strides, ulong seed,
                 uint8 pattern) {
  for (int step = 0; step < ITEM_ELEMENTS && element_of_item(step) < elements; ++step) {
    const ulong offset = offset_at(element_of_item(step), sizes, strides);
    const float value = pattern_at(seed, pattern, offset);
    const ulong index = start + offset;
    switch (type) {
      case 0: ((global float*)buffer)[index] = value; break;
      case 1: vstore_half(value, index, (global half*)buffer); break;
      case 2: ((global ushort*)buffer)[index] = as_uint(value) >> 16; break;
      case 3: ((global char*)buffer)[index] = (char)value; break;
      case 4: ((global int*)buffer)[index] = (int)value; break;
      default: buffer[index] = (uchar)value; break;
    }
  }
}

// Replaces each index with the bits of that element.
kernel void gather(global const uchar* buffer, int bytes, global ulong* indices, ulong count) {
  const size_t item = get_global_id(0);
  if (item < count) indices[item] = load_bits(buffer, bytes, indices[item]);
}

// Adds up two halves of a hash, and the number of elements that equal `poison`. Integer sums have no order to vary.
kernel void survey(global const uchar* buffer, ulong start, int bytes, ulong span, uint poison, global uint* totals) {
  ulong hash = 0;
  uint poisoned = 0;
  for (int step = 0; step < ITEM_ELEMENTS && element_of_item(step) < span; ++step) {
    const uint bits = load_bits(buffer, bytes, start + element_of_item(step));
    hash += random_bits(bits, element_of_item(step));
    poisoned += bits == poison;
  }
  atomic_add(&totals[0], (uint)hash);
  atomic_add(&totals[1], (uint)(hash >> 32));
  if (poisoned != 0) atomic_add(&totals[2], poisoned);
}
