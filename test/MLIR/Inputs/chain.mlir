// Four products in a row, and the sum of the last.
!square = tensor<64x64xf32>
func.func @main(%x: !square, %w: !square) -> tensor<f32> {
  %zeros = arith.constant dense<0.0> : !square
  %0 = linalg.matmul ins(%x, %w : !square, !square) outs(%zeros : !square) -> !square
  %1 = linalg.matmul ins(%0, %w : !square, !square) outs(%zeros : !square) -> !square
  %2 = linalg.matmul ins(%1, %w : !square, !square) outs(%zeros : !square) -> !square
  %3 = linalg.matmul ins(%2, %w : !square, !square) outs(%zeros : !square) -> !square
  %zero = arith.constant dense<0.0> : tensor<f32>
  %4 = linalg.reduce { arith.addf } ins(%3 : !square) outs(%zero : tensor<f32>) dimensions = [0, 1]
  return %4 : tensor<f32>
}
