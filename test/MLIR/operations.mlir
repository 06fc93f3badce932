// Each kind of operation gives the plain build's results, with and without wide vectors.
// RUN: %same-tensors %t %s | FileCheck %s
// RUN: %same-tensors %t %s --flags='--cpu=x86-64 --processors=5' | FileCheck %s
// CHECK: 9 of 9 cases agree

// Convolutions: strided and dilated, grouped, depthwise, and with channels last.
func.func @main(%x: tensor<2x12x21x19xf32>, %w: tensor<20x12x3x3xf32>, %g: tensor<3x5x4x3x2xf32>,
                %d: tensor<12x3x3xf32>, %last: tensor<1x15x15x7xf32>, %k: tensor<3x3x7x33xf32>)
    -> (tensor<2x20x10x15xf32>, tensor<2x3x5x19x18xf32>, tensor<2x12x10x9xf32>, tensor<1x13x13x33xf32>) {
  %z0 = arith.constant dense<0.0> : tensor<2x20x10x15xf32>
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}
      ins(%x, %w : tensor<2x12x21x19xf32>, tensor<20x12x3x3xf32>) outs(%z0 : tensor<2x20x10x15xf32>) -> tensor<2x20x10x15xf32>
  %groups = tensor.expand_shape %x [[0], [1, 2], [3], [4]] output_shape [2, 3, 4, 21, 19]
      : tensor<2x12x21x19xf32> into tensor<2x3x4x21x19xf32>
  %z1 = arith.constant dense<0.5> : tensor<2x3x5x19x18xf32>
  %1 = linalg.conv_2d_ngchw_gfchw ins(%groups, %g : tensor<2x3x4x21x19xf32>, tensor<3x5x4x3x2xf32>)
      outs(%z1 : tensor<2x3x5x19x18xf32>) -> tensor<2x3x5x19x18xf32>
  %z2 = arith.constant dense<0.0> : tensor<2x12x10x9xf32>
  %2 = linalg.depthwise_conv_2d_nchw_chw {strides = dense<2> : vector<2xi64>}
      ins(%x, %d : tensor<2x12x21x19xf32>, tensor<12x3x3xf32>) outs(%z2 : tensor<2x12x10x9xf32>) -> tensor<2x12x10x9xf32>
  %z3 = arith.constant dense<0.0> : tensor<1x13x13x33xf32>
  %3 = linalg.conv_2d_nhwc_hwcf ins(%last, %k : tensor<1x15x15x7xf32>, tensor<3x3x7x33xf32>)
      outs(%z3 : tensor<1x13x13x33xf32>) -> tensor<1x13x13x33xf32>
  return %0, %1, %2, %3 : tensor<2x20x10x15xf32>, tensor<2x3x5x19x18xf32>, tensor<2x12x10x9xf32>, tensor<1x13x13x33xf32>
}

// -----
// Products, with a dynamic batch as the rows, the columns and the terms.
func.func @main(%x: tensor<?x70xf64>, %w: tensor<70x45xf64>, %y: tensor<?x45xf64>, %v: tensor<45xf64>,
                %p: tensor<?x9x17xf64>, %q: tensor<?x17x9xf64>, %start: tensor<?x9x9xf64>)
    -> (tensor<70x45xf64>, tensor<?x?xf64>, tensor<?xf64>, tensor<?x9x9xf64>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %n = tensor.dim %x, %c0 : tensor<?x70xf64>
  %0 = linalg.matmul ins(%x, %w : tensor<?x70xf64>, tensor<70x45xf64>) outs(%y : tensor<?x45xf64>) -> tensor<?x45xf64>
  %1 = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%x, %0 : tensor<?x70xf64>, tensor<?x45xf64>) outs(%w : tensor<70x45xf64>) -> tensor<70x45xf64>
  %square = tensor.splat %zero[%n, %n] : tensor<?x?xf64>
  %2 = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%0, %y : tensor<?x45xf64>, tensor<?x45xf64>) outs(%square : tensor<?x?xf64>) -> tensor<?x?xf64>
  %column = tensor.splat %zero[%n] : tensor<?xf64>
  %3 = linalg.matvec ins(%0, %v : tensor<?x45xf64>, tensor<45xf64>) outs(%column : tensor<?xf64>) -> tensor<?xf64>
  %4 = linalg.batch_matmul ins(%p, %q : tensor<?x9x17xf64>, tensor<?x17x9xf64>) outs(%start : tensor<?x9x9xf64>) -> tensor<?x9x9xf64>
  return %1, %2, %3, %4 : tensor<70x45xf64>, tensor<?x?xf64>, tensor<?xf64>, tensor<?x9x9xf64>
}

