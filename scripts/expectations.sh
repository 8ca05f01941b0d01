# shellcheck shell=bash disable=SC2154 # setup.sh, which is sourced first, sets root
# For the scripts that test programs from outside: a scratch folder, and what they expect of a command.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$* ended with $?:"$'\n'"$output"
}

# usage: expect_output PATTERN COMMAND..., for all that the command prints, and then "status N".
expect_output() {
  local output status=0
  output=$("${@:2}" 2>&1) || status=$?
  [[ "$output status $status" =~ $1 ]] || fail "${*:2} ended with $status and did not print '$1':"$'\n'"$output"
}

# Reads a library's exported names from standard input.
expect_only_the_api() {
  diff <(grep -oP '^CLCONV_API .*?\Kclconv_\w+(?=\()' "$root/include/clconv/clconv.h" | sort) <(sort) ||
    fail "the exported symbols (>) are not the functions of clconv.h (<)"
}
