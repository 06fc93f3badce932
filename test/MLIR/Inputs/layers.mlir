// A padded, strided and grouped convolution, a pooling, and a product.
func.func @main(%x: tensor<?x8x11x9xf64>, %w: tensor<2x6x4x3x3xf64>, %m: tensor<96x7xf64>) -> tensor<f64> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %n = tensor.dim %x, %c0 : tensor<?x8x11x9xf64>
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %zero : f64
  } : tensor<?x8x11x9xf64> to tensor<?x8x13x11xf64>
  %groups = tensor.expand_shape %padded [[0], [1, 2], [3], [4]] output_shape [%n, 2, 4, 13, 11]
      : tensor<?x8x13x11xf64> into tensor<?x2x4x13x11xf64>
  %z0 = tensor.splat %zero[%n] : tensor<?x2x6x6x7xf64>
  %conv = linalg.conv_2d_ngchw_gfchw {strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}
      ins(%groups, %w : tensor<?x2x4x13x11xf64>, tensor<2x6x4x3x3xf64>) outs(%z0 : tensor<?x2x6x6x7xf64>) -> tensor<?x2x6x6x7xf64>
  %bent = math.tanh %conv : tensor<?x2x6x6x7xf64>
  %channels = tensor.collapse_shape %bent [[0], [1, 2], [3], [4]] : tensor<?x2x6x6x7xf64> into tensor<?x12x6x7xf64>
  %window = tensor.empty() : tensor<3x4xf64>
  %z1 = tensor.splat %zero[%n] : tensor<?x12x4x2xf64>
  %pool = linalg.pooling_nchw_max {strides = dense<[1, 2]> : vector<2xi64>}
      ins(%channels, %window : tensor<?x12x6x7xf64>, tensor<3x4xf64>) outs(%z1 : tensor<?x12x4x2xf64>) -> tensor<?x12x4x2xf64>
  %flat = tensor.collapse_shape %pool [[0], [1, 2, 3]] : tensor<?x12x4x2xf64> into tensor<?x96xf64>
  %z2 = tensor.splat %zero[%n] : tensor<?x7xf64>
  %scores = linalg.matmul ins(%flat, %m : tensor<?x96xf64>, tensor<96x7xf64>) outs(%z2 : tensor<?x7xf64>) -> tensor<?x7xf64>
  %waves = math.sin %scores : tensor<?x7xf64>
  %start = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.reduce { arith.addf } ins(%waves : tensor<?x7xf64>) outs(%start : tensor<f64>) dimensions = [0, 1]
  return %sum : tensor<f64>
}
