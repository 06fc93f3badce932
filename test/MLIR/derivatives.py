"""Prints a function for same_tensors.py in which each derivative rule has arguments of its own."""

from linalg import Function

ANYWHERE = "exp exp2 expm1 sin cos tan atan sinh cosh tanh asinh erf erfc absf"
FLAT = "floor ceil round roundeven trunc"
PAIRS = "addf subf mulf maximumf minimumf maxnumf minnumf"
REDUCTIONS = "addf mulf maximumf minimumf maxnumf minnumf subf"
# Arguments are from -1 to 1. Here %high is %x + 2.5, and %small is %x / 2.
BODIES = [
    *(f"%r = math.{name} %x : T" for name in f"{ANYWHERE} {FLAT}".split()),
    *(f"%r = math.{name} %high : T" for name in ("log", "log2", "log10", "log1p", "acosh")),
    *(f"%r = math.{name} %high : T" for name in ("sqrt", "rsqrt", "cbrt")),
    *(f"%r = math.{name} %small : T" for name in ("asin", "acos", "atanh")),
    *(f"%r = arith.{name} %x, %y : T" for name in PAIRS.split()),
    *(f"%r = math.{name} %high, %y : T" for name in ("powf", "atan2", "copysign")),
    "%r = arith.negf %x : T",
    "%r = arith.divf %y, %high : T",
    "%n = math.exp %y : T; %r = arith.remf %high, %n : T",
    "%r = math.fma %x, %y, %small : T",
    "%r = math.copysign %x, %y : T",
    "%n = arith.constant 3 : i32; %r = math.fpowi %x, %n : T, i32",
    "%n = arith.constant -2.0 : T; %r = math.powf %high, %n : T",
    "%r = arith.maximumf %half, %x : T",
    "%c = arith.cmpf olt, %x, %y : T; %r = arith.select %c, %small, %y : T",
    "%n = arith.fptosi %high : T to i32; %f = arith.sitofp %n : i32 to T; "
    "%r = arith.mulf %f, %x : T",
]
START = (
    "%shift = arith.constant 2.5 : T; %half = arith.constant 0.5 : T; "
    "%high = arith.addf %x, %shift : T; %small = arith.mulf %x, %half : T; "
)

code = Function("f64")
results = [
    code.map(START + body, code.argument([3, 5]), (code.argument([3, 5]), [0, 1]))
    for body in BODIES
]
for name in REDUCTIONS.split():
    terms, first = code.argument([3, 4, 5]), code.argument([3, 5])
    results.append(
        code.generic(3, [(terms, [0, 1, 2])], (first, [0, 2]), f"%r = arith.{name} %old, %x : T")
    )
loss = code.filled([], 0)
for each in results:
    body = "%s = math.sin %x : T; %r = arith.addf %old, %s : T"
    loss = code.generic(2, [(each, [0, 1])], (loss, []), body)
print(code.text([loss]))
