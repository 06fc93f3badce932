// RUN: %mlir-opt %s -p 'builtin.module(heddle-import,heddle-grad,heddle-fuse)' | FileCheck %s
// RUN: %mlir-opt %s -p 'builtin.module(heddle-import,heddle-grad{arguments=2})' | FileCheck %s --check-prefix=ONE
// RUN: not %mlir-opt %s -p 'builtin.module(heddle-import,heddle-grad{arguments=1})' 2>&1 | FileCheck %s --check-prefix=WHOLE
// RUN: not %mlir-opt %s -p 'builtin.module(heddle-import,heddle-grad{arguments=3})' 2>&1 | FileCheck %s --check-prefix=NONE

// The exponential is kept for the backward pass, and x's two parts are added, the later use first.
// CHECK: func.func @fan_out({{.*}}) -> (tensor<f32>, tensor<4xf32>, tensor<4xf32>)
// CHECK: %[[E:.*]] = heddle.compute {{.*}} {origins = array<i32: [[EXP:[0-9]+]]>}
// CHECK: math.exp
// CHECK: heddle.compute {{.*}} {mirrors = [[EXP]] : i64}
// CHECK-NEXT: heddle.read %[[E]]
// CHECK-NEXT: heddle.read %arg2
// CHECK-NEXT: %[[LATER:.*]] = arith.mulf
// CHECK-NOT: math.exp
// CHECK: arith.addf %[[LATER]],

// ONE: func.func @fan_out({{.*}}) -> (tensor<f32>, tensor<4xf32>) attributes
// WHOLE: error: argument 1 holds integers, which have no gradient
// NONE: error: there is no argument 3
func.func @fan_out(%x: tensor<4xf32>, %labels: tensor<4xi32>, %y: tensor<4xf32>) -> tensor<f32> {
  %e = math.exp %x : tensor<4xf32>
  %p = arith.mulf %x, %y : tensor<4xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = linalg.dot ins(%e, %p : tensor<4xf32>, tensor<4xf32>) outs(%zero : tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
