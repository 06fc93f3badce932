// RUN: %mlir-opt %s -p 'builtin.module(heddle-import,heddle-fuse,heddle-fold)' | FileCheck %s

// CHECK-LABEL: func.func @normalization
// CHECK-DAG: %[[FIRST:.*]] = arith.constant dense<[-1.000000e+00, -2.000000e+00]>
// CHECK-DAG: %[[WEIGHTS:.*]] = arith.constant dense<{{\[}}[5.000000e-01, 1.500000e+00], [5.000000e-01, 1.000000e+00]]>
// CHECK: heddle.read %[[FIRST]] affine_map<(d0, d1) -> (d1)>
// CHECK-NEXT: %[[SUM:.*]] = heddle.reduce
// CHECK: heddle.read %[[WEIGHTS]] affine_map<(d0, d1, d2) -> (d1, d2)>
// CHECK: heddle.yield %[[SUM]]
func.func @normalization(%x: tensor<8x2xf32>) -> tensor<8x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %mean = arith.constant dense<[2.0, 8.0]> : tensor<2xf32>
  %variance = arith.constant dense<[4.0, 16.0]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : tensor<8x2xf32>
  %sum = linalg.matmul ins(%x, %w : tensor<8x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<8x2xf32>) -> tensor<8x2xf32>
  %deviation = math.sqrt %variance : tensor<2xf32>
  %means = linalg.broadcast ins(%mean : tensor<2xf32>) outs(%zeros : tensor<8x2xf32>) dimensions = [0]
  %deviations = linalg.broadcast ins(%deviation : tensor<2xf32>) outs(%zeros : tensor<8x2xf32>) dimensions = [0]
  %centred = arith.subf %sum, %means : tensor<8x2xf32>
  %0 = arith.divf %centred, %deviations : tensor<8x2xf32>
  return %0 : tensor<8x2xf32>
}

// -----
// A result much larger than what it is made of is left to run time.
// CHECK-LABEL: func.func @large
// CHECK-NEXT: arith.constant dense<[9, 25]>
// CHECK-NEXT: heddle.compute affine_map<() -> (4096, 2, 2, 2)>
func.func @large() -> (tensor<2xi32>, tensor<4096x2x2x2xi32>) {
  %a = arith.constant dense<[3, 5]> : tensor<2xi32>
  %0 = arith.muli %a, %a : tensor<2xi32>
  %room = tensor.empty() : tensor<4096x2x2x2xi32>
  %1 = linalg.broadcast ins(%0 : tensor<2xi32>) outs(%room : tensor<4096x2x2x2xi32>) dimensions = [0, 1, 2]
  return %0, %1 : tensor<2xi32>, tensor<4096x2x2x2xi32>
}
