// The sum of the squares of the chosen rows.
func.func @main(%table: tensor<3x2xf32>, %rows: tensor<?xi64>, %scales: tensor<?xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %two = tensor.empty() : tensor<2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> ()>],
                       iterator_types = ["reduction", "reduction"]}
      ins(%rows, %scales, %two : tensor<?xi64>, tensor<?xf32>, tensor<2xf32>) outs(%zero : tensor<f32>) {
  ^bb0(%row: i64, %scale: f32, %unused: f32, %sum: f32):
    %i = arith.index_cast %row : i64 to index
    %j = linalg.index 1 : index
    %v = tensor.extract %table[%i, %j] : tensor<3x2xf32>
    %square = arith.mulf %v, %v : f32
    %scaled = arith.mulf %square, %scale : f32
    %more = arith.addf %sum, %scaled : f32
    linalg.yield %more : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
