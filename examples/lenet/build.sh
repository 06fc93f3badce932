# shellcheck shell=bash
# What the example's scripts share. Source it from the repository root.

# shellcheck source=tools/support/build.sh
source tools/support/build.sh
out=$build/lenet
# shellcheck disable=SC2034 # The scripts use it.
data=/usr/share/datasets/fashion-mnist

# build_program NAME BATCH [FLAG...]: compiles LeNet for that batch size, and links NAME.c to it.
build_program() {
  local compile=("$build/bin/heddle" compile examples/lenet/lenet.mlir)
  mkdir -p "$out"
  "${compile[@]}" -o "$out/libpredict.so" --batch 64 >/dev/null
  "${compile[@]}" -o "$out/libstep.so" --batch "$2" --grad-args 2,3,4,5,6,7,8,9,10,11
  clang-22 -O2 -march=native "examples/lenet/$1.c" examples/lenet/lenet.c -I "$out" -L "$out" \
    -lstep -lpredict -lz -lm -Wl,-rpath,"\$ORIGIN" -o "$out/$1" "${@:3}"
}
