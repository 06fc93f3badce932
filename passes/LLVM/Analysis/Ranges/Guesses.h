// What is guessed to hold on entry to each procedure and around each loop, with
// the rules that the guesses must obey. A wrong guess costs only time.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_GUESSES_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_GUESSES_H

#include "Model.h"

namespace heddle::ranges {

/// The lengths that a procedure seems to work with, such as `n` and `hi - lo`.
/// A difference comes once, with the later input first.
llvm::SmallVector<Expr, 8> extentsOf(const Procedure &P);

/// The pairs of the top procedure's inputs that seem to be the ends of a range,
/// in the order of its arguments.
llvm::SmallVector<std::pair<const Input *, const Input *>, 2> endsOf(Model &M);
enum class EndOrder : uint8_t { Unknown, AsGiven, Reversed };

/// The preconditions of the top procedure are taken on trust, to be tested at
/// run time, so they must be ones that ordinary calls meet: sizes that are
/// neither negative nor huge, and ends in order. In a strict model, sizes are
/// also powers of two, and pitches are no less than they. Every call that the
/// model makes must meet its callee's preconditions.
void guessPreconditions(Model &M, Induction &Proof, EndOrder Ends);

} // namespace heddle::ranges

#endif
