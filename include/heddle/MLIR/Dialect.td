// The operations that hold a tensor graph between Heddle's passes.

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpBase.td"

def Heddle_Dialect : Dialect {
  let name = "heddle";
  let summary = "Tensors as formulas over loops, with their plan";
  let description = [{
    In every map, the dimensions are loops that start at 0, and symbol 0 is the
    batch size. The passes add their decisions as attributes.
  }];
  let cppNamespace = "::heddle::dialect";
}

class Heddle_Op<string mnemonic, list<Trait> traits = []>
    : Op<Heddle_Dialect, mnemonic, traits>;

def ComputeOp : Heddle_Op<"compute"> {
  let summary = "Yields an element at each point of its loops";
  let description = [{
    Without `loops` and `into`, there is a loop for each dimension.
  }];
  let arguments = (ins AffineMapAttr:$shape, OptionalAttr<AffineMapAttr>:$loops,
                       OptionalAttr<AffineMapAttr>:$into);
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $shape (`loops` $loops^)? (`into` $into^)? attr-dict-with-keyword $body
    `:` type($result)
  }];
}

def ScatterOp : Heddle_Op<"scatter"> {
  let summary = "Adds to the elements of a copy of a tensor";
  let description = [{
    At each point it yields a value, and the `heddle.read` of the element that
    the value is added to.
  }];
  let arguments = (ins AffineMapAttr:$loops);
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat =
      "`loops` $loops attr-dict-with-keyword $body `:` type($result)";
}

def AssembleOp : Heddle_Op<"assemble"> {
  let summary = "A tensor that its pieces fill, each from its offsets";
  let arguments = (ins Variadic<AnyRankedTensor>:$pieces, AffineMapAttr:$shape,
                       AffineMapArrayAttr:$offsets);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $shape `(` $pieces `)` `at` $offsets attr-dict `:`
    functional-type($pieces, $result)
  }];
}

def RequireOp : Heddle_Op<"require"> {
  let summary = "Refuses the batch sizes that make the expression negative";
  let arguments = (ins AffineMapAttr:$bound, StrAttr:$message);
  let assemblyFormat = "$bound `,` $message attr-dict";
}

def LaunchOp : Heddle_Op<"launch"> {
  let summary = "Runs a segment of a kernel on a stream, or only waits";
  let description = [{
    It waits for the launches with those numbers, which count from 0.
  }];
  let arguments = (ins Optional<AnyRankedTensor>:$kernel, I32Attr:$stream,
                       DenseI32ArrayAttr:$waits, I32Attr:$multiprocessors,
                       DefaultValuedOptionalAttr<F64Attr, "0.">:$from,
                       DefaultValuedOptionalAttr<F64Attr, "1.">:$to,
                       OptionalAttr<I32Attr>:$group);
  let assemblyFormat = [{
    `stream` $stream `waits` $waits `multiprocessors` $multiprocessors
    (`runs` $kernel^ `:` type($kernel))? attr-dict
  }];
}

def ReadOp : Heddle_Op<"read", [TypesMatchWith<
    "gives an element", "tensor", "result",
    "::llvm::cast<::mlir::ShapedType>($_self).getElementType()">]> {
  let summary = "An element. The symbols after the first are its operands";
  let arguments = (ins AnyRankedTensor:$tensor, AffineMapAttr:$at,
                       Variadic<I64>:$computed,
                       OptionalAttr<TypedAttrInterface>:$outside);
  let results = (outs AnyType:$result);
  let assemblyFormat =
      "$tensor $at (`(` $computed^ `)`)? attr-dict `:` type($tensor)";
}

def IndexOp : Heddle_Op<"index"> {
  let summary = "The value of an expression over the loops";
  let arguments = (ins AffineMapAttr:$value);
  let results = (outs I64:$result);
  let assemblyFormat = "$value attr-dict";
}

def ReduceOp : Heddle_Op<"reduce"> {
  let summary = "Steps its variables through more loops, and gives the first";
  let arguments = (ins Variadic<AnyType>:$firsts, AffineMapAttr:$loops);
  let results = (outs AnyType:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `(` $firsts `)` `loops` $loops attr-dict-with-keyword $body `:`
    functional-type($firsts, $result)
  }];
}

def CheckOp : Heddle_Op<"check", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Passes a value on, and fails the call unless the test holds";
  let arguments = (ins AnyType:$value, I1:$holds, StrAttr:$message);
  let results = (outs AnyType:$result);
  let assemblyFormat =
      "$value `if` $holds `,` $message attr-dict `:` type($value)";
}

def YieldOp : Heddle_Op<"yield", [Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
