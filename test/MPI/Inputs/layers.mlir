func.func @main(%x: tensor<16x40xf32>, %first: tensor<40x60xf32>, %second: tensor<60x30xf32>) -> tensor<f32> {
  %z0 = arith.constant dense<0.0> : tensor<16x60xf32>
  %0 = linalg.matmul ins(%x, %first : tensor<16x40xf32>, tensor<40x60xf32>) outs(%z0 : tensor<16x60xf32>) -> tensor<16x60xf32>
  %1 = math.tanh %0 : tensor<16x60xf32>
  %z1 = arith.constant dense<0.0> : tensor<16x30xf32>
  %2 = linalg.matmul ins(%1, %second : tensor<16x60xf32>, tensor<60x30xf32>) outs(%z1 : tensor<16x30xf32>) -> tensor<16x30xf32>
  %3 = math.erf %2 : tensor<16x30xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %4 = linalg.reduce { arith.addf } ins(%3 : tensor<16x30xf32>) outs(%zero : tensor<f32>) dimensions = [0, 1]
  return %4 : tensor<f32>
}
