// RUN: %mlir-opt %s -p 'builtin.module(heddle-import,heddle-fuse,heddle-block{cpu=x86-64})' | FileCheck %s -DLANES=4
// RUN: %mlir-opt %s -p 'builtin.module(heddle-import,heddle-fuse,heddle-block{cpu=x86-64-v3})' | FileCheck %s -DLANES=8
// RUN: %mlir-opt %s -p 'builtin.module(heddle-import,heddle-fuse,heddle-block{cpu=x86-64-v4})' | FileCheck %s -DLANES=16

// Between the two, the channels come last. The result is the caller's, and keeps its order.
// CHECK-LABEL: func.func @layers
// CHECK: heddle.compute affine_map<() -> (1, 64, 28, 28)> {{.*}} lanes = [[LANES]] {{.*}} layout = array<i32: 0, 2, 3, 1>
// CHECK: heddle.compute affine_map<() -> (1, 64, 28, 28)> {{.*}} lanes = [[LANES]]
// CHECK-NOT: layout
func.func @layers(%x: tensor<1x32x30x30xf32>, %first: tensor<64x32x3x3xf32>, %second: tensor<64x64x1x1xf32>) -> tensor<1x64x28x28xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x64x28x28xf32>
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %first : tensor<1x32x30x30xf32>, tensor<64x32x3x3xf32>)
      outs(%zeros : tensor<1x64x28x28xf32>) -> tensor<1x64x28x28xf32>
  %1 = linalg.conv_2d_nchw_fchw ins(%0, %second : tensor<1x64x28x28xf32>, tensor<64x64x1x1xf32>)
      outs(%zeros : tensor<1x64x28x28xf32>) -> tensor<1x64x28x28xf32>
  return %1 : tensor<1x64x28x28xf32>
}

// -----
// Constant weights are packed now, so that a vector of them is one load.
// CHECK-LABEL: func.func @weights
// CHECK-NEXT: arith.constant dense<{{\[+}}0.000000e+00, 1.000000e+00, 2.000000e+00, 3.000000e+00,
// CHECK-NEXT: heddle.compute
// CHECK-NOT: heddle.compute
func.func @weights(%x: tensor<48x2xf32>, %y: tensor<48x16xf32>) -> tensor<48x16xf32> {
  %w = arith.constant dense<[[0., 0.5], [1., 1.5], [2., 2.5], [3., 3.5], [4., 4.5], [5., 5.5], [6., 6.5], [7., 7.5],
      [8., 8.5], [9., 9.5], [10., 10.5], [11., 11.5], [12., 12.5], [13., 13.5], [14., 14.5], [15., 15.5]]> : tensor<16x2xf32>
  %0 = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%x, %w : tensor<48x2xf32>, tensor<16x2xf32>) outs(%y : tensor<48x16xf32>) -> tensor<48x16xf32>
  return %0 : tensor<48x16xf32>
}

// -----
// CHECK-LABEL: func.func @long_sum
// CHECK-NEXT: heddle.compute {{.*}} divided = {{[1-9]}}
// CHECK: heddle.compute affine_map<() -> ()>
func.func @long_sum(%x: tensor<1048576xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.dot ins(%x, %x : tensor<1048576xf32>, tensor<1048576xf32>) outs(%start : tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
