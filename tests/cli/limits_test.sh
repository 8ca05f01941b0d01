#!/usr/bin/env bash
# Gives the tool hostile files, and the largest that it takes, under a cap of 1 GiB and 5 s of processor time.
#
# usage: limits_test.sh PATH_OF_CLCONV
set -euo pipefail
tool=$1
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

# usage: expect STATUS MESSAGE ARGUMENTS...
failed=0
expect() {
  local output status=0
  output=$(ulimit -v 1048576 -t 5 && "$tool" "${@:3}" 2>&1) || status=$?
  [[ $status = "$1" && $output == *"$2"* ]] && return
  echo "clconv ${*:3} gave status $status and: ${output:0:500}"
  failed=1
}
refused() { expect 2 "$1" explain --target sm_90 "${@:2}"; }

header="{'descr': '<f4', 'fortran_order': False, 'shape': (65536, 65536, 65536), }"
printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' "$header" >petabyte.npy
expect 2 "truncated" run --x petabyte.npy --w petabyte.npy --out y.npy

echo "--batch=loop" >loop
refused "includes itself" @loop
refused "is binary" @/dev/zero
refused "is longer than" @<(yes "# a comment without end")
head -c 2000000 /dev/zero | tr '\0' a >long_line
refused "longer than 1 MiB" @long_line

# Work that grew faster than the list would not reach its last line.
seq -f "name=layer%g c=8 k=8 in=8x8 filter=3x3" 99999 >long_list
echo "c=0" >>long_list
refused "long_list:100000" @long_list

refused "in=" c=1 k=1 in=4000000000 filter=1
for target in sm_90 gfx942 pvc; do
  for words in "n=2147483647 c=8 k=8 in=64x64 filter=3x3" "c=1000000000 k=2 in=1 filter=1" \
    "c=1 k=1 in=1000000000 filter=100000000" "c=8 k=8 in=1000000x1000000 filter=3x3 stride=100000 type=f16 layout=nhwc" \
    "c=1000000 k=1000000 groups=1000000 in=1000x1000 filter=31x31 type=f16 layout=nhwc"; do
    # shellcheck disable=SC2086 # each word is an argument
    expect 0 "(modelled)" explain --target $target $words
  done
done
exit $failed
