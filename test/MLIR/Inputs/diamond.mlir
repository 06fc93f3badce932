!square = tensor<32x32xf32>
func.func @main(%x: !square, %y: !square) -> !square {
  %w = arith.constant dense<[1.0, 0.5]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : !square
  %top = math.tanh %x : !square
  %left = linalg.matmul ins(%top, %y : !square, !square) outs(%zeros : !square) -> !square
  %right = linalg.matmul ins(%y, %top : !square, !square) outs(%zeros : !square) -> !square
  %bottom = linalg.matmul ins(%left, %right : !square, !square) outs(%zeros : !square) -> !square
  %scaled = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j mod 2)>, affine_map<(i, j) -> (i, j)>],
                            iterator_types = ["parallel", "parallel"]}
      ins(%bottom, %w : !square, tensor<2xf32>) outs(%zeros : !square) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %r = arith.divf %b, %a : f32
    linalg.yield %r : f32
  } -> !square
  return %scaled : !square
}
