#!/usr/bin/env bash
# Compares clconv with cuDNN on core.txt in f16 NHWC and f32 NCHW, and draws the chart that the README shows.
#
# usage: bench/headline.sh FOLDER [OPTIONS FOR compare.py]     The folder receives speed.svg and both runs' times.
set -euo pipefail
bench=$(dirname "$0")
folder=${1:?usage: bench/headline.sh FOLDER [OPTIONS FOR compare.py]}
shift

"$bench/compare.py" "$bench/workloads/core.txt" type=f16 layout=nhwc --tune --save "$folder/f16.jsonl" "$@"
"$bench/compare.py" "$bench/workloads/core.txt" type=f32 layout=nchw --tune --save "$folder/f32.jsonl" "$@"
"$bench/compare.py" --load "$folder/f16.jsonl" "$folder/f32.jsonl" --chart "$folder/speed.svg" >/dev/null
