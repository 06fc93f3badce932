// RUN: rm -rf %t && mkdir %t && cd %t
!five = tensor<5xf32>

// RUN: %npy write x.npy f4 5 -200 -100 0 100 200
// RUN: heddle run %s --entry activations --grad --input x.npy x.npy x.npy --output y.npy sum.npy a.npy b.npy c.npy
// RUN: %npy show a.npy b.npy c.npy | FileCheck %s --check-prefix=SLOPES
// SLOPES:      (5,) {{-?0 -?0}} 0.25 {{-?0 -?0$}}
// SLOPES-NEXT: (5,) 0 {{0|.*e-44}} 0.5 1 1
// SLOPES-NEXT: (5,) 0 {{0|.*e-44}} 1 1 1
// Sigmoid, softplus and ELU as exporters spell them. The loss need not be the first result.
func.func @activations(%a: !five, %b: !five, %c: !five) -> (!five, tensor<f32>) {
  %zeros = arith.constant dense<0.0> : !five
  %ones = arith.constant dense<1.0> : !five
  %minus = arith.negf %a : !five
  %odds = math.exp %minus : !five
  %below = arith.addf %odds, %ones : !five
  %sigmoid = arith.divf %ones, %below : !five

  %twenty = arith.constant dense<20.0> : !five
  %large = arith.cmpf ogt, %b, %twenty : !five
  %e = math.exp %b : !five
  %soft = math.log1p %e : !five
  %softplus = arith.select %large, %b, %soft : tensor<5xi1>, !five

  %right = linalg.map ins(%zeros, %c : !five, !five) outs(%zeros : !five) (%x: f32, %y: f32, %old: f32) {
    %wins = arith.cmpf ogt, %x, %y : f32
    %r = arith.select %wins, %x, %y : f32
    linalg.yield %r : f32
  }
  %left = arith.minimumf %zeros, %c : !five
  %curve = math.exp %left : !five
  %elu = arith.addf %right, %curve : !five

  %two = arith.addf %sigmoid, %softplus : !five
  %all = arith.addf %two, %elu : !five
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%all : !five) outs(%zero : tensor<f32>) dimensions = [0]
  return %all, %sum : !five, tensor<f32>
}

// RUN: %npy write x.npy f4 5 1e-40 1 0 -1 1e999
// RUN: heddle run %s --entry logarithms --input x.npy --output a.npy b.npy
// RUN: %npy show a.npy b.npy | FileCheck %s --check-prefix=LOG
// LOG: -92.1034 0 -inf nan inf
// LOG: -132.877 0 -inf nan inf
func.func @logarithms(%x: !five) -> (!five, !five) {
  %0 = math.log %x : !five
  %1 = math.log2 %x : !five
  return %0, %1 : !five, !five
}

// RUN: %npy write x.npy f4 5 1e-30 0.5 -2 9 -1e999
// RUN: heddle run %s --entry erf --input x.npy --output a.npy && %npy show a.npy | FileCheck %s --check-prefix=ERF
// ERF: 1.12838e-30 0.5205 -0.995322 1 -1
func.func @erf(%x: !five) -> !five {
  %0 = math.erf %x : !five
  return %0 : !five
}

// RUN: %npy write x.npy i4 2 -2147483648 7 && %npy write y.npy i4 2 -1 && %npy write z.npy i4 2 0
// RUN: heddle run %s --entry division --input x.npy y.npy --output a.npy b.npy
// RUN: %npy show a.npy b.npy | FileCheck %s --check-prefix=WRAP
// WRAP: -2.14748e+09 -7
// WRAP: (2,) 0 0
// RUN: not heddle run %s --entry division --input x.npy z.npy --output a.npy b.npy 2>&1 | FileCheck %s --check-prefix=ZERO
// ZERO: an integer is divided by zero
func.func @division(%x: tensor<2xi32>, %y: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %0 = arith.divsi %x, %y : tensor<2xi32>
  %1 = arith.remsi %x, %y : tensor<2xi32>
  return %0, %1 : tensor<2xi32>, tensor<2xi32>
}

// RUN: %npy write x.npy i1 3
// RUN: heddle run %s --entry crop --input x.npy --output a.npy && %npy show a.npy | FileCheck %s --check-prefix=CROP
// CROP: (4,) 1 2 9 9
// RUN: %npy write x.npy i1 1 && not heddle run %s --entry crop --input x.npy --output a.npy 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: at this batch size, a tensor has no elements
func.func @crop(%x: tensor<?xi8>) -> tensor<?xi8> {
  %nine = arith.constant 9 : i8
  %0 = tensor.pad %x low[-1] high[2] {
  ^bb0(%i: index):
    tensor.yield %nine : i8
  } : tensor<?xi8> to tensor<?xi8>
  return %0 : tensor<?xi8>
}