// -----
// Pooling within a border, and a concatenation that holds an argument and one tensor twice.
func.func @main(%x: tensor<1x10x14x14xf32>, %more: tensor<1x3x7x7xf32>) -> (tensor<1x33x7x7xf32>, tensor<1x10x7x7xf32>) {
  %lowest = arith.constant 0xFF800000 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %lowest : f32
  } : tensor<1x10x14x14xf32> to tensor<1x10x16x16xf32>
  %three = tensor.empty() : tensor<3x3xf32>
  %two = tensor.empty() : tensor<2x2xf32>
  %floor = tensor.splat %lowest : tensor<1x10x7x7xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x10x7x7xf32>
  %max = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%padded, %three : tensor<1x10x16x16xf32>, tensor<3x3xf32>) outs(%floor : tensor<1x10x7x7xf32>) -> tensor<1x10x7x7xf32>
  %sum = linalg.pooling_nchw_sum {strides = dense<2> : vector<2xi64>}
      ins(%x, %two : tensor<1x10x14x14xf32>, tensor<2x2xf32>) outs(%zeros : tensor<1x10x7x7xf32>) -> tensor<1x10x7x7xf32>
  %all = tensor.concat dim(1) %max, %more, %sum, %max
      : (tensor<1x10x7x7xf32>, tensor<1x3x7x7xf32>, tensor<1x10x7x7xf32>, tensor<1x10x7x7xf32>) -> tensor<1x33x7x7xf32>
  return %all, %sum : tensor<1x33x7x7xf32>, tensor<1x10x7x7xf32>
}

// -----
// Two results that use each other: the greatest element of each row, and its first place.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @main(%x: tensor<37x50xi32>) -> (tensor<37xi32>, tensor<37xi64>) {
  %low = arith.constant dense<-1> : tensor<37xi32>
  %none = arith.constant dense<0> : tensor<37xi64>
  %0:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<37x50xi32>) outs(%low, %none : tensor<37xi32>, tensor<37xi64>) {
  ^bb0(%v: i32, %best: i32, %place: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %wins = arith.cmpi sgt, %v, %best : i32
    %a = arith.maxsi %v, %best : i32
    %b = arith.select %wins, %here, %place : i64
    linalg.yield %a, %b : i32, i64
  } -> (tensor<37xi32>, tensor<37xi64>)
  return %0#0, %0#1 : tensor<37xi32>, tensor<37xi64>
}

// -----
// Integers of each width, and truth values.
func.func @main(%a: tensor<23x40xi8>, %b: tensor<40x19xi8>, %mask: tensor<23x19xi1>, %s: tensor<23x19xi16>)
    -> (tensor<23x19xi32>, tensor<23x19xi1>, tensor<23x19xi16>, tensor<23xi1>) {
  %start = arith.constant dense<-90> : tensor<23x19xi32>
  %0 = linalg.matmul ins(%a, %b : tensor<23x40xi8>, tensor<40x19xi8>) outs(%start : tensor<23x19xi32>) -> tensor<23x19xi32>
  %short = arith.trunci %0 : tensor<23x19xi32> to tensor<23x19xi16>
  %less = arith.cmpi slt, %short, %s : tensor<23x19xi16>
  %1 = arith.xori %less, %mask : tensor<23x19xi1>
  %one = arith.constant dense<1> : tensor<23x19xi16>
  %by = arith.addi %s, %one : tensor<23x19xi16>
  %down = arith.floordivsi %short, %by : tensor<23x19xi16>
  %rest = arith.remsi %short, %by : tensor<23x19xi16>
  %2 = arith.select %1, %down, %rest : tensor<23x19xi1>, tensor<23x19xi16>
  %false = arith.constant dense<false> : tensor<23xi1>
  %3 = linalg.reduce { arith.xori } ins(%1 : tensor<23x19xi1>) outs(%false : tensor<23xi1>) dimensions = [1]
  return %0, %1, %2, %3 : tensor<23x19xi32>, tensor<23x19xi1>, tensor<23x19xi16>, tensor<23xi1>
}

// -----
// An embedding from a resource, with an assertion such as torch-mlir writes.
func.func @main(%words: tensor<?x6xi64>) -> tensor<?x6x2xf32> {
  %table = arith.constant dense_resource<table> : tensor<4x2xf32>
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %words, %c0 : tensor<?x6xi64>
  %room = tensor.empty(%n) : tensor<?x6x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, j, k)>],
                       iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%words : tensor<?x6xi64>) outs(%room : tensor<?x6x2xf32>) {
  ^bb0(%word: i64, %old: f32):
    %row = arith.index_cast %word : i64 to index
    %fits = arith.cmpi slt, %row, %c4 : index
    cf.assert %fits, "index must be smaller than dim size"
    %k = linalg.index 2 : index
    %v = tensor.extract %table[%row, %k] : tensor<4x2xf32>
    linalg.yield %v : f32
  } -> tensor<?x6x2xf32>
  return %0 : tensor<?x6x2xf32>
}
{-# dialect_resources: { builtin: {
  table: "0x040000000000803F0000004000004040000080400000A0400000C0400000E04000000041"
} } #-}

