# shellcheck shell=bash
# Every family of portable kernels, on tiny problems with partial tiles. The caller defines `check`, as `clconv check`.
# With bias=1, bwd-weights runs the bias gradient's kernel too, and a split runs the one that adds the splits up.

# usage: check_portable_kernels TILE. The implicit GEMM's tile, such as 32x32, has a work-item for each 4x4 part.
check_portable_kernels() {
  local tile=$1 kernel words status=0
  while read -r kernel words; do
    # shellcheck disable=SC2086 # each word is an argument
    check $words --kernel "${kernel/32x32/$tile}" </dev/null || status=1
  done <<'LIST'
direct                                     c=3 k=5 in=5x6 filter=3x2 stride=2 pad=1 bias=1
direct                                     op=shift edge=keep c=5 k=3 in=4x5 filter=3x3
igemm/fma                                  n=2 c=5 k=9 in=5x6 filter=3x3 pad=1 bias=1 act=relu
igemm/fma                                  c=8 k=12 in=7x5 filter=3x3 stride=2 pad=1 type=f16 layout=nhwc residual=pre
igemm/dot                                  c=20 k=6 in=4x5 filter=2x2 pad=1 type=i8 layout=nhwc
igemm/fma-32x32x16-w4x4-s2-split3          c=12 k=6 in=7x7 filter=2x2 type=bf16
igemm/fma-32x32x16-w4x4-s2-split2          n=2 c=3 k=5 in=7x7 filter=2x2 pass=bwd-weights bias=1
igemm/fma-32x32x16-w4x4-s2-atomic3         c=3 k=5 in=8x8 filter=2x2 pass=bwd-weights deterministic=0
igemm/fma-32x32x8-w4x4-s2                  op=shift c=10 k=6 in=5x7 filter=3x3
igemm/fma-32x32x8-w4x4-s2                  op=shift edge=keep c=10 k=6 in=5x7 filter=3x3 layout=nhwc
igemm/fma-32x32x8-w4x4-s2-halo             op=shift c=10 k=6 in=5x7 filter=3x3 layout=nhwc pass=fwd
igemm/fma-32x32x8-w4x4-s2-halo             op=shift c=10 k=6 in=5x7 filter=3x3 layout=nhwc pass=bwd-weights
repack/channels+igemm/fma-32x32x8-w4x4-s2  c=9 k=10 in=7x5 filter=2x1 type=f16
tiled                                      c=5 k=9 in=6x7 filter=3x3 pad=1 pass=bwd-data
tiled                                      c=4 k=8 in=9x8 filter=3x3 stride=2 type=f16 layout=nhwc pass=fwd
spans                                      n=2 c=5 k=9 in=6x7 filter=3x3 pad=1 pass=bwd-weights
winograd                                   c=16 k=16 in=5x5 filter=3x3 pad=1
winograd                                   c=16 k=16 in=5x5 filter=3x3 pad=1 type=f16 layout=nhwc pass=fwd
depthwise/walk                             c=6 k=6 groups=6 in=7x6 filter=3x3 pad=1 type=f16 layout=nhwc
depthwise/walk                             c=5 k=5 groups=5 in=9x8 filter=5x5 stride=2 pad=2
depthwise/tile                             c=5 k=5 groups=5 in=7x9 filter=3x3 stride=2 pad=1
grouped/tile                               c=8 k=12 groups=2 in=5x6 filter=3x3 pad=1
planar/fma-1x4x8-i2x4-t1x2x4-b2x4-p2-slices2 c=3 k=3 groups=3 in=7x12 filter=3x6 stride=1x2 pad=1x2 pass=fwd
rewrite/fold2+direct/general               c=3 k=4 in=7x9 filter=3x5 stride=3x4 pad=1 pass=bwd-data
cpu/columns-6x2x4                          c=5 k=9 in=5x6 filter=3x2 stride=2 pad=1 bias=1
cpu/groups-9x1x4                           c=6 k=6 groups=6 in=5x6 filter=3x3 pad=1 type=f16 layout=nhwc
direct                                     n=40 c=1 k=2 in=8x8 filter=1x1 pass=bwd-weights bias=1 layout=nhwc
igemm/fma                                  c=6 k=5 in=5x6 filter=3x3 pad=2 pad_mode=reflect in_affine=1 in_act=relu pass=fwd
expand/merged+igemm/fma-32x32x8-w4x4-s2    c=4 k=6 in=3x4 filter=3x3 pad=1 nearest=2 pass=fwd
igemm/fma                                  c=5 k=12 in=4x5 filter=3x3 pad=1 pixel_shuffle=2 bias=1 layout=nhwc
igemm/dot                                  c=19 k=7 in=5x5 filter=2x2 pad=1 type=u8 w_type=i8 x_zero=1 w_zero=channel
igemm/dot                                  c=19 k=7 in=5x5 filter=2x2 pad=1 type=u8 x_zero=1 constant_w=1
tiled                                      c=4 k=5 in=5x7 filter=3x2 pad=1 in_affine=1 in_act=relu pass=fwd
depthwise/walk                             n=4 c=3 k=3 groups=3 in=5x6 filter=3x3 pad=1 layout=chwn pass=fwd
grouped/walk-dot                           c=8 k=8 groups=2 in=5x6 filter=3x3 pad=1 type=u8 x_zero=1 layout=nhwc
grouped/tile                               c=4 k=6 groups=2 in=5x6 filter=3x3 pad=1 type=i8 pass=bwd-weights
igemm/fma-16x16x16-w4x4-s2-ways2           n=2 c=3 k=5 in=7x7 filter=2x2 pass=bwd-weights
LIST
  return $status
}
