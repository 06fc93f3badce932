func.func @main(%x: tensor<1024xf32>, %y: tensor<1024xf32>) -> tensor<f32> {
  %left = math.exp %x : tensor<1024xf32>
  %right = math.tanh %y : tensor<1024xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = linalg.dot ins(%left, %right : tensor<1024xf32>, tensor<1024xf32>) outs(%zero : tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
