// A vector of floats, which moves to and from any address.
//
// @param LANES  floats of a vector

#include "common/basics.cl"

typedef JOIN(float, LANES) Vector;

#define LOAD_VECTOR(from) JOIN(vload, LANES)(0, from)
#define STORE_VECTOR(value, to) JOIN(vstore, LANES)(value, 0, to)
#define FOR_EACH_LANE(lane) UNROLL for (int lane = 0; lane < LANES; ++lane)

// To the nearest even integer, saturating. A NaN becomes 0. PoCL's own conversion would go lane by lane.
INLINE JOIN(int, LANES) rounded_within(Vector vector, float least, float most) {
  const Vector clamped = vector >= least ? (vector <= most ? vector : most) : (vector < least ? least : (Vector)0.0f);
  return JOIN(as_int, LANES)(clamped + 0x1.8p23f) - as_int(0x1.8p23f);
}
