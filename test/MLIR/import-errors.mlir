// RUN: %mlir-opt %s -p 'builtin.module(heddle-import)' --verify-diagnostics

func.func @elided() -> tensor<4xf32> {
  // expected-error @+1 {{the weights '__elided__' are elided or missing}}
  %0 = arith.constant dense_resource<__elided__> : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----
func.func @short() -> tensor<4xf32> {
  // expected-error @+1 {{the weights 'few' have 4 bytes, but their type needs 16}}
  %0 = arith.constant dense_resource<few> : tensor<4xf32>
  return %0 : tensor<4xf32>
}
{-# dialect_resources: { builtin: { few: "0x040000000000803F" } } #-}

// -----
func.func @loop(%x: tensor<4xf32>, %go: i1) -> tensor<4xf32> {
  // expected-error @+1 {{the operation 'scf.while' is not supported}}
  %0 = scf.while (%now = %x) : (tensor<4xf32>) -> tensor<4xf32> {
    scf.condition(%go) %now : tensor<4xf32>
  } do {
  ^bb0(%next: tensor<4xf32>):
    scf.yield %next : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}

// -----
// expected-error @+1 {{the type 'f16' is not supported}}
func.func @half(%x: tensor<4xf16>) -> tensor<4xf16> {
  return %x : tensor<4xf16>
}

// -----
// expected-error @+1 {{a tensor has more than 2^36 elements}}
func.func @huge(%x: tensor<1000000x1000000xf32>) -> tensor<1000000x1000000xf32> {
  return %x : tensor<1000000x1000000xf32>
}

// -----
// expected-error @+1 {{a tensor has no elements}}
func.func @empty(%x: tensor<0xf32>) -> tensor<0xf32> {
  return %x : tensor<0xf32>
}

// -----
func.func @size_from_data(%n: index) -> tensor<?xf32> {
  // expected-error @+1 {{a size or an offset depends on more than the batch size}}
  %0 = tensor.empty(%n) : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----
// expected-error @+1 {{choose an entry; the functions are a, b}}
module {
  func.func @a(%x: f32) -> f32 { return %x : f32 }
  func.func @b(%x: f32) -> f32 { return %x : f32 }
}
