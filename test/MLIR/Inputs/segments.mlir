// A long kernel beside a row of short ones.
func.func @main(%long: tensor<262144xf32>, %short: tensor<8xf32>) -> (tensor<262144xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %0 = math.exp %long : tensor<262144xf32>
  %1 = math.tanh %short : tensor<8xf32>
  %2 = math.tanh %1 : tensor<8xf32>
  %3 = math.tanh %2 : tensor<8xf32>
  %4 = math.tanh %3 : tensor<8xf32>
  return %0, %1, %2, %3, %4 : tensor<262144xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}