// -----
// A batch normalization of a product, which is folded into its weights.
#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
func.func @main(%x: tensor<30x2xf32>) -> tensor<30x3xf32> {
  %w = arith.constant dense<[[1.0, -2.0, 3.0], [0.5, 0.25, -4.0]]> : tensor<2x3xf32>
  %mean = arith.constant dense<[0.1, -0.2, 0.3]> : tensor<3xf32>
  %variance = arith.constant dense<[4.0, 0.5, 9.0]> : tensor<3xf32>
  %zeros = arith.constant dense<0.0> : tensor<30x3xf32>
  %sum = linalg.matmul ins(%x, %w : tensor<30x2xf32>, tensor<2x3xf32>) outs(%zeros : tensor<30x3xf32>) -> tensor<30x3xf32>
  %0 = linalg.generic {indexing_maps = [#all, #column, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sum, %mean, %variance : tensor<30x3xf32>, tensor<3xf32>, tensor<3xf32>) outs(%zeros : tensor<30x3xf32>) {
  ^bb0(%v: f32, %m: f32, %s: f32, %old: f32):
    %centred = arith.subf %v, %m : f32
    %scale = math.rsqrt %s : f32
    %scaled = arith.mulf %centred, %scale : f32
    %shifted = arith.subf %s, %scaled : f32
    linalg.yield %shifted : f32
  } -> tensor<30x3xf32>
  return %0 : tensor<30x3xf32>
}

// -----
// Results that are an argument, a constant and one tensor twice; single elements; a branch.
func.func @main(%x: tensor<5x4xf32>, %at: tensor<i64>) -> (tensor<5x4xf32>, tensor<2xi32>, tensor<5x4xf32>, tensor<5x4xf32>, tensor<2xf32>, tensor<9xf32>) {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %pair = arith.constant dense<[7, -8]> : tensor<2xi32>
  %number = tensor.extract %at[] : tensor<i64>
  %i = arith.index_cast %number : i64 to index
  %v = tensor.extract %x[%i, %c1] : tensor<5x4xf32>
  %minus = arith.negf %v : f32
  %changed = tensor.insert %minus into %x[%c1, %i] : tensor<5x4xf32>
  %both = tensor.from_elements %v, %minus : tensor<2xf32>
  %long = tensor.generate {
  ^bb0(%j: index):
    %within = arith.cmpi ult, %j, %c5 : index
    %r = scf.if %within -> f32 {
      %e = tensor.extract %changed[%j, %i] : tensor<5x4xf32>
      scf.yield %e : f32
    } else {
      scf.yield %minus : f32
    }
    tensor.yield %r : f32
  } : tensor<9xf32>
  return %x, %pair, %changed, %changed, %both, %long
      : tensor<5x4xf32>, tensor<2xi32>, tensor<5x4xf32>, tensor<5x4xf32>, tensor<2xf32>, tensor<9xf32>
}

// -----
// TOSA.
func.func @main(%x: tensor<2x9x9x4xf32>, %w: tensor<6x3x3x4xf32>, %b: tensor<6xf32>, %m: tensor<2x96x5xf32>) -> tensor<2x1x5xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %b, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<2x9x9x4xf32>, tensor<6x3x3x4xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x9x9x6xf32>
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 2.0 : f32} : (tensor<2x9x9x6xf32>) -> tensor<2x9x9x6xf32>
  %2 = tosa.max_pool2d %1 {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<2x9x9x6xf32>) -> tensor<2x4x4x6xf32>
  %3 = tosa.avg_pool2d %2, %zero, %zero {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<2x4x4x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x4x6xf32>
  %shape = tosa.const_shape {values = dense<[2, 1, 96]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %4 = tosa.reshape %3, %shape : (tensor<2x4x4x6xf32>, !tosa.shape<3>) -> tensor<2x1x96xf32>
  %5 = tosa.matmul %4, %m, %zero, %zero : (tensor<2x1x96xf32>, tensor<2x96x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1x5xf32>
  %6 = tosa.sigmoid %5 : (tensor<2x1x5xf32>) -> tensor<2x1x5xf32>
  return %6 : tensor<2x1x5xf32>
}
