// isl generates the loops. This restates them with expressions.
#include "heddle/LLVM/Nests/Scan.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include <isl/aff.h>
#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/union_map.h>
#include <isl/val.h>

using namespace llvm;

namespace heddle::nests {

class Scanner {
public:
  explicit Scanner(const Set &Given)
      : Given(Given), Owner(*Given.Owner), Context(Owner.Context) {}
  std::optional<Code> run(ArrayRef<Timed> All);

private:
  static constexpr unsigned MaxNodes = 400;
  static constexpr uint64_t FirstRank = 2;

  isl_id *name(const char *Text, size_t Number) const {
    return isl_id_alloc(Owner.Solver, Text,
                        reinterpret_cast<void *>(Number + 1));
  }
  size_t numberIn(isl_ast_expr *Name);
  isl_map *timesOf(const Timed &Each, size_t Number);
  /// These take their argument.
  Expr read(isl_ast_expr *E);
  Code read(isl_ast_node *Node);
  Expr operation(isl_ast_expr *E);
  Code loop(isl_ast_node *Node);

  const Set &Given;
  Sets &Owner;
  ExprContext &Context;
  Axes Counters;
  unsigned Nodes = 0;
  bool Complete = true;
};

size_t Scanner::numberIn(isl_ast_expr *Name) {
  isl_id *Id = isl_ast_expr_id_get_id(Name);
  auto Number = reinterpret_cast<size_t>(isl_id_get_user(Id));
  isl_id_free(Id);
  isl_ast_expr_free(Name);
  // isl names a loop itself if the times leave some points unordered.
  Complete &= Number != 0;
  return Number ? Number - 1 : 0;
}

Expr Scanner::operation(isl_ast_expr *E) {
  SmallVector<Expr, 3> Of;
  for (int I = 0; I < isl_ast_expr_op_get_n_arg(E); ++I)
    Of.push_back(read(isl_ast_expr_op_get_arg(E, I)));
  auto Fold = [&](Expr (*Join)(Expr, Expr)) {
    Expr All = Of[0];
    for (Expr Each : drop_begin(Of))
      All = Join(All, Each);
    return All;
  };
  switch (isl_ast_expr_op_get_type(E)) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then:
  case isl_ast_expr_op_min:
    return Fold(minOf);
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else:
  case isl_ast_expr_op_max:
    return Fold(maxOf);
  case isl_ast_expr_op_minus:
    return -Of[0];
  case isl_ast_expr_op_add:
    return Of[0] + Of[1];
  case isl_ast_expr_op_sub:
  case isl_ast_expr_op_ge:
    return Of[0] - Of[1];
  case isl_ast_expr_op_mul:
    return Of[0] * Of[1];
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_fdiv_q:
  case isl_ast_expr_op_pdiv_q:
    return floorDiv(Of[0], Of[1]);
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r: // Only ever compared with 0.
    return floorMod(Of[0], Of[1]);
  case isl_ast_expr_op_cond:
  case isl_ast_expr_op_select:
    return selectOf(Of[0], Of[1], Of[2]);
  case isl_ast_expr_op_eq:
    return isZero(Of[0] - Of[1]);
  case isl_ast_expr_op_le:
    return Of[1] - Of[0];
  case isl_ast_expr_op_lt:
    return Of[1] - Of[0] - 1;
  case isl_ast_expr_op_gt:
    return Of[0] - Of[1] - 1;
  default:
    return {};
  }
}

Expr Scanner::read(isl_ast_expr *E) {
  Expr Result;
  if (isl_ast_expr_get_type(E) == isl_ast_expr_op) {
    Result = operation(E);
  } else if (isl_ast_expr_get_type(E) == isl_ast_expr_int) {
    isl_val *V = isl_ast_expr_int_get_val(E);
    if (V && isl_val_cmp_si(V, INT64_MAX) < 0 &&
        isl_val_cmp_si(V, -INT64_MAX) > 0)
      Result = Context.constant(isl_val_get_num_si(V));
    isl_val_free(V);
  } else if (isl_id *Id = isl_ast_expr_id_get_id(E)) {
    Result = isl_id_get_name(Id)[0] == 'c'
                 ? Context.of(Counters[numberIn(isl_ast_expr_copy(E))])
                 : Owner.invariantNamed(isl_id_copy(Id));
    isl_id_free(Id);
  }
  isl_ast_expr_free(E);
  Complete &= bool(Result);
  return Result;
}

