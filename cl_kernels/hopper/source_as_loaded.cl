// The source is multiplied where the copy engine put it.

typedef int Shifter;

INLINE Shifter open_shifter(uint tiles_at, const global int* shifts) { return 0; }

INLINE uint ready_source(Shifter* shifter, uint stage_at, Tile tile, index4 step, const Sizes sizes) {
  return stage_at;
}
