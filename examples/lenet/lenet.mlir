// LeNet-5 and its cross-entropy loss, for a batch of any size. The weights are
// arguments, so that they can have gradients.

// The pooling windows start from 0, which is also a ReLU.
func.func private @features(%images: tensor<?x1x28x28xf32>,
    %w1: tensor<6x1x5x5xf32>, %b1: tensor<6xf32>,
    %w2: tensor<16x6x5x5xf32>, %b2: tensor<16xf32>) -> tensor<?x400xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %images, %c0 : tensor<?x1x28x28xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %padded = tensor.pad %images low[0, 0, 2, 2] high[0, 0, 2, 2] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %zero : f32
  } : tensor<?x1x28x28xf32> to tensor<?x1x32x32xf32>

  %room1 = tensor.empty(%n) : tensor<?x6x28x28xf32>
  %bias1 = linalg.broadcast ins(%b1 : tensor<6xf32>) outs(%room1 : tensor<?x6x28x28xf32>) dimensions = [0, 2, 3]
  %conv1 = linalg.conv_2d_nchw_fchw ins(%padded, %w1 : tensor<?x1x32x32xf32>, tensor<6x1x5x5xf32>)
      outs(%bias1 : tensor<?x6x28x28xf32>) -> tensor<?x6x28x28xf32>
  %floor1 = tensor.splat %zero[%n] : tensor<?x6x14x14xf32>
  %pool1 = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%conv1, %window : tensor<?x6x28x28xf32>, tensor<2x2xf32>)
      outs(%floor1 : tensor<?x6x14x14xf32>) -> tensor<?x6x14x14xf32>

  %room2 = tensor.empty(%n) : tensor<?x16x10x10xf32>
  %bias2 = linalg.broadcast ins(%b2 : tensor<16xf32>) outs(%room2 : tensor<?x16x10x10xf32>) dimensions = [0, 2, 3]
  %conv2 = linalg.conv_2d_nchw_fchw ins(%pool1, %w2 : tensor<?x6x14x14xf32>, tensor<16x6x5x5xf32>)
      outs(%bias2 : tensor<?x16x10x10xf32>) -> tensor<?x16x10x10xf32>
  %floor2 = tensor.splat %zero[%n] : tensor<?x16x5x5xf32>
  %pool2 = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%conv2, %window : tensor<?x16x10x10xf32>, tensor<2x2xf32>)
      outs(%floor2 : tensor<?x16x5x5xf32>) -> tensor<?x16x5x5xf32>

  %flat = tensor.collapse_shape %pool2 [[0], [1, 2, 3]] : tensor<?x16x5x5xf32> into tensor<?x400xf32>
  return %flat : tensor<?x400xf32>
}

func.func private @scores(%features: tensor<?x400xf32>,
    %w3: tensor<400x120xf32>, %b3: tensor<120xf32>,
    %w4: tensor<120x84xf32>, %b4: tensor<84xf32>,
    %w5: tensor<84x10xf32>, %b5: tensor<10xf32>) -> tensor<?x10xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %features, %c0 : tensor<?x400xf32>

  %zeros3 = tensor.splat %zero[%n] : tensor<?x120xf32>
  %bias3 = linalg.broadcast ins(%b3 : tensor<120xf32>) outs(%zeros3 : tensor<?x120xf32>) dimensions = [0]
  %sum3 = linalg.matmul ins(%features, %w3 : tensor<?x400xf32>, tensor<400x120xf32>)
      outs(%bias3 : tensor<?x120xf32>) -> tensor<?x120xf32>
  %relu3 = arith.maximumf %sum3, %zeros3 : tensor<?x120xf32>

  %zeros4 = tensor.splat %zero[%n] : tensor<?x84xf32>
  %bias4 = linalg.broadcast ins(%b4 : tensor<84xf32>) outs(%zeros4 : tensor<?x84xf32>) dimensions = [0]
  %sum4 = linalg.matmul ins(%relu3, %w4 : tensor<?x120xf32>, tensor<120x84xf32>)
      outs(%bias4 : tensor<?x84xf32>) -> tensor<?x84xf32>
  %relu4 = arith.maximumf %sum4, %zeros4 : tensor<?x84xf32>

  %room5 = tensor.empty(%n) : tensor<?x10xf32>
  %bias5 = linalg.broadcast ins(%b5 : tensor<10xf32>) outs(%room5 : tensor<?x10xf32>) dimensions = [0]
  %sum5 = linalg.matmul ins(%relu4, %w5 : tensor<?x84xf32>, tensor<84x10xf32>)
      outs(%bias5 : tensor<?x10xf32>) -> tensor<?x10xf32>
  return %sum5 : tensor<?x10xf32>
}

// Summed over the batch.
func.func private @cross_entropy(%scores: tensor<?x10xf32>, %labels: tensor<?xi64>) -> tensor<f32> {
  %chances = linalg.softmax dimension(1) ins(%scores : tensor<?x10xf32>)
      outs(%scores : tensor<?x10xf32>) -> tensor<?x10xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %loss = linalg.generic {indexing_maps = [affine_map<(n) -> (n)>, affine_map<(n) -> ()>],
                          iterator_types = ["reduction"]}
      ins(%labels : tensor<?xi64>) outs(%zero : tensor<f32>) {
  ^bb0(%label: i64, %sum: f32):
    %n = linalg.index 0 : index
    %k = arith.index_cast %label : i64 to index
    %chance = tensor.extract %chances[%n, %k] : tensor<?x10xf32>
    %tiny = arith.constant 1.0e-30 : f32
    %safe = arith.addf %chance, %tiny : f32
    %log = math.log %safe : f32
    %surprise = arith.negf %log : f32
    %more = arith.addf %sum, %surprise : f32
    linalg.yield %more : f32
  } -> tensor<f32>
  return %loss : tensor<f32>
}

func.func @main(%images: tensor<?x1x28x28xf32>, %labels: tensor<?xi64>,
    %w1: tensor<6x1x5x5xf32>, %b1: tensor<6xf32>, %w2: tensor<16x6x5x5xf32>, %b2: tensor<16xf32>,
    %w3: tensor<400x120xf32>, %b3: tensor<120xf32>, %w4: tensor<120x84xf32>, %b4: tensor<84xf32>,
    %w5: tensor<84x10xf32>, %b5: tensor<10xf32>) -> (tensor<f32>, tensor<?x10xf32>) {
  %features = call @features(%images, %w1, %b1, %w2, %b2) : (tensor<?x1x28x28xf32>,
      tensor<6x1x5x5xf32>, tensor<6xf32>, tensor<16x6x5x5xf32>, tensor<16xf32>) -> tensor<?x400xf32>
  %scores = call @scores(%features, %w3, %b3, %w4, %b4, %w5, %b5) : (tensor<?x400xf32>,
      tensor<400x120xf32>, tensor<120xf32>, tensor<120x84xf32>, tensor<84xf32>,
      tensor<84x10xf32>, tensor<10xf32>) -> tensor<?x10xf32>
  %loss = call @cross_entropy(%scores, %labels) : (tensor<?x10xf32>, tensor<?xi64>) -> tensor<f32>
  return %loss, %scores : tensor<f32>, tensor<?x10xf32>
}