Code Scanner::loop(isl_ast_node *Node) {
  Code Result{Code::Loop};
  Result.Position = numberIn(isl_ast_node_for_get_iterator(Node));
  Result.Counter = Counters[Result.Position];
  Result.First = Result.Last = read(isl_ast_node_for_get_init(Node));
  if (isl_ast_node_for_is_degenerate(Node) == isl_bool_false) {
    Result.Step = read(isl_ast_node_for_get_inc(Node)).asConstant().value_or(0);
    auto [Slope, Last] =
        read(isl_ast_node_for_get_cond(Node)).split(Result.Counter);
    Result.Last = Last;
    Complete &= Result.Step > 0 && Slope.asConstant() == -1 &&
                !Last.mentions(Result.Counter);
  }
  Result.Body.push_back(read(isl_ast_node_for_get_body(Node)));
  return Result;
}

Code Scanner::read(isl_ast_node *Node) {
  scope_exit Free([&] { isl_ast_node_free(Node); });
  Code Result;
  Complete &= ++Nodes <= MaxNodes;
  switch (Complete ? isl_ast_node_get_type(Node) : isl_ast_node_error) {
  case isl_ast_node_for:
    return loop(Node);
  case isl_ast_node_if:
    Result.Is = Code::Branch;
    Result.Test = read(isl_ast_node_if_get_cond(Node));
    // isl writes "true" as 1 and "false" as 0.
    if (Result.Test.asConstant())
      Complete = false;
    Result.Body.push_back(read(isl_ast_node_if_get_then_node(Node)));
    if (isl_ast_node_if_has_else_node(Node) == isl_bool_true)
      Result.Body.push_back(read(isl_ast_node_if_get_else_node(Node)));
    return Result;
  case isl_ast_node_block: {
    isl_ast_node_list *List = isl_ast_node_block_get_children(Node);
    for (int I = 0; I < isl_ast_node_list_size(List); ++I)
      Result.Body.push_back(read(isl_ast_node_list_get_at(List, I)));
    isl_ast_node_list_free(List);
    return Result;
  }
  case isl_ast_node_user: {
    isl_ast_expr *Call = isl_ast_node_user_get_expr(Node);
    Result.Is = Code::Point;
    Result.Of = numberIn(isl_ast_expr_op_get_arg(Call, 0));
    for (int I = 1; I < isl_ast_expr_op_get_n_arg(Call); ++I)
      Result.At.push_back(read(isl_ast_expr_op_get_arg(Call, I)));
    isl_ast_expr_free(Call);
    return Result;
  }
  default:
    Complete = false;
    return Result;
  }
}

isl_map *Scanner::timesOf(const Timed &Each, size_t Number) {
  isl_map *Times = isl_map_from_domain(isl_set_copy(Each.Points.Points));
  for (size_t At = 0; At < Counters.size(); ++At)
    Times = isl_map_flat_range_product(
        Times, isl_map_from_pw_aff(Owner.function(
                   At < Each.Time.size() ? Each.Time[At] : Context.constant(0),
                   Each.Points.axes())));
  return isl_map_set_tuple_id(Times, isl_dim_in, name("S", Number));
}

std::optional<Code> Scanner::run(ArrayRef<Timed> All) {
  for (const Timed &Each : All)
    while (Counters.size() < Each.Time.size())
      Counters.push_back(Owner.counter(FirstRank + Counters.size(), {}));
  isl_union_map *Order = isl_union_map_empty_ctx(Owner.Solver);
  for (auto [Number, Each] : enumerate(All))
    Order = isl_union_map_add_map(Order, timesOf(Each, Number));
  isl_id_list *Names = isl_id_list_alloc(Owner.Solver, int(Counters.size()));
  for (size_t At = 0; At < Counters.size(); ++At)
    Names = isl_id_list_add(Names, name("c", At));

  isl_ast_build *Build =
      isl_ast_build_from_context(isl_set_params(isl_set_copy(Given.Points)));
  Build = isl_ast_build_set_iterators(Build, Names);
  // One copy of each point's code.
  isl_space *Option = isl_space_set_tuple_name(
      isl_space_alloc(Owner.Solver, 0, Counters.size(), 1), isl_dim_out,
      "atomic");
  Build = isl_ast_build_set_options(
      Build, isl_union_map_from_map(isl_map_universe(Option)));
  Code Result = read(isl_ast_build_node_from_schedule_map(Build, Order));
  isl_ast_build_free(Build);
  if (!Complete || Owner.isOverBudget())
    return std::nullopt;
  return Result;
}

std::optional<Code> scan(ArrayRef<Timed> All, const Set &Given) {
  return Given.isKnown() ? Scanner(Given).run(All) : std::nullopt;
}

} // namespace heddle::nests
