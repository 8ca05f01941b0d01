// Stages a shifted source in two moves. Whole vectors bring its tile and a halo into a stage, unshifted. From there
// each element moves by its channel's shift into the tile that is multiplied, where a gather costs far less than in
// global memory. For that move the work-items form a grid of PIXEL_LANES x CHANNEL_LANES, each on a word.

#define OF_PIXELS(of_lines, of_terms) (TAPS_ARE_ROWS ? (of_terms) : (of_lines))
#define OF_CHANNELS(of_lines, of_terms) (TAPS_ARE_ROWS ? (of_lines) : (of_terms))

#define ALONG_PIXELS (SOURCE_ALONG_TERMS == TAPS_ARE_ROWS)
#define PIXEL_VECTOR (ALONG_PIXELS ? SOURCE_VECTOR : 1)
#define CHANNEL_VECTOR (ALONG_PIXELS ? 1 : SOURCE_VECTOR)
#define PIXEL_LANES OF_PIXELS(SOURCE_LINE_LANES, SOURCE_TERM_LANES)
#define CHANNEL_LANES OF_CHANNELS(SOURCE_LINE_LANES, SOURCE_TERM_LANES)
#define ITEM_PIXELS (OF_PIXELS(TILE_ROWS, TILE_TERMS) / PIXEL_LANES)
#define ITEM_CHANNELS (OF_CHANNELS(TILE_ROWS, TILE_TERMS) / CHANNEL_LANES)

#define HALO_PIXEL_PITCH OF_PIXELS(HALO_LINE_PITCH, HALO_TERM_PITCH)
#define HALO_CHANNEL_PITCH OF_CHANNELS(HALO_LINE_PITCH, HALO_TERM_PITCH)
#define TILE_PIXEL_PITCH OF_PIXELS(SOURCE_LINE_PITCH, SOURCE_TERM_PITCH)
#define TILE_CHANNEL_PITCH OF_CHANNELS(SOURCE_LINE_PITCH, SOURCE_TERM_PITCH)

// The pixels' guards follow the halo, lane by lane, in whole vectors of four.
#define LANE_GUARDS (CEIL_DIV(ITEM_PIXELS, 4) * 4)
#define GUARDS_AT (HALO_LINES * HALO_TERMS)

typedef struct {
  halo_stager_t halo;
  index_t first_row;
} source_stager_t;

// The place within the tile of a lane's i-th pixel, or channel.
INLINE int lane_pixel(int lane, int i) {
  return (i / PIXEL_VECTOR * PIXEL_LANES + lane) * PIXEL_VECTOR + i % PIXEL_VECTOR;
}

INLINE int lane_channel(int lane, int i) {
  return (i / CHANNEL_VECTOR * CHANNEL_LANES + lane) * CHANNEL_VECTOR + i % CHANNEL_VECTOR;
}

INLINE void source_open(source_stager_t* stager, const global operand_t* data, View view, index_t first_row,
                        const Sizes sizes) {
  stager->first_row = first_row;
  halo_open(&stager->halo, data, view, first_row - HALO_ROWS_BEFORE, sizes);
}

INLINE void source_start(source_stager_t* stager, local staged_t* stage, View view, index_t first_term,
                         const Sizes sizes) {
  halo_start(&stager->halo, stage, view, first_term - HALO_TERMS_BEFORE, sizes);
  UNROLL for (int turn = 0; turn < CEIL_DIV(PIXEL_LANES * LANE_GUARDS, GROUP_SIZE); ++turn) {
    const uint slot = get_local_id(0) + turn * GROUP_SIZE;
    const int pixel = lane_pixel(slot / LANE_GUARDS, slot % LANE_GUARDS);
    const Part part =
        OF_PIXELS(source_line(view, stager->first_row + pixel, sizes), source_term(view, first_term + pixel, sizes));
    if (slot < PIXEL_LANES * LANE_GUARDS) ((local uint*)(stage + GUARDS_AT))[slot] = part.guard;
  }
}

INLINE void source_finish(const source_stager_t* stager, local staged_t* stage) { halo_finish(&stager->halo, stage); }

typedef PACK(staged, SOURCE_VECTOR) Word;
typedef Word Words[ITEM_CHANNELS / CHANNEL_VECTOR][ITEM_PIXELS / PIXEL_VECTOR];

// word[channel, pixel] = halo[channel, pixel + dh * width + dw], unless the pixel's guard forbids the move.
INLINE void gather_words(Words words, const local staged_t* stage, int pixel_lane, int channel_lane, View view,
                         index_t first_channel, const Sizes sizes) {
  uint guards[LANE_GUARDS];
  UNROLL for (int i = 0; i < LANE_GUARDS; i += 4) {
    const uint4 four = ((const local uint4*)(stage + GUARDS_AT))[(pixel_lane * LANE_GUARDS + i) / 4];
    guards[i] = four.x, guards[i + 1] = four.y, guards[i + 2] = four.z, guards[i + 3] = four.w;
  }
  UNROLL for (int c = 0; c < ITEM_CHANNELS; ++c) {
    const int channel = lane_channel(channel_lane, c);
    const index4 shift = shift_of(view.shifts, first_channel + channel);
    const Guard tap = tap_guard(shift + REACH, sizes);
    const local staged_t* own = stage + channel * HALO_CHANNEL_PITCH + HALO * HALO_PIXEL_PITCH;
    const local staged_t* moved = own + (int)(shift.y * IMAGE_EXTENTS.x + shift.x) * HALO_PIXEL_PITCH;
    UNROLL for (int p = 0; p < ITEM_PIXELS; ++p) {
      const staged_t value = (KEEPS_EDGE && guards[p] ? own : moved)[lane_pixel(pixel_lane, p) * HALO_PIXEL_PITCH];
      words[c / CHANNEL_VECTOR][p / PIXEL_VECTOR].at[c % CHANNEL_VECTOR + p % PIXEL_VECTOR] =
          guards_agree(guards[p], tap, sizes) ? value : 0;
    }
  }
}

INLINE const local staged_t* source_tile(const source_stager_t* stager, const local staged_t* stage,
                                         local staged_t* tile, View view, index_t first_term, const Sizes sizes) {
  const uint item = get_local_id(0);
  const int pixel_lane = ALONG_PIXELS ? item % PIXEL_LANES : item / CHANNEL_LANES;
  const int channel_lane = ALONG_PIXELS ? item / PIXEL_LANES : item % CHANNEL_LANES;
  if (PIXEL_LANES * CHANNEL_LANES == GROUP_SIZE || item < PIXEL_LANES * CHANNEL_LANES) {
    Words words;
    gather_words(words, stage, pixel_lane, channel_lane, view, OF_CHANNELS(stager->first_row, first_term), sizes);
    UNROLL for (int c = 0; c < ITEM_CHANNELS; c += CHANNEL_VECTOR) {
      UNROLL for (int p = 0; p < ITEM_PIXELS; p += PIXEL_VECTOR) {
        const int place =
            lane_channel(channel_lane, c) * TILE_CHANNEL_PITCH + lane_pixel(pixel_lane, p) * TILE_PIXEL_PITCH;
        *(local BITS(staged, SOURCE_VECTOR)*)(tile + place) = words[c / CHANNEL_VECTOR][p / PIXEL_VECTOR].bits;
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return tile;
}
