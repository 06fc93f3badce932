#include "heddle/LLVM/Nests/Sets.h"
#include "llvm/ADT/STLExtras.h"
#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr unsigned MaxWrapBits = 16;
/// The ends of a box are fixed in a tile, so they rank below every counter.
constexpr uint64_t BoxRank = 1, TwinRank = uint64_t(1) << 62;

bool isFixed(const Term &T) {
  return none_of(T.Factors, [](const Atom *A) {
    return A->Innermost && A->Rank != BoxRank;
  });
}

/// Takes the value.
std::optional<int64_t> integerOf(isl_val *V) {
  std::optional<int64_t> Result;
  constexpr long Far = 1L << 60;
  if (isl_val_is_int(V) == isl_bool_true && isl_val_cmp_si(V, Far) < 0 &&
      isl_val_cmp_si(V, -Far) > 0)
    Result = isl_val_get_num_si(V);
  isl_val_free(V);
  return Result;
}
} // namespace

bool isAffine(Expr E) {
  return E && all_of(E.terms(), [](const Term &T) {
           if (isFixed(T))
             return true;
           const Atom &A = *T.Factors[0];
           switch (T.Factors.size() == 1 ? A.Is : Atom::Value) {
           case Atom::Variable:
             return A.IsCounter;
           case Atom::Div:
           case Atom::Mod:
             return A.Operands[1].asConstant().value_or(0) > 0 &&
                    isAffine(A.Operands[0]);
           case Atom::Wrap:
             return A.Bits <= MaxWrapBits && !A.Signed &&
                    isAffine(A.Operands[0]);
           case Atom::Min:
           case Atom::Max:
           case Atom::Select:
             return all_of(A.Operands, isAffine);
           default:
             return false;
           }
         });
}

