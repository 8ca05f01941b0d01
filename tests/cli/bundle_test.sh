#!/usr/bin/env bash
# A fresh process with a bundle and no cache folder plans a whole network, and compiles nothing from source.
#
# usage: bundle_test.sh CLCONV LIST
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
bundle=("$1" bundle "@$2" --cache-dir '' ${CLCONV_TEST_DEVICE:+--device "$CLCONV_TEST_DEVICE"})

# As a sequence and layer by layer, since chains have programs of their own.
"${bundle[@]}" --network --out "$scratch/sequence" | grep 'and 0 loaded'
"${bundle[@]}" --bundle "$scratch/sequence" --out "$scratch/shipped"

"${bundle[@]}" --network --bundle "$scratch/shipped" --out "$scratch/again" | grep ': 0 programs compiled from source'
"${bundle[@]}" --bundle "$scratch/shipped" --out "$scratch/again" | grep ': 0 programs compiled from source'
