// RUN: %mlir-opt %s -p 'builtin.module(heddle-import,heddle-fuse)' | FileCheck %s

// A product takes in a transpose, its bias, its activation and a reshape.
// CHECK-LABEL: func.func @layer
// CHECK-NEXT: heddle.compute affine_map<() -> (32)>
// CHECK-NOT: heddle.compute
// CHECK: heddle.read %arg1 affine_map<(d0, d1) -> (d0 mod 4, d1)>
// CHECK-NOT: heddle.compute
// CHECK: arith.maximumf
// CHECK-NOT: heddle.compute
func.func @layer(%x: tensor<8x3xf32>, %w: tensor<4x3xf32>, %bias: tensor<4xf32>) -> tensor<32xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8x4xf32>
  %room = tensor.empty() : tensor<3x4xf32>
  %turned = linalg.transpose ins(%w : tensor<4x3xf32>) outs(%room : tensor<3x4xf32>) permutation = [1, 0]
  %sum = linalg.matmul ins(%x, %turned : tensor<8x3xf32>, tensor<3x4xf32>) outs(%zeros : tensor<8x4xf32>) -> tensor<8x4xf32>
  %wide = linalg.broadcast ins(%bias : tensor<4xf32>) outs(%zeros : tensor<8x4xf32>) dimensions = [0]
  %biased = arith.addf %sum, %wide : tensor<8x4xf32>
  %relu = arith.maximumf %biased, %zeros : tensor<8x4xf32>
  %flat = tensor.collapse_shape %relu [[0, 1]] : tensor<8x4xf32> into tensor<32xf32>
  return %flat : tensor<32xf32>
}

// -----
// Within the product, each exponential would be computed eight times.
// CHECK-LABEL: func.func @repeated
// CHECK: math.exp
// CHECK: heddle.compute
// CHECK-NOT: math.exp
func.func @repeated(%x: tensor<8x8xf32>, %w: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %e = math.exp %x : tensor<8x8xf32>
  %0 = linalg.matmul ins(%e, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%w : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}

// -----
// CHECK-LABEL: func.func @shared
// CHECK: math.tanh
// CHECK-NEXT: arith.negf
// CHECK-NOT: math.tanh
func.func @shared(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %dear = math.tanh %x : tensor<64xf32>
  %cheap = arith.negf %dear : tensor<64xf32>
  %0 = math.sin %cheap : tensor<64xf32>
  %1 = math.cos %cheap : tensor<64xf32>
  return %0, %1 : tensor<64xf32>, tensor<64xf32>
}