Sets::Sets(ExprContext &Context, uint64_t Budget)
    : Context(Context), Solver(isl_ctx_alloc()),
      Parameters(isl_space_params_alloc(Solver, 0)) {
  isl_options_set_on_error(Solver, ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(Solver, Budget);
  for (auto [Depth, Twin] : enumerate(Twins))
    Twin = counter(TwinRank + Depth);
  for (auto &Ends : Box)
    for (const Atom *&Each : Ends)
      Each = Context.variable(BoxRank, Anywhere);
}

Sets::~Sets() {
  isl_space_free(Parameters);
  isl_ctx_free(Solver);
}

bool Sets::isOverBudget() const {
  // Making anything counts as an operation.
  isl_val *Probe = isl_val_zero(Solver);
  bool Failed = !Probe;
  isl_val_free(Probe);
  return Failed;
}

Atom *Sets::counter(uint64_t Rank, Interval Range) {
  Atom *New = Context.variable(Rank, Range);
  New->IsCounter = true;
  return New;
}

Expr Sets::twin(Expr E, ArrayRef<const Atom *> Along) const {
  return Rewriter([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
    if (const auto *Found = find(Along, &A); Found != Along.end())
      return Context.of(Twins[Found - Along.begin()]);
    return A.Innermost ? std::nullopt : std::optional(Context.of(&A));
  })(E);
}

Set Sets::everywhere() { return {this, isl_set_universe(space(0)), {}}; }

isl_space *Sets::space(unsigned Dimensions) {
  return isl_space_add_unnamed_tuple_ui(isl_space_copy(Parameters), Dimensions);
}

unsigned Sets::numberOf(Expr Invariant) {
  size_t Number = find(Invariants, Invariant) - Invariants.begin();
  if (Number == Invariants.size()) {
    Invariants.push_back(Invariant);
    Parameters = isl_space_add_param_id(
        Parameters,
        isl_id_alloc(Solver, "p", reinterpret_cast<void *>(Number + 1)));
  }
  return Number;
}

Expr Sets::invariantNamed(isl_id *Name) const {
  auto Number = reinterpret_cast<size_t>(isl_id_get_user(Name));
  isl_id_free(Name);
  return Number ? Invariants[Number - 1] : Expr();
}

isl_pw_aff *Sets::function(const Atom &A, ArrayRef<const Atom *> Along) {
  auto Of = [&](unsigned I) { return function(A.Operands[I], Along); };
  auto Divisor = [&] {
    return isl_val_int_from_si(Solver, A.Operands[1].constantTerm());
  };
  switch (A.Is) {
  case Atom::Div:
    return isl_pw_aff_floor(isl_pw_aff_scale_down_val(Of(0), Divisor()));
  case Atom::Mod:
    return isl_pw_aff_mod_val(Of(0), Divisor());
  case Atom::Wrap:
    return isl_pw_aff_mod_val(Of(0), isl_val_int_from_si(Solver, 1L << A.Bits));
  case Atom::Min:
    return isl_pw_aff_min(Of(0), Of(1));
  case Atom::Max:
    return isl_pw_aff_max(Of(0), Of(1));
  case Atom::Select:
    return isl_pw_aff_cond(
        isl_set_indicator_function(satisfying(A.Operands[0], Along)), Of(1),
        Of(2));
  default:
    return nullptr; // A counter that is not among the axes.
  }
}

isl_pw_aff *Sets::function(Expr E, ArrayRef<const Atom *> Along) {
  if (!isAffine(E))
    return nullptr;
  auto Monomial = [&](const Term &T) {
    SmallVector<Term, 1> Alone{{1, T.Factors}};
    return numberOf(Context.polynomial(Alone));
  };
  for (const Term &T : E.terms())
    if (!T.Factors.empty() && isFixed(T))
      Monomial(T);
  isl_aff *Linear = isl_aff_zero_on_domain_space(space(Along.size()));
  SmallVector<Term, 2> Others;
  for (const Term &T : E.terms()) {
    auto Factor = [&] { return isl_val_int_from_si(Solver, T.Coefficient); };
    if (T.Factors.empty())
      Linear = isl_aff_set_constant_val(Linear, Factor());
    else if (isFixed(T))
      Linear = isl_aff_set_coefficient_val(Linear, isl_dim_param,
                                           int(Monomial(T)), Factor());
    else if (const auto *Axis = find(Along, T.Factors[0]); Axis != Along.end())
      Linear = isl_aff_set_coefficient_val(Linear, isl_dim_in,
                                           int(Axis - Along.begin()), Factor());
    else
      Others.push_back(T);
  }
  isl_pw_aff *Sum = isl_pw_aff_from_aff(Linear);
  for (const Term &T : Others)
    Sum = isl_pw_aff_add(
        Sum, isl_pw_aff_scale_val(function(*T.Factors[0], Along),
                                  isl_val_int_from_si(Solver, T.Coefficient)));
  return Sum;
}

isl_set *Sets::satisfying(Expr Condition, ArrayRef<const Atom *> Along) {
  // This keeps the pieces few, and lets invariants be compared one by one.
  if (const Atom *A = Condition.asAtom();
      A && (A->Is == Atom::Min || A->Is == Atom::Max))
    return (A->Is == Atom::Min ? isl_set_intersect : isl_set_union)(
        satisfying(A->Operands[0], Along), satisfying(A->Operands[1], Along));
  return isl_pw_aff_nonneg_set(function(Condition, Along));
}

Set::Set(const Set &Other)
    : Set(Other.Owner, isl_set_copy(Other.Points), Other.Along) {}

Set::~Set() { isl_set_free(Points); }

void Set::swap(Set &Other) {
  std::swap(Owner, Other.Owner);
  std::swap(Points, Other.Points);
  std::swap(Along, Other.Along);
}

bool Set::isEmpty() const { return isl_set_is_empty(Points) == isl_bool_true; }

Set Set::where(Expr Condition) const {
  if (!Points || Condition.asConstant() >= 0)
    return *this;
  return *this & Set(Owner, Owner->satisfying(Condition, Along), {});
}

Set Set::whereZero(Expr E) const {
  if (!Points || E.asConstant() == 0)
    return *this;
  return *this & Set(Owner, isl_pw_aff_zero_set(Owner->function(E, Along)), {});
}

Set Set::along(ArrayRef<const Atom *> More) const {
  Set Result = *this;
  Result.Points = isl_set_add_dims(Result.Points, isl_dim_set, More.size());
  append_range(Result.Along, More);
  return Result;
}

Set Set::without(unsigned First, unsigned Count) const {
  Set Result = *this;
  Result.Points = isl_set_project_out(Result.Points, isl_dim_set, First, Count);
  Result.Along.erase(Result.Along.begin() + First,
                     Result.Along.begin() + First + Count);
  return Result;
}

Set Set::pairedWith(const Set &Other) const {
  Axes Both = Along;
  for (unsigned Depth = 0; Depth < Other.Along.size(); ++Depth)
    Both.push_back(Owner ? Owner->twin(Depth) : nullptr);
  return {
      Owner,
      isl_set_flat_product(isl_set_copy(Points), isl_set_copy(Other.Points)),
      Both};
}

Set Set::coalesced() const {
  return {Owner, isl_set_coalesce(isl_set_copy(Points)), Along};
}

Set Set::filled() const {
  isl_basic_set_list *List = isl_set_get_basic_set_list(Points);
  isl_set *All = List ? isl_set_empty(isl_set_get_space(Points)) : nullptr;
  for (int Index = 0; Index < isl_basic_set_list_size(List); ++Index) {
    isl_basic_set *Piece = isl_basic_set_list_get_at(List, Index);
    if (isl_basic_set_is_empty(Piece) == isl_bool_true)
      isl_basic_set_free(Piece);
    else
      All = isl_set_union(
          All, isl_set_from_basic_set(isl_basic_set_remove_redundancies(
                   isl_basic_set_remove_divs(Piece))));
  }
  isl_basic_set_list_free(List);
  return {Owner, All, Along};
}

Set Set::hull() const {
  return {Owner,
          isl_set_from_basic_set(isl_set_unshifted_simple_hull(
              isl_set_remove_divs(isl_set_copy(Points)))),
          Along};
}

Set Set::operator|(const Set &Other) const {
  return {Owner,
          isl_set_union(isl_set_copy(Points), isl_set_copy(Other.Points)),
          Along};
}

Set Set::operator&(const Set &Other) const {
  return {Owner,
          isl_set_intersect(isl_set_copy(Points), isl_set_copy(Other.Points)),
          Along};
}

Set Set::operator-(const Set &Other) const {
  return {Owner,
          isl_set_subtract(isl_set_copy(Points), isl_set_copy(Other.Points)),
          Along};
}

std::optional<int64_t> Set::least(Expr E) const {
  if (!Points || E.asConstant())
    return E.asConstant();
  return integerOf(isl_pw_aff_min_val(isl_pw_aff_intersect_domain(
      Owner->function(E, Along), isl_set_copy(Points))));
}

std::optional<int64_t> Set::most(Expr E) const {
  std::optional<int64_t> Opposite = least(-E);
  return Opposite ? std::optional(-*Opposite) : Opposite;
}

std::optional<std::vector<Constraints>> Set::pieces() const {
  Set Plain(Owner,
            isl_set_remove_redundancies(
                isl_set_coalesce(isl_set_remove_divs(isl_set_copy(Points)))),
            Along);
  isl_basic_set_list *List = isl_set_get_basic_set_list(Plain.Points);
  bool Complete = List;
  auto Read = [&](isl_constraint *Row) {
    ExprContext &Context = Owner->Context;
    auto Number = [&](isl_val *V) {
      std::optional<int64_t> Known = integerOf(V);
      return Known ? Context.constant(*Known) : Expr();
    };
    Expr Sum = Number(isl_constraint_get_constant_val(Row));
    for (isl_dim_type Kind : {isl_dim_param, isl_dim_set})
      for (int At = 0; At < isl_set_dim(Plain.Points, Kind); ++At)
        Sum = Sum + Number(isl_constraint_get_coefficient_val(Row, Kind, At)) *
                        (Kind == isl_dim_set
                             ? Context.of(Along[At])
                             : Owner->invariantNamed(
                                   isl_set_get_dim_id(Plain.Points, Kind, At)));
    Complete &= bool(Sum);
    return Sum;
  };
  std::vector<Constraints> All;
  for (int Index = 0; Index < isl_basic_set_list_size(List); ++Index) {
    isl_basic_set *Piece = isl_basic_set_list_get_at(List, Index);
    isl_constraint_list *Rows = isl_basic_set_get_constraint_list(Piece);
    Complete &= bool(Rows);
    Constraints &Own = All.emplace_back();
    for (int Next = 0; Next < isl_constraint_list_size(Rows); ++Next) {
      isl_constraint *Row = isl_constraint_list_get_at(Rows, Next);
      Own.push_back(Read(Row));
      if (isl_constraint_is_equality(Row) == isl_bool_true)
        Own.push_back(-Own.back());
      isl_constraint_free(Row);
    }
    isl_constraint_list_free(Rows);
    isl_basic_set_free(Piece);
  }
  isl_basic_set_list_free(List);
  return Complete ? std::optional(All) : std::nullopt;
}

} // namespace heddle::nests
