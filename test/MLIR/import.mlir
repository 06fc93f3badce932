// RUN: %mlir-opt %s -p 'builtin.module(heddle-import)' | FileCheck %s

// CHECK-NOT: ml_program
// CHECK-LABEL: func.func @product
// CHECK-NEXT: heddle.compute affine_map<()[s0] -> (s0, 4)>
// CHECK-NEXT: %[[FIRST:.*]] = heddle.read %arg2
// CHECK-NEXT: heddle.reduce(%[[FIRST]]) loops affine_map<() -> (3)>
// CHECK: heddle.read %arg0 affine_map<(d0, d1, d2) -> (d0, d2)>
// CHECK: heddle.read %arg1 affine_map<(d0, d1, d2) -> (d2, d1)>
ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>
func.func @product(%a: tensor<?x3xf32>, %b: tensor<3x4xf32>, %c: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x3xf32>, tensor<3x4xf32>) outs(%c : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// -----
// CHECK-LABEL: func.func @reshape
// CHECK: heddle.read %arg0 affine_map<(d0) -> (d0 floordiv 6, d0 mod 6)>
func.func @reshape(%a: tensor<2x6xf32>) -> tensor<12xf32> {
  %0 = tensor.collapse_shape %a [[0, 1]] : tensor<2x6xf32> into tensor<12xf32>
  return %0 : tensor<12xf32>
}

// -----
// CHECK-LABEL: func.func @pad
// CHECK: heddle.assemble affine_map<() -> (8)>(%arg0, %{{.*}}) at [affine_map<() -> (1)>, affine_map<() -> (0)>, affine_map<() -> (6)>]
func.func @pad(%a: tensor<5xf32>) -> tensor<8xf32> {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.pad %a low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<5xf32> to tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----
// CHECK-LABEL: func.func @gather(%arg0: tensor<5xf32>, %arg1: tensor<i64>) -> tensor<f32>
// CHECK: %[[SAFE:.*]] = heddle.check {{.*}} "an index is outside its tensor"
// CHECK: heddle.read %arg0 affine_map<()[s0, s1] -> (s1)>(%[[SAFE]])
func.func @gather(%table: tensor<5xf32>, %at: index) -> f32 {
  %0 = tensor.extract %table[%at] : tensor<5xf32>
  return %0 : f32
}

// -----
// CHECK-LABEL: func.func @assertion
// CHECK-NEXT: heddle.require affine_map<()[s0] -> (-s0 + 8)>, "too many"
// CHECK-NEXT: return
func.func @assertion(%a: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %same = arith.cmpi eq, %n, %n : index
  cf.assert %same, "always holds"
  %few = arith.cmpi sle, %n, %c8 : index
  cf.assert %few, "too many"
  return %a : tensor<?xf32>
}

// -----
// CHECK-LABEL: func.func @tosa
// CHECK: heddle.read %arg1 affine_map<(d0, d1) -> (0, d1)>
// CHECK-NEXT: arith.addf
func.func @tosa(%a: tensor<2x3xf32>, %b: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.add %a, %b : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
